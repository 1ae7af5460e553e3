"""Parses a table of text, so that every row keeps its line and no cell is lost."""

import io
import re
import warnings
from collections.abc import Collection
from functools import cache, partial
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
from charset_normalizer import from_bytes
from pyarrow import csv as arrow_csv

from fedtsc_client.errors import DataError
from fedtsc_client.readers import column_names
from fedtsc_client.readers.options import Options, key_of
from fedtsc_client.readers.tables.preamble import Preamble, find_preamble
from fedtsc_client.readers.tables.table import NUMBER, Table

SAMPLE_LINES = 60
_PEEK = 1 << 16
_NAMES = pa.dictionary(pa.int32(), pa.string())
_DECIMAL_COMMA = re.compile(r"[-+−]?\d*,\d+([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2},\d{3}")
_HUNDREDS = re.compile(r"-?[1-9]\d\d")


def as_utf8(content: bytes) -> bytes:
    if content.isascii():
        return content
    found = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1)
    # Whatever is valid UTF-8 is that, though it is valid Windows-1252 too.
    if (text := min(found, key=lambda one: "utf_8" not in one.could_be_from_charset, default=None)) is None:
        raise DataError('it is not UTF-8, UTF-16 or Windows-1252 text; save it as "CSV UTF-8"')
    return content if "utf_8" in text.could_be_from_charset else str(text).encode()


def preamble_of(content: bytes, options: Options, header_keys: Collection[str] = ()) -> Preamble:
    with io.TextIOWrapper(io.BytesIO(content), "utf-8-sig") as file:
        return find_preamble(list(islice(file, (options.skip or 0) + SAMPLE_LINES)), options, header_keys)


def from_text(
    content: bytes,
    options: Options,
    from_archive: bool = False,
    header_keys: Collection[str] = (),
    line_numbers: np.ndarray | None = None,
) -> Table:
    """`line_numbers` has one for each line of the content, if that is only a part of its file."""
    options = options.framed()
    if options.footer:
        content = b"".join(content.rstrip().splitlines(keepends=True)[: -options.footer])
    preamble = preamble_of(content, options, header_keys)
    last_cells = [cells[-1] for cells in preamble.sample.values()]
    if preamble.separator == "," and sum(cell.endswith(";") for cell in last_cells) > len(last_cells) // 2:
        content = re.sub(rb";[ \t]*(?=[\r\n]|\Z)", b"", content)
        preamble = preamble_of(content, options, header_keys)
    header, options = preamble.header, options.recalled(preamble.header)
    width = max(map(len, [header, *preamble.sample.values()]))
    as_text = set(range(width)) if header_keys else _kept_as_typed(header, options)
    decimal = options.decimal or _decimal_mark(preamble, set() if header_keys else as_text)
    frame = _parsed_if_regular(content, preamble, decimal, as_text)
    if frame is None:
        frame = _parsed(content, preamble, decimal, as_text, line_numbers)
    else:
        frame.index = _lines(preamble, len(frame), line_numbers)
    table = Table(frame, header, options, decimal, from_archive)
    if preamble.skipped:
        table.notes.append(
            f"Left out, as titles or units: line(s) {', '.join(str(at + 1) for at in preamble.skipped)}"
        )
    if preamble.separator != "," and decimal == "." and not (options.decimal or from_archive):
        _check_points(table, preamble)
    return table


def _kept_as_typed(header: list[str], options: Options) -> set[int]:
    """The columns that may be labels or ids, in which 1.1 is not 1.10."""
    times = options.time if options.time_format else ()
    stated = {
        key_of(name)
        for name in (options.label, options.groups, options.tag, *(options.ids or ()), *(times or ()))
        if name
    }
    signals = set(map(key_of, options.channels or ())) | ({"y"} if "x" in map(key_of, header) else set())
    found = {
        at
        for at, name in enumerate(header)
        if key_of(name) in stated
        or (key_of(name) not in signals and (column_names.is_label(name) or column_names.may_be_id(name)))
    }
    return found | {
        at for end, at in (("first", 0), ("last", len(header) - 1)) if header and options.label == end
    }


def _lines(preamble: Preamble, count: int, line_numbers: np.ndarray | None) -> pd.Index:
    first = preamble.start
    return (
        pd.RangeIndex(first + 1, first + 1 + count)
        if line_numbers is None
        else pd.Index(line_numbers[first : first + count])
    )


def _parsed_if_regular(
    content: bytes, preamble: Preamble, decimal: str, as_text: set[int]
) -> pd.DataFrame | None:
    """Arrow is twice as fast as pandas, but takes only full rows and cannot say where a table is at fault."""
    separator, header, start, _, sample = preamble
    if (
        separator == " "
        or {len(cells) for cells in sample.values()} != {len(header)}
        or f'{separator} "'.encode() in content[:_PEEK]
    ):
        return None
    # Stamps stay text too, as Arrow would otherwise make dates of them.
    columns = enumerate(zip(*sample.values(), strict=True))
    words = [at for at, cells in columns if not all(NUMBER.fullmatch(cell or "0") for cell in cells)]
    types = dict.fromkeys(map(str, words), pa.string()) | dict.fromkeys(map(str, as_text), _NAMES)
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(content),
            arrow_csv.ReadOptions(
                skip_rows=start, column_names=list(map(str, range(len(header)))), block_size=1 << 22
            ),
            arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(
                column_types=types, null_values=[""], strings_can_be_null=True, decimal_point=decimal
            ),
        )
    except pa.ArrowInvalid:
        return None
    frame = table.to_pandas().set_axis(range(len(header)), axis=1)
    has_empty_rows = all(column.null_count for column in table.columns) and frame.isna().all(axis=1).any()
    return None if has_empty_rows else frame


def _parsed(
    content: bytes, preamble: Preamble, decimal: str, as_text: set[int], line_numbers: np.ndarray | None
) -> pd.DataFrame:
    separator, header, start = preamble[:3]

    @cache
    def widths() -> np.ndarray:
        """Of every line. Counting is slow, so it is left until a row may be short."""
        body, mark = content.splitlines()[start:], separator.encode()
        return np.array([len(line.split()) if separator == " " else line.count(mark) + 1 for line in body])

    width = max(map(len, [header, *preamble.sample.values()])) if header else widths().max()
    types = dict.fromkeys(as_text if header else {0, width - 1}, str)
    parse = partial(
        pd.read_csv,
        sep=r"\s+" if separator == " " else separator,
        decimal=decimal,
        names=range(width),
        dtype=types,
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
    except pd.errors.DtypeWarning, TypeError:
        # A column changed its kind far down the file, and must be of one throughout.
        frame = parse(io.BytesIO(content), low_memory=False)
    frame.index = _lines(preamble, len(frame), line_numbers)

    empty = frame.isna().to_numpy(copy=True)
    # A line of spaces puts them all in its first cell.
    alone = empty[:, 1:].all(axis=1)
    empty[alone, 0] |= frame[0][alone].astype("string").str.isspace().fillna(True).to_numpy(bool)
    keep = ~(alone & empty[:, 0])
    used = max(int(np.flatnonzero(~empty.all(axis=0)).max(initial=0)) + 1, len(header))
    if header and used > len(header):
        line = frame.index[~empty[:, len(header) :].all(axis=1)][0]
        raise DataError(f"line {line} has more cells than the header's {len(header)}")
    # A quoted cell may span lines, and then the lines' widths say nothing of the rows'.
    if header and empty[keep, used - 1].any() and len(widths()) == len(frame):
        for line in frame.index[keep & (widths() < used)][:1]:
            raise DataError(f"line {line} has fewer cells than the header's {used}")
    return (frame if keep.all() else frame[keep]).loc[:, : used - 1]


def _decimal_mark(preamble: Preamble, as_text: set[int]) -> str:
    commas = [
        (number, cell)
        for number, cells in preamble.sample.items()
        for at, cell in enumerate(cells)
        if at not in as_text and _DECIMAL_COMMA.fullmatch(cell)
    ]
    if commas and all(_THOUSANDS.fullmatch(cell) for _, cell in commas):
        number, cell = commas[0]
        raise DataError(
            f"line {number + 1}: the comma in {cell!r} may mark decimals or thousands; say which with "
            "decimal="
        )
    return "," if commas else "."


def _check_points(table: Table, preamble: Preamble) -> None:
    """Whole hundreds beside values such as 1.010, and nothing between, suggest points that mark thousands."""
    columns = {
        at for cells in preamble.sample.values() for at, cell in enumerate(cells) if _HUNDREDS.fullmatch(cell)
    }
    for column in columns.intersection(table.frame.select_dtypes(float)):
        sizes = table.frame[column].abs()
        pointed = sizes[sizes % 1 > 0]
        if len(pointed) and pointed.between(1, 100).all() and np.allclose(pointed, pointed.round(3), rtol=0):
            raise DataError(
                f"line {pointed.index[0]}, column {table.name(column)}: the point in "
                f"{pointed.iloc[0]:.3f} may mark "
                "decimals or thousands; say which mark is for decimals with decimal="
            )
