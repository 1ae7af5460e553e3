"""Finds the columns of a wide table that are one channel's samples, by their names."""

import re
from collections import defaultdict
from contextlib import suppress

import numpy as np
import pandas as pd

from fedtsc_client.errors import DataError
from fedtsc_client.readers.column_names import SECONDS_IN, words_of
from fedtsc_client.readers.times import LOOKS_LIKE_TIME, seconds_of

# A minus is a sign only at the start or after another separator: t-1 may be a lag, or the first sample.
_NUMBER = re.compile(r"((?:(?<![^\W_])-)?\d+(?:[.,]\d+)?)")
_PERIOD = re.compile(r"\d+[-/]\d+|\D*\d\d?\D+(19|20)\d\d|(19|20)\d\d\D+\d\d?")
# The last month, hour, week and minute.
_BEFORE_A_WRAP = {12, 23, 24, 52, 53, 59}
_STEPS = {"t", "time", "sample", "step", "lag", "att"}

Grid = dict[str, list[int]]


def sample_columns(header: list[str], columns: list[int]) -> Grid:
    """By channel and in order of time. Empty unless most of the columns are such."""
    dated = [at for at in columns if LOOKS_LIKE_TIME.search(header[at])]
    if 2 * len(dated) > len(columns):
        with suppress(DataError):
            seconds = seconds_of(pd.Series([header[at] for at in dated]))
            # Hours that pass midnight keep the file's order.
            in_file_order = len(set(seconds)) < len(dated) or np.ptp(seconds) < 86_400
            return {"": dated if in_file_order else [dated[at] for at in np.argsort(seconds)]}
        return {"": dated}

    pieces = {at: _NUMBER.split(header[at]) for at in columns if _NUMBER.search(header[at])}
    # Such as 2020-12, 12/31 or Q4 2020.
    periods = [at for at in pieces if _PERIOD.fullmatch(header[at])]
    if 2 * len(periods) > len(columns):
        return {"": periods}
    places = {
        size: _time_place([own for own in pieces.values() if len(own) == size])
        for size in set(map(len, pieces.values()))
    }
    numbered: defaultdict[tuple[str, str], list[tuple[float, int]]] = defaultdict(list)
    for at, own in pieces.items():
        place = places[len(own)]
        around = "".join(own[:place]).casefold(), "".join(own[place + 1 :]).casefold()
        numbered[around].append((float(own[place].replace(",", ".")), at))

    grid: Grid = {}
    for (before, after), found in numbered.items():
        if len(found) > 1:
            numbers = [number for number, _ in found]
            are_lags = (before.endswith("-") or "lag" in before) and numbers == sorted(numbers, reverse=True)
            falls = np.flatnonzero(np.diff(numbers) < 0)
            wraps = len(falls) == 1 and numbers[falls[0]] in _BEFORE_A_WRAP and numbers[-1] < numbers[0]
            ordered = [at for _, at in (found if are_lags or wraps else sorted(found))]
            # A bare t follows t-1, and a bare v comes before v.1.
            bare = [
                at for at in columns if header[at].casefold() == before.rstrip("-.") + after != before + after
            ]
            samples = grid.setdefault(_channel(before, after), [])
            # Columns of two spellings, or with a bare one, keep the file's order.
            samples[:] = sorted(samples + ordered + bare) if samples or bare else ordered
    return grid if 2 * sum(map(len, grid.values())) > len(columns) else {}


def counts_time(grid: Grid) -> bool:
    """Whether the names say that the columns are moments, and not sensors."""
    return all(_STEPS.issuperset(words_of(name)) for name in grid)


def _time_place(names: list[list[str]]) -> int:
    """Of several numbers in a name, as in ch2_t15, the one after a word for time or else the most varied."""

    def likelihood(place: int) -> tuple[bool, int, int]:
        after_time = not _STEPS.isdisjoint(words_of(names[0][place - 1])[-1:])
        return after_time, len({own[place] for own in names}), place

    return max(range(1, len(names[0]), 2), key=likelihood)


def _channel(before: str, after: str) -> str:
    before, after = before.strip(" _.-"), after.strip(" _.-")
    if after in SECONDS_IN:
        after = ""
    stem = re.sub(rf"(^|[ _.-]+)({'|'.join(_STEPS)})$", "", before)
    return "_".join(filter(None, (stem, after))) or before
