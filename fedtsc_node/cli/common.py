"""What the commands share. Heavy imports wait inside functions, so that help is instant."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

lazy from fedtsc_client.methods.catalogue import COMPANIONS, ENSEMBLE, FAMILIES, usual_spelling
lazy from fedtsc_node.store.folder import NodeFolder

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
        return self._choice().convert(usual_spelling(value), param, ctx)

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str | None:
        return self._choice().get_metavar(param, ctx)

    def _choice(self) -> click.Choice[str]:
        return click.Choice([*FAMILIES, *[ENSEMBLE] * self._or_ensemble, *COMPANIONS])


def open_folder(path: Path) -> NodeFolder:
    return NodeFolder(path)


def say(text: str) -> None:
    """Names and labels come from other people, so control characters are shown rather than obeyed."""
    shown = {ord(c): ascii(c)[1:-1] for c in set(text) if not (c.isprintable() or c in "\n\t")}
    click.echo(text.translate(shown))


def with_options(
    options: Sequence[Callable[..., Any]],
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return lambda command: functools.reduce(lambda inner, option: option(inner), reversed(options), command)
