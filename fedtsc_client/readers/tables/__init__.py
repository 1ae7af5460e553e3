"""Finds the table in a text, Excel or Parquet file."""

import io
from collections.abc import Collection

import pandas as pd

from fedtsc_client.errors import DataError
from fedtsc_client.readers.options import Options
from fedtsc_client.readers.tables.table import Table
from fedtsc_client.readers.tables.text import as_utf8, from_text
from fedtsc_client.readers.tables.workbooks import sheet_as_text


def read_table(content: bytes, suffix: str, options: Options, header_keys: Collection[str] = ()) -> Table:
    """A table of text has no numbers to be found by, so its header is the first line with one of the keys."""
    if suffix in (".parquet", ".pq"):
        return _from_frame(pd.read_parquet(io.BytesIO(content)), options)
    if suffix == ".xls":
        raise DataError("Excel's old format is not supported; save it as .xlsx")
    if suffix in (".xlsx", ".xlsm"):
        return from_text(sheet_as_text(content, options, header_keys), options, False, header_keys)
    return from_text(as_utf8(content), options, suffix != ".csv", header_keys)


def _from_frame(frame: pd.DataFrame, options: Options) -> Table:
    is_own_index = any(frame.index.names) or frame.index.dtype.kind in "Mm"
    frame = frame.reset_index(drop=not is_own_index)
    header = list(map(str, frame.columns))
    if not len(frame):
        raise DataError("it has no rows")
    frame = frame.set_axis(range(len(header)), axis=1).set_axis(range(1, len(frame) + 1))
    for column, name in enumerate(header):
        if (
            frame[column].dtype == object
            and frame[column].dropna().head(1).map(pd.api.types.is_list_like).any()
        ):
            raise DataError(
                f"the column {name!r} holds lists; give each value a cell of its own, or save an .npz"
            )
    return Table(frame, header, options.recalled(header))
