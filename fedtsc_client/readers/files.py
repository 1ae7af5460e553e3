"""Reads one file of any format, or a folder or list of them as one data set."""

import gzip
import os
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from fedtsc_client.data.events import Events
from fedtsc_client.data.series import check_series, in_channel_order, padded, true_lengths
from fedtsc_client.errors import DataError
from fedtsc_client.readers import archives, event_logs, layouts, signals
from fedtsc_client.readers.column_names import natural
from fedtsc_client.readers.contents import Contents, Places
from fedtsc_client.readers.labels import typed_labels
from fedtsc_client.readers.layouts.channels import EMPTY
from fedtsc_client.readers.options import FOLDER, NONE, Options
from fedtsc_client.readers.tables import read_table
from fedtsc_client.readers.windows import window_of

TEXT_SUFFIXES = (".csv", ".tsv", ".psv", ".txt", ".dat")
_SIGNALS = {".edf": signals.read_edf, ".bdf": signals.read_edf, ".hea": signals.read_wfdb}
_ARCHIVES = {".ts": archives.read_ts, ".arff": archives.read_arff, ".npy": archives.read_npy}
_KNOWN = (*TEXT_SUFFIXES, *_SIGNALS, *_ARCHIVES, ".npz", ".xlsx", ".xlsm", ".xls", ".parquet", ".pq")
_ABOUT_THE_DATA = ("readme", "license", "licence", "sha256sums", "records")
_LONGEST_FOOTER = 5
_MOST_UNPACKED = 1 << 31
# Files whose rates differ by more than this factor are not of one kind.
_RATE_SPREAD = 1.05


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Makes any failure to read a DataError that names the file."""
    try:
        yield
    except (ValueError, EOFError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error) as error:
        raise DataError(f"{source}: {str(error).strip()}") from None


def read_all(paths: Sequence[Path], options: Options) -> Contents:
    files, skipped = _listed(paths)
    name = ", ".join(map(str, paths[:3])) + ", …" * (len(paths) > 3)
    if not files:
        raise DataError(f"{name}: it holds no file that ends in {', '.join(_KNOWN)}")
    if options.layout == "events":
        return Contents(_read_logs(files, options), None)
    several = len(files) > 1 or paths[0].is_dir()
    parts = [_read_one(files[0], options, several)]
    # What the first file shows holds for the others, whose data may leave it open.
    shown, has_empty = parts[0].description, any(EMPTY in note for note in parts[0].notes)
    like_first = replace(
        options, layout=shown.get("layout"), channels=options.channels if has_empty else shown.get("channels")
    )
    parts += [_read_one(path, like_first, several) for path in files[1:]]
    with naming(name):
        parts = _labelled(files, parts, options)
        return _finished(_joined(files, parts, options, skipped) if several else parts[0], options)


def _listed(paths: Sequence[Path]) -> tuple[list[Path], list[str]]:
    """The files to read, and the names of those in a folder that are passed over."""
    files, skipped = list[Path](), list[Path]()
    for path in paths:
        if not path.is_dir():
            files.append(path)
            continue
        for inner in sorted(path.rglob("*"), key=lambda one: list(map(natural, one.parts))):
            is_hidden = any(
                part.startswith((".", "~$", "__MACOSX")) for part in inner.relative_to(path).parts
            )
            in_a_record = inner.suffix != ".hea" and inner.with_suffix(".hea").exists()
            if inner.is_file() and not (is_hidden or in_a_record):
                is_data = suffix_of(inner) in _KNOWN and inner.stem.lower() not in _ABOUT_THE_DATA
                (files if is_data else skipped).append(inner)
    return files, [path.name for path in skipped]


def _content(path: Path) -> bytes:
    if path.suffix.lower() != ".gz":
        return path.read_bytes()
    with gzip.open(path) as file:
        content = file.read(_MOST_UNPACKED + 1)
    if len(content) > _MOST_UNPACKED:
        raise DataError("it unpacks to more than 2 GiB")
    return content


def _read_logs(files: list[Path], options: Options) -> Events:
    sequences = []
    for path in files:
        with naming(path):
            sequences += event_logs.read_log(_content(path), suffix_of(path), options).sequences
    return Events(sequences)


def _read_one(path: Path, options: Options, is_one_of_several: bool) -> Contents:
    suffix = suffix_of(path)
    with naming(path):
        if path.suffix.lower() in _SIGNALS:
            return _SIGNALS[suffix](path, options)
        if suffix not in (".npz", *_ARCHIVES):
            return _read_table(_content(path), suffix, options, is_one_of_several)
        content = _content(path)
        found = archives.read_npz(content, options.groups) if suffix == ".npz" else _ARCHIVES[suffix](content)
    X = check_series(found.X, str(path))
    with naming(path):
        _check_uncut(X, options)
    return replace(found, X=X, rate=options.rate, description=options.stated())


def _check_uncut(X: np.ndarray, options: Options) -> None:
    """A file of finished series is read whole, so an option that asks for less must not pass unnoticed."""
    _, channels, length = X.shape
    if options.window not in (None, length):
        raise DataError(
            f"it holds finished series of {length} samples, so window={options.window} cannot apply"
        )
    if options.channels and len(options.channels) != channels:
        raise DataError(f"its {channels} channel(s) are read together, so channels= cannot pick among them")


def _read_table(content: bytes, suffix: str, options: Options, is_one_of_several: bool) -> Contents:
    try:
        return layouts.arrange(read_table(content, suffix, options), is_one_of_several)
    except DataError as error:
        line = re.match(r"line (\d+)", str(error))
        if line and suffix in TEXT_SUFFIXES and content.count(b"\n") - int(line[1]) < _LONGEST_FOOTER:
            raise DataError(
                f"{error}. If the file ends in a footer, pass its number of lines as footer="
            ) from None
        raise


def _labelled(files: list[Path], parts: list[Contents], options: Options) -> list[Contents]:
    """With the labels that the options ask for: the files' own, their folders' names, or none."""
    folders = [path.resolve().parent.name for path in files]
    unlabelled = [path for path, part in zip(files, parts, strict=True) if part.y is None]
    label = options.label or parts[0].description.get("label")
    if label == NONE or (unlabelled and not options.needs_labels):
        return [replace(part, y=None) for part in parts]
    if len(unlabelled) == len(files) and (label == FOLDER or len(set(folders)) > 1):
        named = ["Label: each file's folder"]
        return [
            replace(part, y=np.full(len(part.X), folder), notes=[*named, *part.notes])
            for part, folder in zip(parts, folders, strict=True)
        ]
    if unlabelled:
        which = f"{unlabelled[0]} has no labels" if files[1:] else "it has no labels"
        raise DataError(
            f"{which}: no column is named label or class. Pass label= with the column's name, 'folder' "
            "or 'none'"
        )
    return parts


def _joined(files: list[Path], parts: list[Contents], options: Options, skipped: list[str]) -> Contents:
    root = os.path.commonpath([path.resolve().parent for path in files])
    names = [path.resolve().relative_to(root).as_posix() for path in files]
    first, arrays = parts[0], []
    for name, part in zip(names, parts, strict=True):
        X = part.X if part.X.ndim == 3 else part.X[:, None]
        arrays.append(in_channel_order(X, part.channels, first.channels, name))
        if X.shape[1] != arrays[0].shape[1]:
            raise DataError(f"{name} has {X.shape[1]} channel(s), but {names[0]} has {arrays[0].shape[1]}")
    longest = max(X.shape[2] for X in arrays)

    rates = {name: part.rate for name, part in zip(names, parts, strict=True) if part.rate}
    slowest, fastest = (pick(rates, key=rates.__getitem__, default="") for pick in (min, max))
    if rates and rates[fastest] > _RATE_SPREAD * rates[slowest]:
        raise DataError(
            f"{slowest} has {rates[slowest]:g} samples a second and {fastest} has {rates[fastest]:g}; "
            "pass rate= to resample them"
        )
    y = None
    if first.y is not None:
        cells = pd.Series(np.concatenate([np.asarray(part.y).astype(str) for part in parts]))
        y = (
            typed_labels(cells, options.exact_labels or suffix_of(files[0]) in (*_SIGNALS, *_ARCHIVES))
            if len(cells)
            else first.y
        )
    places = [_in_file(name, part) for name, part in zip(names, parts, strict=True)]
    notes = [f"Files: {len(files):,}", *_merged_notes(names, parts)]
    notes += [f"Left out, as not data files: {', '.join(skipped[:10])}"] * bool(skipped)
    return replace(
        first,
        X=np.concatenate([padded(X, longest) for X in arrays]),
        y=y,
        groups=_groups(parts, options),
        rate=float(np.median(list(rates.values()))) if rates else None,
        places=Places(*map(np.concatenate, zip(*places, strict=True))),
        notes=notes,
        short_labels=frozenset().union(*(part.short_labels for part in parts)),
    )


def _in_file(name: str, part: Contents) -> Places:
    places = part.places or Places.of_rows(np.full(len(part.X), "", object))
    return places._replace(ids=np.array([f"{name}: {own}" if own else name for own in places.ids], object))


def _groups(parts: list[Contents], options: Options) -> np.ndarray | None:
    """A column's groups may span files. Otherwise a file's windows are one group, or one for each event."""
    if options.groups:
        return (
            None
            if any(part.groups is None for part in parts)
            else np.concatenate([np.asarray(part.groups).astype(str) for part in parts])
        )
    if parts[0].description.get("layout") != "recording" or parts[0].y is None:
        return None
    events = [np.zeros(len(part.X), int) if part.groups is None else part.groups for part in parts]
    return np.concatenate([own * len(parts) + place for place, own in enumerate(events)])


def _merged_notes(names: list[str], parts: list[Contents]) -> list[str]:
    """Those that all files share, and then a few of the others by file."""
    common = [note for note in parts[0].notes if all(note in part.notes for part in parts)]
    own = [
        f"{name}: {note}"
        for name, part in zip(names, parts, strict=True)
        for note in part.notes
        if note not in common
    ]
    own.sort(key=lambda note: "In no window" in note)
    return [*common, *own[:6], *[f"… and {len(own) - 6:,} more such notes"] * (len(own) > 6)]


def _finished(contents: Contents, options: Options) -> Contents:
    short = set(map(str, contents.short_labels)) - set(
        map(str, () if contents.y is None else np.unique(contents.y))
    )
    if not len(contents.X) or (short and not options.window and not options.expected_length):
        what = f"the label {min(short)!r}" if short else "the recording"
        raise DataError(f"{what} never lasts {window_of(options)} samples; give a window that suits it")
    if options.groups and options.needs_groups and contents.groups is None:
        raise DataError(f"it has no column or array named {options.groups!r} to take the groups from")
    X = check_series(contents.X, "its values")
    # Windows keep their length, whatever is missing at their ends.
    length = (
        X.shape[2]
        if contents.description.get("layout") == "recording" or not np.isnan(X[..., -1]).all()
        else true_lengths(X).max()
    )
    notes = [
        *contents.notes,
        *[f"Left out, as never lasting a window: the label(s) {sorted(short)}"] * bool(short),
    ]
    places = contents.places or Places.of_rows(np.full(len(X), "", object))
    if contents.groups is not None and "layout" in contents.description:
        contents = replace(contents, groups=pd.factorize(contents.groups)[0])
    return replace(contents, X=np.ascontiguousarray(X[..., :length]), places=places, notes=notes)
