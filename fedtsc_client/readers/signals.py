"""EDF and WFDB recordings, with their annotations as labels."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from fedtsc_client.errors import DataError, SetupError
from fedtsc_client.readers.column_names import natural
from fedtsc_client.readers.contents import Contents
from fedtsc_client.readers.options import FOLDER, NONE, Options, key_of
from fedtsc_client.readers.recording import Recording, on_grid
from fedtsc_client.readers.windows import as_series

# The label of samples that no annotation covers.
UNMARKED = "unmarked"


class _Signal(NamedTuple):
    name: str
    values: np.ndarray
    rate: float


class _Span(NamedTuple):
    start: float
    stop: float
    label: str


def read_edf(path: Path, options: Options) -> Contents:
    with _extra("EDF"):
        import edfio

    try:
        edf = (edfio.read_bdf if path.suffix.lower() == ".bdf" else edfio.read_edf)(path)
        signals = [_Signal(one.label, one.data, one.sampling_frequency) for one in edf.signals]
    except (ValueError, IndexError, ZeroDivisionError) as error:
        raise DataError(f"it is not a whole EDF file: {error}") from None
    if not edf.is_continuous:
        raise DataError("it is a discontinuous EDF+ file; export each stretch as a file of its own")
    try:
        began = edf.startdatetime
    except edfio.AnonymizedDateError:
        began = None
    spans = [_Span(one.onset, one.onset + one.duration, one.text) for one in edf.annotations if one.duration]
    instants = len(edf.annotations) - len(spans)
    notes = [f"Left out, as annotations with no duration: {instants:,}"] * bool(instants)
    return _as_series(signals, spans, began, options, notes)


def read_wfdb(path: Path, options: Options) -> Contents:
    """A rhythm lasts until the next. With no rhythms, each sample takes the nearest beat's symbol."""
    with _extra("WFDB"):
        import wfdb

    stem = str(path.resolve().with_suffix(""))
    try:
        record = wfdb.read_record(stem, layout="uniform")
    except (ValueError, IndexError, FileNotFoundError) as error:
        raise DataError(f"it is not a whole WFDB record: {error}") from None
    about, columns = record.metadata, record.signals.values.T
    signals = [_Signal(one.name, own, about.fs) for one, own in zip(about.signals, columns, strict=True)]
    extension, spans = options.label if options.label not in (None, NONE, FOLDER) else "atr", []
    if path.with_suffix(f".{extension}").exists():
        marks = wfdb.read_annotations(stem, annotator=extension)
        times, notes = (
            marks.sample / (marks.fs or about.fs),
            np.array([note.strip("\0 ") for note in marks.aux_note], str),
        )
        rhythms = np.char.startswith(notes, "(")
        starts = times[rhythms] if rhythms.any() else np.append(0, (times[1:] + times[:-1]) / 2)[: len(times)]
        labels = np.char.lstrip(notes[rhythms], "(") if rhythms.any() else marks.symbol
        spans = list(map(_Span, starts, [*starts[1:], np.inf], labels, strict=False))
    return _as_series(signals, spans, about.base_datetime, options, [])


@contextmanager
def _extra(kind: str) -> Iterator[None]:
    try:
        yield
    except ImportError:
        raise SetupError(
            f"reading {kind} needs FedTSC's extra for it: pip install '.[{kind.lower()}]'"
        ) from None


def _as_series(
    signals: list[_Signal], spans: Sequence[_Span], began: datetime | None, options: Options, notes: list[str]
) -> Contents:
    options = options.recalled([one.name for one in signals])
    signals, others = _chosen(signals, options)
    notes += [f"Left out, as asked: {', '.join(others)}"] * bool(others)
    rates = {one.name: one.rate for one in signals}
    rate = options.rate or options.expected_rate or signals[0].rate
    if len(set(rates.values())) > 1 and not (options.rate or options.expected_rate):
        raise DataError(
            f"its channels have different rates, {rates}; pass rate=, or choose among them with channels="
        )
    times = np.arange(round(len(signals[0].values) / signals[0].rate * rate)) / rate
    values = np.column_stack(
        [
            one.values
            if one.rate == rate
            else on_grid(np.arange(len(one.values)) / one.rate, one.values, times, rate)
            for one in signals
        ]
    )
    notes += [f"Resampled to {rate:g} Hz"] * (set(rates.values()) != {rate})

    def stamps(rows: np.ndarray) -> np.ndarray:
        seconds = times[rows].round(3)
        moments = (
            seconds if began is None else pd.Timestamp(began) + pd.to_timedelta(seconds, "s").round("ms")
        )
        return np.asarray(moments.astype(str), object)

    labels = _labels(spans, times) if options.needs_labels and options.label not in (NONE, FOLDER) else None
    recording = Recording(
        values, list(rates), np.array([0, len(times)]), np.array([""], object), times, True, stamps, labels
    )
    layout = "long" if options.layout == "long" else "recording"
    if layout == "long" and labels is not None and len(np.unique(labels)) > 1:
        raise DataError("its label changes, so it is not one series; to cut it into windows, give a window")
    contents = as_series(recording, replace(options, rate=None, expected_rate=None), layout, notes)
    found = {"layout": layout, "channels": list(rates), "columns": list(rates)}
    return replace(contents, description=options.stated() | found)


def _chosen(signals: list[_Signal], options: Options) -> tuple[list[_Signal], list[str]]:
    """The channels to take, and the names of the others."""
    by_key = {key_of(one.name): one for one in signals}
    if len(by_key) < len(signals):
        raise DataError(f"two of its channels have the same name: {[one.name for one in signals]}")
    if absent := [
        name for name in (*(options.channels or ()), *(options.ignore or ())) if key_of(name) not in by_key
    ]:
        raise DataError(f"no channel is named {absent[0]!r}; it has {[one.name for one in signals]}")
    keys = list(map(key_of, options.channels or ())) or sorted(
        set(by_key) - set(map(key_of, options.ignore or ())), key=natural
    )
    if not keys:
        raise DataError("it has no signals")
    return [by_key[key] for key in keys], [one.name for key, one in by_key.items() if key not in keys]


def _labels(spans: Sequence[_Span], times: np.ndarray) -> np.ndarray:
    names = list(dict.fromkeys([UNMARKED, *(span.label for span in spans)]))
    codes = np.zeros(len(times), int)
    for start, stop, label in spans:
        rows = slice(*np.searchsorted(times, [start - 1e-9, stop - 1e-9]))
        if clash := set(np.unique(codes[rows]).tolist()) - {0, names.index(label)}:
            raise DataError(
                f"the annotations {label!r} and {names[min(clash)]!r} overlap after {start:g} s; a "
                "sample can have one label"
            )
        codes[rows] = names.index(label)
    return np.asarray(np.array(names)[codes])
