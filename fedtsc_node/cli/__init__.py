"""The `fedtsc` command."""

import functools
import warnings
from pathlib import Path
from typing import Any

import click

from fedtsc_client import __version__
from fedtsc_client.errors import DataError, JobError, RefusedError, SetupError
from fedtsc_node.cli import data, jobs, models, node, predict, threshold
from fedtsc_node.cli.common import FILE
lazy from fedtsc_node.cli.demo import run_demo

_EXIT_CODES = {DataError: 3, RefusedError: 4, JobError: 5, SetupError: 6, OSError: 7}
_EPILOG = """Exit codes: 1 a check failed or the command was interrupted, 2 wrong usage, 3 unusable data or
parameters, 4 a party refused, 5 a party failed or is unreachable, 6 the node is not set up or not running,
7 a file cannot be read or written."""


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                # A command may predict on one file several times.
                say_once = functools.cache(lambda text: click.echo(f"Warning: {text}", err=True))
                warnings.showwarning = lambda message, *_: say_once(str(message))
                return super().invoke(context)
        except BrokenPipeError:
            raise
        except tuple(_EXIT_CODES) as error:
            click.echo(f"Error: {error}", err=True)
            context.exit(next(code for kind, code in _EXIT_CODES.items() if isinstance(error, kind)))


@click.group(
    cls=_Commands,
    commands=[
        node.node,
        node.peers,
        data.data,
        jobs.jobs,
        models.fit,
        predict.predict,
        models.sample,
        models.evaluate,
        models.explain,
        threshold.threshold,
    ],
    epilog=_EPILOG,
)
@click.version_option(__version__)
def main() -> None:
    """Train a time series classifier with other organisations, without sharing data."""


@main.command()
@click.argument("files", nargs=-1, type=FILE, metavar="[TRAIN TEST]")
@click.option(
    "--report",
    type=click.Path(dir_okay=False, path_type=Path),
    default="fedtsc-report.html",
    show_default=True,
    help="Where to write the HTML report.",
)
def demo(files: tuple[Path, ...], report: Path) -> None:
    """Split a data set over three daemons, and compare training alone, under each release, and pooled."""
    if len(files) not in (0, 2):
        raise click.UsageError("give both a TRAIN and a TEST file, or neither")

    run_demo(files, report)
