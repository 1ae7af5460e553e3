"""Finds a table's time, and reads it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from fedtsc_client.errors import DataError
from fedtsc_client.readers import column_names as names
from fedtsc_client.readers.tables.table import NUMBER, Table
from fedtsc_client.readers.times import LOOKS_LIKE_TIME, seconds_of

# Numbers of seconds since 1970 that lie between the years 2001 and 2100.
_UNIX_TIMES = (1e9, 4.1e9)
# By their number of digits.
_COMPACT_DATES = {6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_SOME_ROWS = 1000
# A column with no telling name is the time if it rises evenly over this many rows.
_FEWEST_EVEN_ROWS = 8


class Clock(NamedTuple):
    times: np.ndarray
    in_seconds: bool
    # Gives some of the table's rows' stamps as they were typed.
    stamps: Callable[[np.ndarray], np.ndarray]


def find_time(table: Table, free: list[int]) -> list[int]:
    """One column, a date's and a time of day's, or none. A name for time comes first."""
    calendars = [at for at in free if _is_calendar(table, at)]
    clocks = [at for at in calendars if _is_time_of_day(table.frame[at])]
    dates = [at for at in calendars if at not in clocks and not _has_time_of_day(table.frame[at])]
    stamps = [at for at in calendars if at not in dates and _varies(table.frame[at])]
    plain = [
        at
        for at in free
        if at not in calendars and names.is_time(table.header[at]) and not table.is_empty(at)
    ]
    named = [at for at in stamps if names.may_be_time(table.header[at])]
    full = [at for at in stamps if at not in clocks]
    weak = [
        at
        for at in free
        if at not in calendars and names.may_be_time(table.header[at]) and _runs_one_way(table, at)
    ]

    for group in (
        [at for at in named if at in full],
        named,
        plain,
        full,
        weak[:1],
        stamps,
        dates,
        _even(table, free),
    ):
        if group:
            best = max(group, key=lambda at: table.frame[at].nunique()) if group[1:] else group[0]
            return (
                [max(dates, key=lambda at: table.frame[at].nunique()), best]
                if dates and best in clocks
                else [best]
            )
    return []


def clock_of(table: Table, columns: list[int]) -> Clock:
    frame, time_format = table.frame, table.options.time_format
    if not columns:
        return Clock(
            np.arange(len(frame), dtype=float),
            False,
            lambda rows: _text(frame.index[rows].map("line {}".format)),
        )
    for column in columns:
        if len(blank := frame.index[frame[column].isna()]):
            raise DataError(f"line {blank[0]} has no time in {table.name(column)}")
    cells = frame[columns[0]]
    if len(columns) == 2:
        # A spreadsheet gives a date the time of midnight.
        dates = cells.astype("string").str.strip().str.replace(r"[ T]0?0:00(:00)?$", "", regex=True)
        cells = dates + " " + frame[columns[1]].astype("string").str.strip()
    time_format = time_format or _compact_format(cells)
    if len(columns) == 2 or time_format or not NUMBER.fullmatch(str(cells.iloc[0]).strip()):
        times, unit = seconds_of(cells, time_format), 1.0
    else:
        times, unit = _numeric_times(table, columns[0])
    return Clock(times * (unit or 1), bool(unit), lambda rows: _text(cells.iloc[rows]))


def _numeric_times(table: Table, column: int) -> tuple[np.ndarray, float]:
    """From the least, and the seconds in their unit, or 0 if it is not known."""
    cells = table.frame[column]
    numbers = cells.to_numpy() if cells.dtype.kind == "i" else table.numbers([column], gaps=False)[:, 0]
    if len(blank := cells.index[~np.isfinite(numbers)]):
        raise DataError(f"line {blank[0]} has no time in {table.name(column)}")
    least = numbers.min()
    units = [
        names.SECONDS_IN[word] for word in names.words_of(table.header[column]) if word in names.SECONDS_IN
    ]
    units += [unit for unit in (1, 1e-3, 1e-6, 1e-9) if _UNIX_TIMES[0] < least * unit < _UNIX_TIMES[1]]
    return (numbers - least).astype(float), units[0] if units else 0


def _compact_format(cells: pd.Series) -> str | None:
    """As of 202403140959, if every number is such a date of recent years."""
    first = str(cells.iloc[0]).strip()
    form = _COMPACT_DATES.get(len(first)) if first.isdecimal() and "1990" <= first[:4] < "2050" else None
    return (
        form
        if form and not pd.to_datetime(cells.astype("string"), format=form, errors="coerce").hasnans
        else None
    )


def _is_calendar(table: Table, column: int) -> bool:
    cells = table.frame[column]
    if cells.dtype.kind in "fiub":
        return False
    some = cells.head(_SOME_ROWS).dropna().head(20).astype("string")
    return len(some) > 0 and (cells.dtype.kind in "Mm" or some.str.contains(LOOKS_LIKE_TIME).mean() > 0.5)


def _is_time_of_day(cells: pd.Series) -> bool:
    return cells.dtype.kind == "m" or ":" in str(cells[cells.first_valid_index()]).strip(" '[")[:3]


def _has_time_of_day(cells: pd.Series) -> bool:
    some = cells.head(_SOME_ROWS).dropna().astype("string")
    return bool(some.str.replace(r"\b0?0:00(:00)?$", "", regex=True).str.contains(":").any())


def _varies(cells: pd.Series) -> bool:
    """Unlike the time of the export."""
    return len(cells) < 3 or cells.head(_SOME_ROWS).nunique() > 1 or cells.nunique() > 1


def _runs_one_way(table: Table, column: int) -> bool:
    """But for where it starts again."""
    if table.is_text(column) or table.is_empty(column):
        return False
    steps = np.diff(table.numbers([column])[:, 0]).round(9)
    steps = steps[steps != 0]
    if not len(steps):
        return False
    return bool(
        max(np.mean(steps > 0), np.mean(steps < 0)) >= 0.8
        or np.mean(steps == max(np.median(steps), 0)) >= 0.6
    )


def _even(table: Table, free: list[int]) -> list[int]:
    """The first column, if it rises evenly by other steps than a row's number does."""
    cells = table.frame[free[0]] if free else pd.Series([])
    if cells.dtype.kind != "f" or len(cells) < _FEWEST_EVEN_ROWS:
        return []
    steps = np.diff(cells)
    return free[:1] if steps[0] > 0 and steps[0] != 1 and np.allclose(steps, steps[0], rtol=1e-3) else []


def _text(cells: pd.Series | pd.Index) -> np.ndarray:
    return np.asarray(cells.astype("string").str.strip(), object)
