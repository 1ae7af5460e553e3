"""Finds the table in a text, Excel or Parquet file: its separator, decimal mark, header and rows."""

import csv
import io
import re
import warnings
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from fedtsc_client.errors import DataError
from fedtsc_client.readers.contents import LABEL_NAMES, MISSING

_SAMPLE_LINES = 60
# In order of preference: a comma may be the decimal mark between any before it.
_SEPARATORS = ("\t", ";", "|", ",", " ")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Table:
    # Columns are numbered from 0, and the index is each row's line in the file.
    frame: pd.DataFrame
    header: list[str] | None
    decimal: str = "."
    # The archives put the label first, which settles a file that could be read either way.
    from_archive: bool = False

    def numbers(self, columns: list[int]) -> np.ndarray:
        """Raises at the first cell that is neither a number nor empty."""
        block = self.frame[columns]
        for column, dtype in block.dtypes.items():
            if dtype.kind not in "fiub":
                block[column] = self._parsed(block[column])
        return block.to_numpy(float, na_value=np.nan)

    def is_text(self, column: int) -> bool:
        """Whether it has cells, and none of them is a number."""
        cells = self.frame[column]
        if cells.dtype.kind in "fiu":
            return False
        present = [cell for cell in map(str.strip, map(str, cells.dropna().unique())) if cell not in MISSING]
        return bool(present) and not any(map(_NUMBER.fullmatch, present))

    def _parsed(self, cells: pd.Series) -> pd.Series:
        text = cells.astype("string").str.strip().fillna("")
        plain = text.str.replace("−", "-")
        if self.decimal == ",":
            plain = plain.str.translate(str.maketrans(",.", ".,"))
        numbers = pd.to_numeric(plain, errors="coerce")
        if len(bad := text[numbers.isna() & ~text.isin(MISSING)]):
            name = repr(self.header[cells.name]) if self.header else cells.name + 1
            raise DataError(
                f"line {bad.index[0]}, column {name}: {bad.iloc[0]!r:.40} is not a plain number "
                f"with {self.decimal!r} as its decimal mark"
            )
        return numbers


def key_of(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def read_table(path: Path, header_keys: Collection[str] = ()) -> Table:
    """A table of text has no numbers to be found by, so its header is the first line with one of the keys."""
    suffix = path.suffix.lower()
    if suffix in (".parquet", ".pq"):
        frame = pd.read_parquet(path)
        frame = frame.reset_index(drop=not any(frame.index.names))
        header = list(map(str, frame.columns))
        return Table(frame.set_axis(range(len(header)), axis=1).set_axis(range(1, len(frame) + 1)), header)
    if suffix == ".xls":
        raise DataError("Excel's old format is not supported; save it as .xlsx")
    if suffix in (".xlsx", ".xlsm"):
        sheets = pd.read_excel(path, None, header=None, dtype=object, na_filter=False, engine="openpyxl")
        filled = {name: sheet for name, sheet in sheets.items() if _has_table(sheet, header_keys)}
        if len(filled) != 1:
            content = "events" if header_keys else "numbers"
            raise DataError(f"expected one sheet with a table of {content}, but found {list(filled)}")
        return _from_text(filled.popitem()[1].to_csv(header=False, index=False).encode(), False, header_keys)
    return _from_text(path.read_bytes(), suffix != ".csv", header_keys)


def _has_table(sheet: pd.DataFrame, header_keys: Collection[str]) -> bool:
    cells = list(map(str, sheet.head(_SAMPLE_LINES).to_numpy().ravel()))
    if header_keys:
        return any(key_of(cell) in header_keys for cell in cells)
    # More numbers than a sheet of notes would have.
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) > 3


def _from_text(content: bytes, from_archive: bool, header_keys: Collection[str]) -> Table:
    with io.TextIOWrapper(io.BytesIO(content), "utf-8-sig") as file:
        lines = list(islice(file, _SAMPLE_LINES))
    separator, top = _header_line(lines, header_keys) if header_keys else (_separator(lines), 0)
    rows = {number: cells for number, line in enumerate(lines) if any(cells := _cells(line, separator))}
    start, header = (top + 1, _trimmed(rows[top])) if header_keys else _find_start(rows)
    decimal = _decimal_mark({number: cells for number, cells in rows.items() if number >= start})

    @cache
    def widths() -> np.ndarray:
        """Of every line. Counting is slow, so it is left until a row may be short."""
        body, mark = content.splitlines()[start:], separator.encode()
        return np.array([len(line.split()) if separator == " " else line.count(mark) + 1 for line in body])

    width = max(len(cells) for cells in (header, *rows.values())) if header else widths().max()
    parse = partial(
        pd.read_csv,
        sep=r"\s+" if separator == " " else separator,
        decimal=decimal,
        names=range(width),
        dtype=str if header_keys else None,
        skiprows=start,
        skip_blank_lines=False,
        skipinitialspace=True,
        # Only an empty cell is missing here, since "NA" or "None" may be a label.
        keep_default_na=False,
        na_values=[""],
        encoding="utf-8-sig",
    )
    try:
        with warnings.catch_warnings(action="error", category=pd.errors.DtypeWarning):
            frame = parse(io.BytesIO(content))
    except pd.errors.DtypeWarning:
        # A column turned from numbers to text far down the file, and must be text throughout.
        frame = parse(io.BytesIO(content), low_memory=False)
    frame.index += start + 1
    frame[0] = frame[0].replace(r"^\s+$", None, regex=True)
    empty = frame.isna().to_numpy()
    keep = ~empty.all(axis=1)
    used = max(np.flatnonzero(~empty.all(axis=0)).max(initial=0) + 1, len(header or ()))
    if header and used > len(header):
        line = frame.index[~empty[:, len(header) :].all(axis=1)][0]
        raise DataError(f"line {line} has more cells than the header's {len(header)}")
    # A quoted cell may span lines, and then the lines' widths say nothing of the rows'.
    if header and empty[keep, used - 1].any() and len(widths()) == len(frame):
        for line in frame.index[keep & (widths() < used)][:1]:
            raise DataError(f"line {line} has fewer cells than the header's {used}")
    return Table((frame if keep.all() else frame[keep]).loc[:, : used - 1], header, decimal, from_archive)


def _separator(lines: list[str]) -> str:
    """The one that yields the most numbers."""

    def numbers(separator: str) -> int:
        return sum(bool(_NUMBER.fullmatch(cell)) for line in lines for cell in _cells(line[:2000], separator))

    if not numbers(best := max(_SEPARATORS, key=numbers)):
        raise DataError(f"its first {_SAMPLE_LINES} lines hold no numbers")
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


def _find_start(rows: dict[int, list[str]]) -> tuple[int, list[str] | None]:
    """The first line of data, counted from 0, and the header just above it if there is one."""

    def numbers(cells: list[str]) -> int:
        return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)

    def words(cells: list[str]) -> int:
        return sum(cell not in MISSING for cell in cells) - numbers(cells)

    def is_header(number: int, cells: list[str]) -> bool:
        """Mostly words, or numbered samples: 0, 1, 2 and so on, or any numbers beside a cell "label"."""
        below = {cell.casefold() for line, later in rows.items() if line > number for cell in later}
        counting = [int(cell) for cell in cells if cell.isdigit()]
        return (
            (words(cells) > max(usual_words, numbers(cells) - 1))
            or any(cell.casefold() in LABEL_NAMES - below for cell in cells)
            or (len(counting) == numbers(cells) > 2 and counting[0] < 2 and set(np.diff(counting)) == {1})
        )

    usual_words = float(np.median([words(cells) for cells in list(rows.values())[len(rows) // 2 :]]))
    header, top = None, -1
    for number, cells in rows.items():
        # A title has one cell or a few; a header is as wide as the table.
        width = max(sum(map(bool, later)) for line, later in rows.items() if line >= number)
        is_wide = 2 * sum(map(bool, cells)) > width and len(cells) >= width - 1
        if is_wide and is_header(number, cells):
            header, top = _trimmed(cells), number
        if header or (is_wide and numbers(cells)):
            break
    for number, cells in rows.items():
        if number > top and numbers(cells) and (header or not is_header(number, cells)):
            return number, header
    raise DataError("no table of numbers was found")


def _decimal_mark(rows: dict[int, list[str]]) -> str:
    commas = [
        (number, cell) for number, cells in rows.items() for cell in cells if _DECIMAL_COMMA.fullmatch(cell)
    ]
    if commas and all(_THOUSANDS.fullmatch(cell) for _, cell in commas):
        number, cell = commas[0]
        raise DataError(
            f"line {number + 1}: the comma in {cell!r} may mark decimals or thousands; use a decimal point"
        )
    return "," if commas else "."
