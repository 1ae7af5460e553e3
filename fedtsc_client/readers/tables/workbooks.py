"""An Excel workbook's one sheet of data, as the text that Excel would export."""

import csv
import io
from collections.abc import Collection
from itertools import chain
from typing import Any

lazy from openpyxl import load_workbook

from fedtsc_client.errors import DataError
from fedtsc_client.readers.options import Options, key_of
from fedtsc_client.readers.tables.table import NUMBER
from fedtsc_client.readers.tables.text import SAMPLE_LINES

# More than a sheet of notes would have.
_FEWEST_NUMBERS = 4


def sheet_as_text(content: bytes, options: Options, header_keys: Collection[str]) -> bytes:
    try:
        values, formulas = (
            load_workbook(io.BytesIO(content), read_only=True, data_only=only) for only in (True, False)
        )
    except KeyError:
        raise DataError("it is not an Excel workbook") from None
    for sheet in (*values.worksheets, *formulas.worksheets):
        # Some programs state a sheet's size wrongly.
        sheet.reset_dimensions()
    filled = [sheet.title for sheet in values.worksheets if _has_table(sheet, header_keys)]
    if len(filled) != 1:
        raise DataError(
            f"expected one sheet with a table of {'events' if header_keys else 'numbers'}, but found {filled}"
        )

    rows = []
    for cells, written in zip(values[filled[0]].iter_rows(), formulas[filled[0]].iter_rows(), strict=True):
        rows.append([_value(cell, source, options) for cell, source in zip(cells, written, strict=True)])
    text, width = io.StringIO(), max(map(len, rows))
    csv.writer(text, lineterminator="\n").writerows(row + [None] * (width - len(row)) for row in rows)
    return text.getvalue().encode()


def _value(cell: Any, written: Any, options: Options) -> Any:
    if cell.data_type == "e" and cell.value not in (options.missing or ()):
        raise DataError(
            f"cell {cell.coordinate} holds the error {cell.value}; mend it, or pass it as missing= if "
            "it is a gap"
        )
    if cell.value is None and cell.data_type == "n" and written.data_type == "f":
        raise DataError(
            f"cell {written.coordinate} holds a formula with no stored value; open the workbook and "
            "save it again"
        )
    return cell.value


def _has_table(sheet: Any, header_keys: Collection[str]) -> bool:
    cells = list(map(str, chain.from_iterable(sheet.iter_rows(max_row=SAMPLE_LINES, values_only=True))))
    if header_keys:
        return any(key_of(cell) in header_keys for cell in cells)
    return sum(bool(NUMBER.fullmatch(cell)) for cell in cells) >= _FEWEST_NUMBERS
