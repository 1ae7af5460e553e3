"""Which columns are a table's label, time, ids and tag. Each is stated, or its values bear its name out."""

from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from fedtsc_client.errors import DataError
from fedtsc_client.readers import column_names as names
from fedtsc_client.readers.labels import distinct_names, typed_labels
from fedtsc_client.readers.options import FOLDER, NONE, key_of
from fedtsc_client.readers.tables.table import Table
from fedtsc_client.readers.times import LOOKS_LIKE_TIME, seconds_of

# Numbers of seconds since 1970 that lie between the years 2001 and 2100.
_UNIX_TIMES = (1e9, 4.1e9)
_SOME_ROWS = 1000


class Clock(NamedTuple):
    times: np.ndarray
    in_seconds: bool
    # Gives some of the table's rows' stamps as they were typed.
    stamps: Callable[[np.ndarray], np.ndarray]


class Roles:
    """`free` has the columns that have no role yet."""

    def __init__(self, table: Table, events: int | None = None) -> None:
        """`events` is the column of a log's events."""
        self.table, self._header, options = table, table.header, table.options
        # T may be a temperature beside the time t.
        seen = Counter(name.casefold() if len(name) > 1 else name for name in self._header if name)
        for twice in [name for name, count in seen.items() if count > 1][:1]:
            raise DataError(f"two columns are named {twice!r}")
        self.ignored = [table.column(name) for name in options.ignore or ()]
        self.free = [at for at in range(len(self._header)) if at not in (*self.ignored, events)]
        self.ids = None if options.ids is None else self._take(*options.ids)
        self.time = None if options.time is None else self._take(*options.time)
        self.tag, self.value = (
            self._take(name)[0] if name else None for name in (options.tag, options.value)
        )
        self.groups = self._take(options.groups)[0] if options.groups and table.has(options.groups) else None
        self.channels = [at for name in options.channels or () if table.has(name) for at in self._take(name)]
        self.label = events if events is not None else self._find_label()
        if self.time is None:
            self.time = self._find_time()

    def name(self, columns: list[int]) -> str:
        return " and ".join(map(self.table.name, columns))

    def labels(self) -> np.ndarray | None:
        if self.label is None or not self.table.options.needs_labels:
            return None
        return typed_labels(self.table.frame[self.label], self.table.options.exact_labels)

    def group_names(self) -> np.ndarray | None:
        if self.groups is None:
            return None
        codes, found = distinct_names(self.table.frame[self.groups], "group")
        return np.asarray(found.astype(str)[codes])

    @cached_property
    def id_columns(self) -> list[int]:
        """The stated ones, or all whose names and values suggest ids."""
        found = (
            self.ids
            if self.ids is not None
            else [at for at in (*self.free, self.groups) if at is not None and self._holds_ids(at)]
        )
        self.free = [at for at in self.free if at not in found]
        return found

    def id_codes(self, columns: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """Each row's id, numbered in order of first appearance, and the ids' names."""
        codes, found = np.zeros(len(self.table.frame), int), np.array([""], object)
        for place, column in enumerate(columns):
            own, own_names = distinct_names(self.table.frame[column], "id", exact=True)
            codes, pairs = (
                pd.factorize(codes * len(own_names) + own) if place else (own, np.arange(len(own_names)))
            )
            found = found[pairs // len(own_names)] + "/" * bool(place) + own_names[pairs % len(own_names)]
        return codes, found

    @cached_property
    def clock(self) -> Clock:
        table, frame = self.table, self.table.frame
        if not self.time:
            return Clock(
                np.arange(len(frame), dtype=float),
                False,
                lambda rows: _text(frame.index[rows].map("line {}".format)),
            )
        for column in self.time:
            if len(blank := frame.index[frame[column].isna()]):
                raise DataError(f"line {blank[0]} has no time in {table.name(column)}")
        cells = frame[self.time[0]]
        if len(self.time) == 2:
            # A spreadsheet gives a date the time of midnight.
            dates = cells.astype("string").str.strip().str.replace(r"[ T]0?0:00(:00)?$", "", regex=True)
            cells = dates + " " + frame[self.time[1]].astype("string").str.strip()
        if len(self.time) == 2 or table.options.time_format or self._is_calendar(self.time[0]):
            times, unit = seconds_of(cells, table.options.time_format), 1.0
        else:
            times, unit = self._numeric_times(self.time[0])
        return Clock(times * (unit or 1), bool(unit), lambda rows: _text(cells.iloc[rows]))

    def _numeric_times(self, column: int) -> tuple[np.ndarray, float]:
        """From the least, and the seconds in their unit, or 0 if it is not known."""
        cells = self.table.frame[column]
        numbers = (
            cells.to_numpy() if cells.dtype.kind == "i" else self.table.numbers([column], gaps=False)[:, 0]
        )
        if len(blank := cells.index[~np.isfinite(numbers)]):
            raise DataError(f"line {blank[0]} has no time in {self.table.name(column)}")
        least = numbers.min()
        units = [
            names.SECONDS_IN[word]
            for word in names.words_of(self._header[column])
            if word in names.SECONDS_IN
        ]
        units += [unit for unit in (1, 1e-3, 1e-6, 1e-9) if _UNIX_TIMES[0] < least * unit < _UNIX_TIMES[1]]
        return (numbers - least).astype(float), units[0] if units else 0

    def _take(self, *wanted: str) -> list[int]:
        columns = [self.table.column(name) for name in wanted]
        self.free = [at for at in self.free if at not in columns]
        return columns

    def _find_label(self) -> int | None:
        options, keys = self.table.options, list(map(key_of, self._header))
        if options.label in (NONE, FOLDER) and not (options.label == FOLDER and self.table.has(FOLDER)):
            return None
        if options.label in ("first", "last") and not self.table.has(options.label):
            return self.free.pop(0 if options.label == "first" else -1)
        if options.label:
            return self._take(options.label)[0]
        # y is a label unless it stands beside an x, as a channel does.
        for group in (names.PLAIN_LABELS, names.OTHER_LABELS, set() if "x" in keys else {"y"}):
            if len(found := [at for at in self.free if keys[at] in group]) > 1:
                raise DataError(
                    f"the columns {self.name(found)} may mean the same; name the one with the labels "
                    "with label="
                )
            if found:
                return self._take(self._header[found[0]])[0]
        return None

    def _find_time(self) -> list[int]:
        calendars = [at for at in self.free if self._is_calendar(at)]
        firsts = {at: str(self.table.frame[at].dropna().iloc[0]).strip() for at in calendars}
        clocks = [
            at for at in calendars if firsts[at][:3].count(":") or self.table.frame[at].dtype.kind == "m"
        ]
        dates = [at for at in calendars if at not in clocks and not self._has_time_of_day(at)]
        plain = [at for at in self.free if at not in calendars and names.is_time(self._header[at])]
        plain = [at for at in plain if not self.table.is_empty(at)]
        full = [at for at in calendars if at not in clocks + dates]
        if dates and clocks and not full:
            found = [self._most_varied(dates), self._most_varied(clocks)]
        elif group := full or clocks or plain or dates:
            found = [self._most_varied(group)]
        else:
            found = [at for at in self.free if names.may_be_time(self._header[at]) and self._counts_up(at)][
                :1
            ]
        self.free = [at for at in self.free if at not in found]
        return found

    def _most_varied(self, columns: list[int]) -> int:
        return max(columns, key=lambda at: self.table.frame[at].nunique()) if columns[1:] else columns[0]

    def _is_calendar(self, column: int) -> bool:
        cells = self.table.frame[column]
        if cells.dtype.kind in "fiub":
            return False
        some = cells.head(_SOME_ROWS).dropna().head(20).astype("string")
        return len(some) > 0 and (cells.dtype.kind in "Mm" or some.str.contains(LOOKS_LIKE_TIME).mean() > 0.5)

    def _has_time_of_day(self, column: int) -> bool:
        some = self.table.frame[column].head(_SOME_ROWS).dropna().astype("string")
        return bool(some.str.replace(r"\b0?0:00(:00)?$", "", regex=True).str.contains(":").any())

    def _counts_up(self, column: int) -> bool:
        """Whether it never falls, or mostly rises by one step and starts again."""
        if self.table.is_text(column) or self.table.is_empty(column):
            return False
        steps = np.diff(self.table.numbers([column])[:, 0]).round(9)
        usual = np.median(steps) if len(steps) else 0
        return bool(steps.any() and ((steps >= 0).all() or (usual > 0 and np.mean(steps == usual) >= 0.5)))

    def _holds_ids(self, column: int) -> bool:
        name, cells = self._header[column], self.table.frame[column]
        if not names.may_be_id(name) or self.table.is_empty(column):
            return False
        codes, distinct = pd.factorize(cells)
        if len(distinct) == len(cells) > 1:
            return False
        # Beside a tag, a unit is what its values are measured in.
        if key_of(name) == "unit" and self.table.is_text(column) and self.tag_and_value:
            return False
        return names.is_id(name) or np.count_nonzero(np.diff(codes)) + 1 == len(distinct)

    @cached_property
    def tag_and_value(self) -> tuple[int, int] | None:
        """The columns of a table that has one row for each channel and moment, if it is such."""
        free, table = self.free, self.table
        tags = [
            at for at in free if "".join(names.subject_of(self._header[at])).removesuffix("id") in names.TAGS
        ]
        values = [at for at in free if key_of(self._header[at]) in ("value", "val", "reading")]
        tags, values = (
            [stated] if stated is not None else found
            for stated, found in ((self.tag, tags), (self.value, values))
        )
        if self.tag is not None and not values:
            values = [at for at in free if not (table.is_text(at) or names.may_be_id(self._header[at]))]
        if len(tags) == len(values) == 1:
            return tags[0], values[0]
        if self.tag is not None or self.value is not None:
            raise DataError("name both the column of tags and that of their values, with tag= and value=")
        return None


def _text(cells: "pd.Series | pd.Index") -> np.ndarray:
    return np.asarray(cells.astype("string").str.strip(), object)
