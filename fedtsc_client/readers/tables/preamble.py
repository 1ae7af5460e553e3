"""Finds a text table's separator, header and first row of data, from its first lines."""

import csv
import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from fedtsc_client.errors import DataError
from fedtsc_client.readers.column_names import PLAIN_LABELS, SECONDS_IN, is_time
from fedtsc_client.readers.options import Options, key_of
from fedtsc_client.readers.tables.table import MISSING, NUMBER

# In order of preference: a comma may be the decimal mark between any before it.
_SEPARATORS = ("\t", ";", "|", ",", " ")
# As a number, a date or a time does.
_BEGINS_WITH_DIGIT = re.compile(r"[-+−]?[.,]?\d")
_UNIT_WITH_DIGIT = re.compile(r"1/\D.*|10\^.*|\d+-\d+ ?(mA|V)")

Rows = dict[int, list[str]]


class Preamble(NamedTuple):
    separator: str
    # Empty if it has none.
    header: list[str]
    # Lines counted from 0: the first of data, and those above it that have text and are not the header.
    start: int
    skipped: list[int]
    # The first rows of data, by line.
    sample: Rows


def find_preamble(lines: list[str], options: Options, header_keys: Collection[str]) -> Preamble:
    above = options.skip or 0
    lines = [""] * min(above, len(lines)) + lines[above:]
    separator, top = _header_line(lines, header_keys) if header_keys else (_separator(lines[above:]), None)
    rows = {number: cells for number, line in enumerate(lines) if any(cells := _cells(line, separator))}
    if options.names:
        top, start = None, min(rows)
    elif top is None and (top := _line_of_names(rows)) is None:
        top, start = _first_wide_line(rows)
    header = list(options.names or ())
    if top is not None:
        header, start = _trimmed(rows[top]), _first_data_line(rows, top, {*MISSING, *(options.missing or ())})
        # NumPy writes a header as a comment.
        header = header[1:] if header[0] == "#" and len(header) > len(rows[start]) else header
    sample = {number: cells for number, cells in rows.items() if number >= start}
    return Preamble(
        separator, header, start, [number for number in rows if number < start and number != top], sample
    )


def _line_of_names(rows: Rows) -> int | None:
    """The first line above the data that names a time or a label, and is as wide as the table."""
    widths = [len(cells) for cells in rows.values() if _numbers(cells)][-3:]
    for number, cells in rows.items():
        if len(cells) in widths and 2 * sum(bool(_BEGINS_WITH_DIGIT.match(cell)) for cell in cells) >= len(
            cells
        ):
            break
        below = {cell for line, later in rows.items() if line > number for cell in later}
        known = [cell for cell in cells if is_time(cell) or cell.casefold() in PLAIN_LABELS]
        is_figure = any(map(_BEGINS_WITH_DIGIT.match, cells))
        if set(known) - below and not is_figure and len(cells) in widths and len(_trimmed(cells)) > 1:
            is_units = (
                number - 1 in rows
                and not any(map(_BEGINS_WITH_DIGIT.match, rows[number - 1]))
                and all(key_of(cell) in SECONDS_IN for cell in known)
            )
            return None if is_units else number
    return None


def _separator(lines: list[str]) -> str:
    """The one that yields the most numbers."""

    def numbers(separator: str) -> int:
        return sum(_numbers(_cells(line[:2000], separator)) for line in lines)

    # Dates and decimals hold other marks, so one that is in every row equally often goes first.
    for mark in _SEPARATORS[:-1]:
        counts = {line.rstrip().rstrip(mark).count(mark) for line in lines[-3:] if line.strip()}
        in_headers = {
            line.rstrip().rstrip(mark).count(mark) for line in lines if not re.search(r"\d,\d", line)
        }
        if len(counts) == 1 and min(counts) and numbers(mark) and (mark != "," or counts <= in_headers):
            return mark
    if not numbers(best := max(_SEPARATORS, key=numbers)):
        raise DataError(f"its first {len(lines)} lines hold no numbers")
    return best


def _header_line(lines: list[str], keys: Collection[str]) -> tuple[str, int]:
    """The separator, and the line from 0, that give the widest row with one of the keys."""
    found = [
        (len(cells), separator, number)
        for number, line in enumerate(lines)
        for separator in _SEPARATORS[:-1]
        if (cells := _cells(line, separator)) and any(key_of(cell) in keys for cell in cells)
    ]
    if not found:
        raise DataError(f"no column has one of the names {sorted(keys)}; name the one with the events")
    return max(found, key=lambda entry: entry[0])[1:]


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max(np.flatnonzero(list(map(bool, cells)))) + 1]


def _cells(line: str, separator: str) -> list[str]:
    try:
        cells = (
            line.split()
            if separator == " "
            else next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        )
    except csv.Error as error:
        raise DataError(str(error)) from None
    return [cell.strip() for cell in cells]


def _numbers(cells: list[str]) -> int:
    return sum(bool(NUMBER.fullmatch(cell)) for cell in cells)


def _words(cells: list[str]) -> int:
    return sum(cell not in MISSING for cell in cells) - _numbers(cells)


def _first_wide_line(rows: Rows) -> tuple[int | None, int]:
    """The header's line, or None and the first line of data. A title has one cell or a few."""
    late = list(rows.values())[len(rows) // 2 :]
    usual_words = float(np.median([_words(cells) for cells in late if _numbers(cells)] or [0]))

    def is_header(number: int, cells: list[str]) -> bool:
        """Mostly words, or numbered samples: 0, 1, 2 and so on, or any numbers beside a cell "label"."""
        below = {cell.casefold() for line, later in rows.items() if line > number for cell in later}
        counting = [int(cell) for cell in cells if cell.isdecimal()]
        return (
            (_words(cells) > max(usual_words, _numbers(cells) - 1))
            or any(cell.casefold() in PLAIN_LABELS - below for cell in cells)
            or (len(counting) == _numbers(cells) > 2 and counting[0] < 2 and set(np.diff(counting)) == {1})
        )

    for number, cells in rows.items():
        below = [later for line, later in rows.items() if line > number]
        width = max(sum(map(bool, later)) for later in (cells, *below))
        if not (2 * sum(map(bool, cells)) > width and len(cells) >= width - 1):
            continue
        if not is_header(number, cells):
            if _numbers(cells):
                return None, number
        # A logger's line about itself is wider than the names that follow it.
        elif not (below and len(_trimmed(cells)) > max(map(len, below)) and not _numbers(below[0])):
            return number, number + 1
    raise DataError("no table of numbers was found")


def _first_data_line(rows: Rows, top: int, gaps: set[str]) -> int:
    """Lines of units are passed over: they have words where the data has numbers or times."""

    def is_figure(cell: str) -> bool:
        return bool(_BEGINS_WITH_DIGIT.match(cell) and not _UNIT_WITH_DIGIT.fullmatch(cell))

    below = {number: cells for number, cells in rows.items() if number > top}
    figures = {at for cells in below.values() for at, cell in enumerate(cells) if is_figure(cell)}
    for number, cells in below.items():
        in_figures = [cell for at, cell in enumerate(cells) if at in figures and cell not in gaps]
        if (not in_figures and not gaps.issuperset(cells)) or any(map(is_figure, cells)):
            return number
    raise DataError("it has a header, but no events or samples")
