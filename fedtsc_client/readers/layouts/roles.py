"""Which columns are a table's label, time, ids and tag. Each is stated, or its values bear its name out."""

from collections import Counter
from functools import cached_property

import numpy as np
import pandas as pd

from fedtsc_client.errors import DataError
from fedtsc_client.readers import column_names as names
from fedtsc_client.readers.labels import distinct_names, typed_labels
from fedtsc_client.readers.layouts.clock import Clock, clock_of, find_time
from fedtsc_client.readers.options import FOLDER, NONE, key_of
from fedtsc_client.readers.tables.table import Table

# With fewer rows for each value, a column of numbers is a signal whatever its name.
_ROWS_OF_AN_ID = 2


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
            self.time = find_time(table, self.free)
            self.free = [at for at in self.free if at not in self.time]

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
        plain = [at for at in found if key_of(self._header[at]) in ("id", "seriesid")]
        if self.ids is None and plain and found[1:] and self.time:
            # A column named id is the whole id, unless a moment then repeats.
            moments = pd.DataFrame({"id": self.id_codes(plain)[0], "time": self.clock.times})
            found = found if moments.duplicated().any() else plain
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
        return clock_of(self.table, self.time or [])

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
        is_text = self.table.is_text(column)
        if not is_text and _ROWS_OF_AN_ID * len(distinct) > len(cells) > 1:
            return False
        changes = np.flatnonzero(np.diff(codes))
        in_blocks = len(changes) + 1 == len(distinct)
        if names.ends_in_id(name) or (names.is_id(name) and (in_blocks or is_text)):
            return True
        # A signal may be named so too, but time stands still or goes back only where series meet.
        stalls = np.diff(self.clock.times)[changes] <= 0
        if stalls.all() if in_blocks else stalls.mean() > 0.25:
            return True
        if names.is_id(name):
            raise DataError(
                f"the column {name!r} may name series, or be a signal; pass it as ids=, or list the "
                "channels with channels="
            )
        return False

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
