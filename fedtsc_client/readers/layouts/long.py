"""From a table to series: one series a row, long rows of (id, time, channels, label), or one recording."""

import re
import warnings
from collections import defaultdict

import numpy as np
import pandas as pd

from fedtsc_client.errors import DataError
from fedtsc_client.readers.contents import (
    LABEL_NAMES,
    NO_LABELS,
    REGRESSION,
    Contents,
    Options,
    distinct_names,
    typed_labels,
)
from fedtsc_client.readers.tables import Table, key_of

DEFAULT_WINDOW = 100

# Column names without case, spaces or punctuation. Earlier groups take precedence.
_LABELS = [
    LABEL_NAMES,
    {"activity", "category", "fault", "anomaly", "diagnosis"},
]
_IDS = [
    {"id", "seriesid", "series", "caseid", "case", "instanceid", "instance"},
    {"recording", "run", "trial", "segment", "sampleid"},
]
_TIMES = [
    {"time", "timestamp", "datetime", "timepoint", "timestep", "timeindex", "times", "timems"},
    {"t", "date", "step", "sample"},
]
_NEVER_CHANNELS = {"", "index", "unnamed0", "subject", "person", "patient", "changepoint"}.union(
    *_LABELS, *_IDS, *_TIMES
) - {"t"}


def arrange(table: Table, options: Options) -> Contents:
    if table.header is None:
        if options.layout not in (None, "wide") or options.window:
            raise DataError("long tables and recordings need a header row that names the columns")
        return _headerless(table, options)
    keys = [key_of(name) for name in table.header]
    for column, key in enumerate(keys):
        if key and table.header[column].casefold() in [name.casefold() for name in table.header[:column]]:
            raise DataError(f"two columns are named {table.header[column]!r}")
    label, identifier, time = _label_column(table, keys, options), named(keys, _IDS), named(keys, _TIMES)
    grouping = named(keys, [{key_of(options.groups)}]) if options.groups else None
    groups = None if grouping is None else _group_codes(table.frame[grouping])
    others = [column for column in range(len(keys)) if column not in (label, grouping)]
    repeats = identifier is not None and table.frame[identifier].duplicated().any()
    samples = _sample_columns(table.header, others)

    layout = options.layout or _layout(options, keys, identifier, time, repeats, samples)
    y = None if label is None else typed_labels(table.frame[label])
    if layout == "wide":
        grid = samples or {"": [c for c in others if keys[c] not in _NEVER_CHANNELS]}
        names = list(options.channels or sorted(grid, key=_natural))
        if set(names) - set(grid):
            raise DataError(f"expected the channels {names}, but it has {list(grid)}")
        X = _rows(table, [column for name in names for column in grid[name]])
        return Contents(X.reshape(len(X), len(names), -1), y, names if len(grid) > 1 else (), groups)

    columns = _channel_columns(table, keys, [c for c in others if c not in (identifier, time)], options)
    if layout == "long" and identifier is None:
        raise DataError("a long table needs a column named id")
    values, names = table.numbers(columns), [table.header[column] for column in columns]
    ordered = _ordered_rows(table, identifier, time, unique_times=layout == "long")
    if layout == "long":
        y, groups = _one_for_each(table, y, ordered, "label"), _one_for_each(table, groups, ordered, "group")
        return Contents([values[rows].T for rows in ordered], y, names, groups)
    if groups is not None:
        ordered = [rows[groups[rows] == group] for rows in ordered for group in pd.unique(groups[rows])]
    rows, events = _windows(y, ordered, options)
    if groups is not None:
        groups = groups[rows[:, 0]]
    elif y is not None and options.needs_labels and not options.groups:
        # Where labels play no part there are no events, and a whole recording would be one group.
        groups = events
    return Contents(values[rows].swapaxes(1, 2), None if y is None else y[rows[:, 0]], names, groups)


def _group_codes(cells: pd.Series) -> np.ndarray:
    codes, names = distinct_names(cells, "group")
    return pd.factorize(names)[0][codes]


def sequences(table: Table, keys: list[str]) -> list[np.ndarray]:
    """The rows of each sequence of a log, in order. Events at one time keep the file's order."""
    return _ordered_rows(table, named(keys, _IDS), named(keys, _TIMES), unique_times=False)


def _layout(
    options: Options,
    keys: list[str],
    identifier: int | None,
    time: int | None,
    repeats: bool,
    samples: dict[str, list[int]],
) -> str:
    if options.window or options.step:
        return "recording"
    many_samples = max(map(len, samples.values()), default=0) > 32
    if time is not None and repeats and not many_samples:
        return "long"
    if time is not None and identifier is None and not many_samples:
        if not samples:
            return "recording"
        doubt = "each row may be a series, or one moment of a recording"
    elif repeats and identifier is not None and keys[identifier] in _IDS[0] and not many_samples:
        doubt = "ids repeat, but no column is named time"
    elif samples:
        return "wide"
    else:
        doubt = "its columns are not numbered samples, and none is named time"
    raise DataError(f"{doubt}; say which layout it has: wide, long or recording")


def _headerless(table: Table, options: Options) -> Contents:
    columns = list(table.frame.columns)
    as_long_as_the_model_s = (
        not (options.needs_labels or options.label) and len(columns) == options.expected_length
    )
    if options.label == NO_LABELS or as_long_as_the_model_s:
        return Contents(table.numbers(columns), None)
    ends = {"first": columns[0], "last": columns[-1]}
    if options.label and options.label not in ends:
        raise DataError(f'it has no header, so label must be "first" or "last", not {options.label!r}')
    likely = [options.label] if options.label else [end for end in ends if _repeats_text(table, ends[end])]
    likely = likely or [end for end in ends if _holds_classes(table.frame[ends[end]])]
    if not likely:
        raise DataError(
            f"neither its first nor its last column looks like labels; if it has none, set label to 'none'. "
            f"If one is, {REGRESSION}"
        )
    if len(likely) > 1 and not table.from_archive:
        raise DataError(
            'the label may be the first or the last column; add a header, or set label to "first" or "last"'
        )
    columns.remove(ends[likely[0]])
    return Contents(_rows(table, columns), typed_labels(table.frame[ends[likely[0]]]))


def _rows(table: Table, columns: list[int]) -> np.ndarray:
    values = table.numbers(columns)
    if len(empty := table.frame.index[np.isnan(values).all(axis=1)]):
        raise DataError(f"line {empty[0]} has no values")
    return values


def _repeats_text(table: Table, column: int) -> bool:
    return table.is_text(column) and (table.frame[column].duplicated().any() or len(table.frame) < 10)


def _holds_classes(cells: pd.Series) -> bool:
    numbers = pd.to_numeric(cells, errors="coerce")
    whole = numbers.notna().any() and (numbers.dropna() % 1 == 0).all()
    return bool(whole and (cells.nunique() <= 0.9 * len(cells) or len(cells) < 10))


def _label_column(table: Table, keys: list[str], options: Options) -> int | None:
    if options.label == NO_LABELS:
        return None
    if options.label:
        places = {"first": 0, "last": len(keys) - 1} | {key: column for column, key in enumerate(keys)}
        if key_of(options.label) not in places:
            raise DataError(f"no column is named {options.label!r}")
        return places[key_of(options.label)]
    # y is a label unless it stands beside an x, as a channel does.
    column = named(keys, _LABELS if "x" in keys else [*_LABELS, {"y"}])
    if column is None and options.needs_labels:
        raise DataError(
            f"no column is named label or class; name the one with the labels, or 'none', "
            f"of {(table.header or [])[:12]}"
        )
    return column


def named(keys: list[str], groups: list[set[str]]) -> int | None:
    for names in groups:
        if len(found := [column for column, key in enumerate(keys) if key in names]) > 1:
            raise DataError(
                f"the columns {[keys[column] for column in found]} may mean the same; keep one, or rename one"
            )
        if found:
            return found[0]
    return None


def _sample_columns(header: list[str], columns: list[int]) -> dict[str, list[int]]:
    """Columns such as x_0, x_1, …, by channel and in order of their numbers. Empty if most are not such."""
    numbered: defaultdict[str, list[tuple[float, int]]] = defaultdict(list)
    for column in columns:
        match = re.fullmatch(r"()(-?\d+\.?\d*)", header[column]) or re.fullmatch(
            r"(.*?)[ _.-]*(\d+)", header[column]
        )
        if match:
            numbered[match[1].casefold()].append((float(match[2]), column))
    grid = {
        name: [column for _, column in sorted(found)] for name, found in numbered.items() if len(found) > 1
    }
    if 2 * sum(map(len, grid.values())) <= len(columns):
        return {}
    if len({len(found) for found in grid.values()}) > 1:
        raise DataError(
            f"its channels have different numbers of columns: { {name: len(c) for name, c in grid.items()} }"
        )
    return grid


def _channel_columns(table: Table, keys: list[str], columns: list[int], options: Options) -> list[int]:
    if options.channels:
        if absent := [name for name in options.channels if key_of(name) not in keys]:
            raise DataError(f"no column is named {absent[0]!r}")
        return [keys.index(key_of(name)) for name in options.channels]
    found = [
        column for column in columns if keys[column] not in _NEVER_CHANNELS and not table.is_text(column)
    ]
    if not found:
        raise DataError("no column of plain numbers is left to be a channel")
    for column in set(columns) - set(found):
        if (
            keys[column] not in _NEVER_CHANNELS
            and table.frame[column].astype("string").str.match(r"\W{0,2}\d").any()
        ):
            table.numbers(
                [column]
            )  # Numbers with a unit or a separator are a channel gone wrong, not a note.
    return sorted(found, key=lambda column: _natural(keys[column]))


def _ordered_rows(
    table: Table, identifier: int | None, time: int | None, unique_times: bool
) -> list[np.ndarray]:
    """The rows of each series in order of time, and the series in order of first appearance."""
    frame = table.frame
    for column, what in ((identifier, "id"), (time, "time")):
        if column is not None and len(blank := frame.index[frame[column].isna()]):
            raise DataError(f"line {blank[0]} has no {what}")
    ids = (
        np.zeros(len(frame), int)
        if identifier is None
        else pd.factorize(
            frame[identifier].map(lambda cell: str(cell).strip())
            if frame[identifier].dtype.kind not in "fiu"
            else frame[identifier]
        )[0]
    )
    times = np.arange(len(frame)) if time is None else _times(table, time)
    order = np.lexsort((times, ids))
    same_series = np.diff(ids[order]) == 0
    if unique_times and len(twice := order[1:][same_series & (np.diff(times[order]) == 0)]):
        raise DataError(
            f"line {frame.index[twice[0]]} repeats an id and a time; give each channel a column of its own"
        )
    return np.split(order, np.flatnonzero(~same_series) + 1)


def _times(table: Table, column: int) -> np.ndarray:
    cells = table.frame[column]
    if cells.dtype.kind in "iuMm":
        return cells.astype("int64").to_numpy()
    if not table.is_text(column):
        return table.numbers([column])[:, 0]
    codes, texts = pd.factorize(cells.astype("string").str.strip())
    with warnings.catch_warnings(action="ignore"):
        ways = (
            [{"format": "ISO8601"}]
            if re.match(r"\d{4}-", texts[0])
            else [{"dayfirst": False}, {"dayfirst": True}]
        )
        readings = [pd.to_datetime(texts, errors="coerce", utc=True, **way) for way in ways]
    ranks = [pd.factorize(reading, sort=True)[0] for reading in readings if not reading.hasnans]
    if not ranks or not np.array_equal(ranks[0], ranks[-1]):
        place = np.argmax(ranks[0] != ranks[-1]) if ranks else np.argmax(readings[0].isna())
        cause = "may be day first or month first" if ranks else "is not a time like the others"
        line = cells.index[np.argmax(codes == place)]
        raise DataError(f"line {line}: {texts[place]!r} {cause}; write times as 2024-02-01 13:00:00")
    return ranks[0][codes]


def _one_for_each(
    table: Table, cells: np.ndarray | None, series: list[np.ndarray], what: str
) -> np.ndarray | None:
    """The label or group that all the rows of each series share."""
    if cells is None:
        return None
    for rows in series:
        if len(other := rows[cells[rows] != cells[rows[0]]]):
            line = table.frame.index[other[0]]
            raise DataError(
                f"line {line} changes its series' {what}; to cut recordings into windows, give a window"
            )
    return cells[[rows[0] for rows in series]]


def _windows(
    y: np.ndarray | None, recordings: list[np.ndarray], options: Options
) -> tuple[np.ndarray, np.ndarray]:
    """The rows of each window, and the number of the unbroken run of one label that it lies in."""
    window = options.window or options.expected_length or DEFAULT_WINDOW
    runs = [
        run
        for rows in recordings
        for run in np.split(rows, [] if y is None else np.flatnonzero(y[rows][1:] != y[rows][:-1]) + 1)
    ]
    starts = [range(0, len(run) - window + 1, options.step or window) for run in runs]
    cuts = [run[start : start + window] for run, some in zip(runs, starts, strict=True) for start in some]
    labels = set() if y is None else set(y.tolist()) - {y[cut[0]] for cut in cuts}
    if not cuts or (labels and not options.window):
        what = f"the label {min(labels)!r}" if labels else "the recording"
        raise DataError(f"{what} never lasts {window} samples; give a window that suits it")
    return np.array(cuts), np.repeat(np.arange(len(runs)), list(map(len, starts)))


def _natural(name: str) -> list[str | int]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", name))]
