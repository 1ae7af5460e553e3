"""From a recording to series: one for each id, or windows that never span two ids or an outage."""

from collections.abc import Sequence

import numpy as np

from fedtsc_client.data.rates import rates_differ
from fedtsc_client.data.series import MOST_DATA_BYTES
from fedtsc_client.errors import DataError
from fedtsc_client.readers.contents import Contents, Places
from fedtsc_client.readers.options import Options
from fedtsc_client.readers.recording import Recording

DEFAULT_WINDOW = 100


def window_of(options: Options) -> int:
    return options.window or options.expected_length or DEFAULT_WINDOW


def wanted_rate(recording: Recording, options: Options) -> float | None:
    """The rate to resample to, if any: one that was stated, or a model's if the file has another."""
    own, wanted = recording.rate(), options.rate or options.expected_rate
    if not (own and wanted):
        return None
    return wanted if options.rate or rates_differ(own, wanted) else None


def as_series(recording: Recording, options: Options, layout: str, notes: Sequence[str]) -> Contents:
    notes, rate = list(notes), recording.rate() or options.rate
    if wanted := wanted_rate(recording, options):
        notes.append(f"Resampled from about {rate:g} Hz to {wanted:g} Hz")
        recording, rate = recording.resampled(wanted), wanted
    elif recording.is_irregular():
        notes.append(
            "Its stamps are irregular, and its rows are taken as evenly spaced; rate= resamples them"
        )
    if layout == "long":
        return _whole(recording, rate, notes)
    starts, runs, short = window_starts(recording, options)
    unused = len(recording.values) - np.minimum(np.diff(starts, append=np.inf), window_of(options)).sum()
    if unused:
        notes.append(
            f"In no window, as ends of runs or between steps: {int(unused):,} of "
            f"{len(recording.values):,} rows"
        )
    if outages := len(recording.outages()):
        notes.append(f"Outages, which no window spans: {outages:,}")
    labels = recording.labels if options.needs_labels else None
    # With no column of groups, each run of one label is an event, and so a group.
    events = (
        None
        if labels is None or options.groups
        else np.searchsorted(_changes(recording, labels), starts, side="right")
    )
    groups = events if recording.groups is None else recording.groups[starts]
    X, places = cut(recording, starts, runs, window_of(options))
    y = None if labels is None else labels[starts]
    return Contents(X, y, recording.channels, groups, rate, places, {}, notes, short)


def window_starts(recording: Recording, options: Options) -> tuple[np.ndarray, np.ndarray, frozenset[object]]:
    """Each window's first row and run, and the labels of the runs that are too short for one."""
    window, labels = window_of(options), recording.labels if options.needs_labels else None
    ends = np.union1d(_changes(recording, labels), recording.outages())
    counts = ((np.diff(ends) - window) // (options.step or window) + 1).clip(0)
    if counts.sum() * window * len(recording.channels) > MOST_DATA_BYTES // 8:
        raise DataError(f"its {counts.sum():,} windows would take over 1 GiB; pass a larger step=")
    runs = np.repeat(np.arange(len(counts)), counts)
    starts = ends[runs] + (np.arange(len(runs)) - (counts.cumsum() - counts)[runs]) * (options.step or window)
    # A window with no value says nothing, and is counted with the rows left out.
    filled = np.append(0, np.cumsum(~np.isnan(recording.values).all(axis=1)))
    kept = filled[starts + window] > filled[starts]
    return (
        starts[kept],
        runs[kept],
        frozenset([] if labels is None else labels[ends[:-1][counts == 0]].tolist()),
    )


def cut(recording: Recording, starts: np.ndarray, runs: np.ndarray, window: int) -> tuple[np.ndarray, Places]:
    ids = recording.ids[np.searchsorted(recording.bounds, starts, side="right") - 1]
    places = Places(
        ids, recording.stamps(starts), recording.stamps(starts + window - 1), np.diff(runs, prepend=-1) == 0
    )
    return recording.values[starts[:, None] + np.arange(window)].swapaxes(1, 2), places


def _changes(recording: Recording, labels: np.ndarray | None) -> np.ndarray:
    """The bounds of the runs of one id, group and label."""
    found = [
        np.flatnonzero(cells[1:] != cells[:-1]) + 1
        for cells in (labels, recording.groups)
        if cells is not None
    ]
    return np.unique(np.concatenate([recording.bounds, *found]))


def _whole(recording: Recording, rate: float | None, notes: list[str]) -> Contents:
    firsts, lengths = recording.bounds[:-1], np.diff(recording.bounds)
    if len(lengths) * lengths.max() * len(recording.channels) > MOST_DATA_BYTES // 8:
        raise DataError(
            f"its {len(lengths):,} series of up to {lengths.max():,} samples would take over 1 GiB"
        )
    if lengths.min() == lengths.max():
        X = recording.values.reshape(len(lengths), lengths[0], -1)
    else:
        X = np.full((len(lengths), lengths.max(), len(recording.channels)), np.nan)
        X[np.arange(lengths.max()) < lengths[:, None]] = recording.values
    if outages := len(recording.outages()):
        notes.append(
            f"Outages within its series, whose rows are taken as adjacent: {outages:,}; window= cuts "
            "around them"
        )
    y, groups = (None if cells is None else cells[firsts] for cells in (recording.labels, recording.groups))
    stamps = recording.stamps(firsts), recording.stamps(recording.bounds[1:] - 1)
    places = Places(recording.ids, *stamps, np.zeros(len(firsts), bool))
    return Contents(X.swapaxes(1, 2), y, recording.channels, groups, rate, places, {}, notes)
