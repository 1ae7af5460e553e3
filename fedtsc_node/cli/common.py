"""What the commands share. Heavy imports wait inside functions, so that help is instant."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from fedtsc_client.readers import Contents
    from fedtsc_node.store.folder import NodeFolder

Reader = Callable[..., "Contents"]
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
release_option = click.option(
    "--release",
    type=click.Choice(["labels", "model"]),
    help="What an initiator gets: a few labels, or the joint model, which shows who was in it. [labels]",
)
folder_argument = click.argument("folder", type=click.Path(file_okay=False, path_type=Path))


class MethodName(click.ParamType):
    """A family or a companion, in any of its spellings. The records are imported only to read or list one."""

    name = "name"

    def __init__(self, or_ensemble: bool = False) -> None:
        self._or_ensemble = or_ensemble

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        from fedtsc_client.methods.catalogue import usual_spelling

        return self._choice().convert(usual_spelling(value), param, ctx)

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str | None:
        return self._choice().get_metavar(param, ctx)

    def _choice(self) -> click.Choice[str]:
        from fedtsc_client.methods.catalogue import COMPANIONS, ENSEMBLE, FAMILIES

        return click.Choice([*FAMILIES, *[ENSEMBLE] * self._or_ensemble, *COMPANIONS])


def open_folder(path: Path) -> "NodeFolder":
    from fedtsc_node.store.folder import NodeFolder

    return NodeFolder(path)


def say(text: str) -> None:
    """Names and labels come from other people, so control characters are shown rather than obeyed."""
    shown = {ord(c): ascii(c)[1:-1] for c in set(text) if not (c.isprintable() or c in "\n\t")}
    click.echo(text.translate(shown))


_READING_OPTIONS = [
    click.option(
        "--label",
        metavar="COLUMN",
        help='The labels\' or events\' column: a name, "first", "last" or "none".',
    ),
    click.option(
        "--channel", "channels", multiple=True, metavar="COLUMN", help="A column to take as a channel."
    ),
    click.option(
        "--layout",
        type=click.Choice(["wide", "long", "recording", "events"]),
        help="If the file leaves it open.",
    ),
    click.option(
        "--window", type=click.IntRange(1), help="Samples in each window cut from a recording. [100]"
    ),
    click.option(
        "--step", type=click.IntRange(1), help="Samples between the starts of windows. [the window]"
    ),
    click.option(
        "--groups",
        metavar="COLUMN",
        help="The column that names each row's patient or run. [in a recording, each run of one label]",
    ),
]


def reads_files(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the reader's options, and passes the command one `read` function that has them applied."""

    @functools.wraps(command)
    def with_reader(**arguments: Any) -> None:
        from fedtsc_client.readers import Options, read_file

        names = ("label", "channels", "layout", "window", "step", "groups")
        given = {name: arguments.pop(name) for name in names}
        chosen = {name: value for name, value in given.items() if value}
        command(read=lambda path, **defaults: read_file(path, Options(**defaults | chosen)), **arguments)

    return with_options(_READING_OPTIONS)(with_reader)


def with_options(
    options: Sequence[Callable[..., Any]],
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return lambda command: functools.reduce(lambda inner, option: option(inner), reversed(options), command)
