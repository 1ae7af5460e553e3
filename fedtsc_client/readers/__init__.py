"""Labelled series from the files that people have. docs/files.md gives the rules."""

import os
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from fedtsc_client.data.events import Events
from fedtsc_client.data.series import check_series, true_lengths
from fedtsc_client.errors import DataError
from fedtsc_client.readers import archives, event_logs, layouts, tables
from fedtsc_client.readers.contents import NO_LABELS, Contents, Options


def read_dataset(
    path: str | os.PathLike[str],
    *,
    label: str | None = None,
    channels: Sequence[str] | None = None,
    layout: str | None = None,
    window: int | None = None,
    step: int | None = None,
) -> tuple[Any, Any]:
    """Read `(X, y)` from `.tsv`, `.txt`, `.ts`, `.arff`, `.npz`, CSV, Excel or Parquet.

    X is an array of (series, channels, time), or a list of (channels, time) if lengths differ. Gaps are NaN.
    Named channels are sorted by name, so their order in the file does not matter; `read_file` also
    returns the names.

    Parameters
    ----------
    label : str, optional
        The label's column: a name, "first" or "last". Needed only if the file leaves it open.
        With "none", y is None.
    channels : sequence of str, optional
        The columns to take as channels, in this order.
    layout : {"wide", "long", "recording"}, optional
        One series a row; rows of id, time, channels and label; or one continuous recording.
    window, step : int, optional
        Samples in each window cut from a recording (100), and between their starts (the window).
    """
    X, y, _ = read_file(path, Options(label, channels, layout, window, step))
    if isinstance(X, Events):
        return X, y
    lengths = true_lengths(X)
    return (X if lengths.min() == X.shape[2] else [one[:, :n] for one, n in zip(X, lengths, strict=True)]), y


def read_events(path: str | os.PathLike[str], column: str | None = None) -> Events:
    """Read an event log from a table with one event a row. `column` is needed unless it has a usual name."""
    log: Events = read_file(path, Options(column, layout="events")).X
    return log


def read_file(path: str | os.PathLike[str], options: Options | None = None, **changes: Any) -> Contents:
    """The series padded with NaN, their labels and the channels' names, with `.groups` beside them.

    It takes the keywords of `read_dataset`, and `groups`: the column that names each row's patient or run.
    Errors name the file.
    """
    path, options = Path(path), replace(options or Options(), **changes)
    readers: dict[str, Callable[[Path], Contents]] = {
        ".npz": partial(archives.read_npz, groups=options.groups),
        ".ts": archives.read_ts,
        ".arff": archives.read_arff,
    }
    reader = readers.get(path.suffix.lower())
    try:
        if options.layout == "events":
            if options.groups:
                raise DataError("an event log takes no groups")
            return Contents(event_logs.read_log(path, options.label), None)
        contents = reader(path) if reader else layouts.arrange(tables.read_table(path), options)
        if options.label == NO_LABELS:
            contents = replace(contents, y=None)
        elif contents.y is None and options.needs_labels:
            raise DataError("it has no labels")
        if options.groups and options.needs_groups and contents.groups is None:
            raise DataError(f"it has no column or array named {options.groups!r} to take the groups from")
    except UnicodeDecodeError:
        raise DataError(f'{path}: it is not UTF-8 text; save it as "CSV UTF-8"') from None
    except (ValueError, zipfile.BadZipFile, EOFError) as error:
        raise DataError(f"{path}: {str(error).strip()}") from None
    X = check_series(contents.X, str(path))
    return replace(contents, X=np.ascontiguousarray(X[..., : true_lengths(X).max()]))
