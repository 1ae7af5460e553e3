"""The options that describe a file, which every command that reads one takes alike."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click

from fedtsc_node.cli.common import with_options
lazy from fedtsc_client.data.series import Input, in_channel_order
lazy from fedtsc_client.methods.recipe import Recipe
lazy from fedtsc_client.readers import read_file
lazy from fedtsc_client.readers.contents import Contents

# A file, or a folder of them.
DATA = click.Path(exists=True, path_type=Path)

_OPTIONS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "layout": (
        "--layout",
        "If the file leaves it open.",
        {"type": click.Choice(["wide", "long", "recording", "events"])},
    ),
    "label": ("--label", "The labels' or events' column: a name, first, last, folder or none.", {}),
    "ids": (
        "--ids",
        "A column that names a series or a recording, or none. Repeat it for several.",
        {"multiple": True},
    ),
    "time": (
        "--time",
        "The time's column, or none. Give it twice for a date and a time of day.",
        {"multiple": True},
    ),
    "time_format": ("--time-format", "Such as '%d/%m/%Y %H:%M'.", {"metavar": "FORMAT"}),
    "channels": (
        "--channel",
        "A column or tag to take as a channel. Repeat it for each.",
        {"multiple": True},
    ),
    "tag": ("--tag", "The column that names each row's channel.", {}),
    "value": ("--value", "The column with that channel's value.", {}),
    "ignore": ("--ignore", "A column to leave out.", {"multiple": True}),
    "missing": (
        "--missing",
        "Text that means a gap, such as Bad or -999.",
        {"multiple": True, "metavar": "TEXT"},
    ),
    "decimal": (
        "--decimal",
        "The decimal mark, where the other parts thousands.",
        {"type": click.Choice([".", ","])},
    ),
    "window": ("--window", "Samples in each window cut from a recording. [100]", {"type": click.IntRange(1)}),
    "step": ("--step", "Samples between the starts of windows. [the window]", {"type": click.IntRange(1)}),
    "rate": ("--rate", "Samples a second: to resample to, or of a file that has no times.", {"type": float}),
    "groups": ("--groups", "The column that names each row's patient or run. [each run of one label]", {}),
    "exact_labels": (
        "--exact-labels",
        "Labels that differ in case or spaces are different classes.",
        {"is_flag": True},
    ),
    "skip": ("--skip", "Lines to pass over above the header.", {"type": click.IntRange(0)}),
    "footer": ("--footer", "Lines to pass over at the end.", {"type": click.IntRange(0)}),
    "names": ("--name", "A column of a table with no header. Repeat it for each.", {"multiple": True}),
    "sort": ("--sort", "Put shuffled rows in order of time.", {"is_flag": True}),
}


@dataclass(frozen=True)
class Reader:
    """Reads with the options that were given, in place of any of the caller's."""

    given: dict[str, Any]

    def __call__(self, path: Path | Sequence[Path], **defaults: Any) -> Contents:
        return read_file(path, **defaults | self.given)

    def to_train(self, model: Any, path: Path | Sequence[Path], labelled: bool, **defaults: Any) -> Contents:
        found = self(path, **_for_input(model, labelled) | defaults)
        return found if takes(model) == Input.LABELLED else replace(found, y=None)

    def options_for(self, model: Any, labelled: bool) -> dict[str, Any]:
        """For a fitted model, which remembers how its own series were read."""
        return (
            _for_input(model, labelled)
            | {"expected_length": model.n_timepoints_, "expected_rate": model.rate_}
            | {"remembered": model.description_, "needs_groups": labelled}
            | self.given
        )

    def for_model(self, model: Any, path: Path | Sequence[Path], labelled: bool) -> Contents:
        found = self.to_train(model, path, labelled, **self.options_for(model, labelled))
        for note in found.notes:
            if note.startswith("Resampled"):
                click.echo(f"Note: {note}", err=True)
        return in_model_s_order(model, found, str(path[0] if isinstance(path, Sequence) else path))


def takes(model: Any) -> Any:
    return Recipe(model.method()).takes


def in_model_s_order(model: Any, found: Contents, source: str) -> Contents:
    names = model.schema_.given_names
    return replace(
        found, X=in_channel_order(found.X, found.channels, names, source), channels=names or found.channels
    )


def _for_input(model: Any, labelled: bool) -> dict[str, Any]:
    kind = takes(model)
    return {
        "layout": "events" if kind == Input.EVENTS else None,
        "needs_labels": labelled and kind == Input.LABELLED,
    }


def reads_files(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options, and passes the command one `read` that has them applied."""

    @functools.wraps(command)
    def with_reader(**arguments: Any) -> None:
        given = {name: arguments.pop(name) for name in _OPTIONS}
        read = Reader(
            {name: value for name, value in given.items() if value not in (None, ()) and value is not False}
        )
        command(read=read, **arguments)

    options = []
    for name, (flag, text, settings) in _OPTIONS.items():
        usual: dict[str, Any] = {} if {"type", "is_flag"} & settings.keys() else {"metavar": "COLUMN"}
        options.append(click.option(flag, name, help=text, **usual | settings))
    return with_options(options)(with_reader)
