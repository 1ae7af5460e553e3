"""Labelled series from the files that people have. docs/files.md gives the rules."""

import os
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from fedtsc_client.data.events import Events
from fedtsc_client.data.named import with_names
from fedtsc_client.data.series import true_lengths
from fedtsc_client.errors import DataError
from fedtsc_client.readers.contents import Contents
from fedtsc_client.readers.files import read_all
from fedtsc_client.readers.options import Options

_Path = str | os.PathLike[str]


def read_dataset(path: _Path | Sequence[_Path], **options: Any) -> tuple[Any, Any]:
    """Read `(X, y)` from a file, a folder of files or a list of them.

    X is an array of (series, channels, time), or a list of (channels, time) if lengths differ. Gaps are NaN.
    What is not stated is inferred where the data bears it out, or a DataError names the option to pass.

    Parameters
    ----------
    layout : {"wide", "long", "recording"}
        One series a row; one moment a row, with a series for each id; or recordings to cut into windows.
    label : str
        The label's column: a name, "first" or "last". "folder" takes each file's folder, "none" nothing.
    ids : str or list of str
        The columns that together name a series or a recording, or "none".
    time : str or list of str
        One column, a date's and then a time of day's, or "none" for the file's order.
    time_format : str
        As for `datetime.strptime`.
    channels : list of str
        The columns or tags to take, in this order. By default all, in order of their names.
    tag, value : str
        The columns that name each row's channel and hold its value.
    ignore : str or list of str
        Columns to leave out.
    missing : str or list of str
        More text that means a gap, such as "Bad" or "-999".
    decimal : {".", ","}
        The decimal mark. The other mark may then part thousands.
    window, step : int
        Samples in each window cut from a recording (100), and between their starts (the window).
    rate : float
        Samples a second: what to resample to, or the rate of a file whose times have no unit.
    groups : str
        The column that names each row's patient or run, for `read_file(...).groups`.
    skip, footer : int
        Lines to pass over at the top of a table, and at its end.
    names : list of str
        The columns of a table that has no header.
    exact_labels : bool
        Whether labels that differ in case or spaces are different classes.
    sort : bool
        Whether shuffled rows are put in order of time.
    """
    X, y, _ = contents = read_file(path, **options)
    if isinstance(X, Events):
        return X, y
    lengths = true_lengths(X)
    if lengths.min() < X.shape[2] and contents.description.get("layout") != "recording":
        X = [one[:, :length] for one, length in zip(X, lengths, strict=True)]
    return with_names(X, contents.channels, contents.rate), y


def read_events(path: _Path | Sequence[_Path], column: str | None = None, **options: Any) -> Events:
    """Read an event log from a table with one event a row. `column` is needed unless it has a usual name."""
    log: Events = read_file(path, **options | {"label": column, "layout": "events"}).X
    return log


def read_file(path: _Path | Sequence[_Path], **options: Any) -> Contents:
    """As `read_dataset`, with the series padded with NaN. The result unpacks as `X, y, channels`.

    It also has the `groups`, the `rate`, the `places` of the series in their files, and a `summary()`.
    """
    if unknown := set(options) - {entry.name for entry in fields(Options)}:
        raise DataError(f"there is no option {min(unknown)!r}; see help(read_dataset)")
    paths = [Path(path)] if isinstance(path, str | os.PathLike) else list(map(Path, path))
    return read_all(paths, Options(**options))
