"""The progress bar of a job."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from fedtsc_client.wire.connection import FORECAST


@contextmanager
def progress_bar(wanted: bool) -> Iterator[Callable[[str, float], None]]:
    """Draws only in a terminal or a notebook, so that logs stay clean."""
    console = Console(stderr=True)
    if console.is_jupyter:
        # Notebooks redraw a line as terminals do, which spares their users a widget library.
        console = Console(force_jupyter=False, force_terminal=True)
    columns = (TextColumn("{task.description:<22}"), BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    hidden = not (wanted and console.is_terminal)
    with Progress(*columns, console=console, transient=True, disable=hidden, refresh_per_second=4) as bar:
        task = bar.add_task("agreeing the job", total=1)

        def show(phase: str, fraction: float) -> None:
            if not phase.startswith(FORECAST):
                bar.update(task, description=phase, completed=min(fraction, 0.999))
            elif not hidden:
                console.print(f"{phase}.", markup=False, highlight=False)

        yield show
