"""A table with one series a row, or one row for each channel of a series."""

import numpy as np
import pandas as pd

from fedtsc_client.errors import DataError
from fedtsc_client.readers import column_names as names
from fedtsc_client.readers.column_names import natural
from fedtsc_client.readers.contents import Contents, Places
from fedtsc_client.readers.labels import REGRESSION, distinct_names, typed_labels
from fedtsc_client.readers.layouts.grid import Grid
from fedtsc_client.readers.layouts.roles import Roles
from fedtsc_client.readers.options import FOLDER, NONE, key_of
from fedtsc_client.readers.tables.table import Table

# Fewer rows may count up by chance.
_FEWEST_NUMBERED = 5


def arrange(roles: Roles, grid: Grid) -> Contents:
    table, header, options = roles.table, roles.table.header, roles.table.options
    id_columns = roles.ids if roles.ids is not None else [at for at in roles.free if _names_series(table, at)]
    rest = [at for at in roles.free if at not in id_columns]
    grid = grid or {
        "": [at for at in rest if not (names.is_label(header[at]) or names.is_counter(header[at]))]
    }
    wanted = sorted(grid, key=natural)
    if options.channels and roles.tag is None:
        wanted = [name.casefold() for name in options.channels]
        if set(wanted) - set(grid):
            raise DataError(f"expected the channels {list(options.channels)}, but it has {list(grid)}")
    if len({len(grid[name]) for name in wanted}) > 1:
        sizes = {name: len(grid[name]) for name in wanted}
        raise DataError(
            f"its channels have different numbers of columns: {sizes}; choose among them with channels="
        )
    columns = [at for name in wanted for at in grid[name]]
    if not columns:
        raise DataError("no column is left to be a sample")
    unused = sorted(set(rest) - set(columns))
    X = _rows(table, columns).reshape(len(table.frame), len(wanted), -1)
    y, groups, channels = roles.labels(), roles.group_names(), wanted if len(grid) > 1 else []

    codes, ids = roles.id_codes(id_columns)
    rows = np.arange(len(X))
    if roles.tag is not None:
        X, rows, channels = _by_tag(roles, roles.tag, X, codes, y)
    else:
        _check_no_tag(table, unused)
    table.note_left_out(unused, "as not numbered samples")
    starts = roles.clock.stamps(rows) if roles.time else np.full(len(rows), "", object)
    places = Places.of_rows(ids[codes[rows]])._replace(starts=starts)
    y, groups = (None if cells is None else cells[rows] for cells in (y, groups))
    description = {"columns": [header[columns[0]], header[columns[-1]]]}
    return Contents(X, y, channels, groups, options.rate, places, description, table.notes)


def headerless(table: Table) -> Contents:
    options, columns = table.options, list(table.frame.columns)
    if options.layout not in (None, "wide") or options.window:
        raise DataError(
            "long tables and recordings need a header row. Pass skip= if lines above it hide it, or "
            "name the columns with names="
        )
    as_long_as_the_model_s = (
        not (options.needs_labels or options.label) and len(columns) == options.expected_length
    )
    y = None
    if not (options.label in (NONE, FOLDER) or as_long_as_the_model_s):
        label = _label_end(table)
        columns.remove(label)
        y = typed_labels(table.frame[label], options.exact_labels)
        if columns[1:] and _counts_within(table, label, columns[0]):
            raise DataError(
                "its rows seem to be moments, numbered within each series; name its columns with names="
            )
    if columns[1:] and not as_long_as_the_model_s and _numbers_rows(table, columns[0]):
        table.note_left_out([columns.pop(0)], "as numbers of rows, column")
    return Contents(_rows(table, columns), y, rate=options.rate, notes=table.notes)


def _names_series(table: Table, column: int) -> bool:
    name = table.header[column]
    return names.is_id(name) and key_of(name) not in names.TAGS and not table.frame[column].isna().any()


def _check_no_tag(table: Table, columns: list[int]) -> None:
    for column in columns:
        cells = table.frame[column]
        if "".join(names.subject_of(table.header[column])) in names.TAGS | {
            "axis",
            "lead",
        } and 1 < cells.nunique() < len(cells):
            raise DataError(
                f"the column {table.name(column)} may name each row's channel. If so pass it as tag=, "
                "with the "
                "column that names the series as ids=; if not, pass it as ignore="
            )


def _by_tag(
    roles: Roles, tag: int, X: np.ndarray, codes: np.ndarray, y: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """The series with their rows as channels, each one's first row, and the channels."""
    lines, (tags, found) = roles.table.frame.index, distinct_names(roles.table.frame[tag], "tag")
    if len(twice := lines[pd.DataFrame({"id": codes, "tag": tags}).duplicated()]):
        raise DataError(
            f"line {twice[0]} repeats an id and a tag; name the columns that tell its series apart with ids="
        )
    firsts = np.unique(codes, return_index=True)[1]
    if y is not None and len(changed := lines[y != y[firsts][codes]]):
        raise DataError(f"line {changed[0]} changes its series' label")
    channels = list(roles.table.options.channels or sorted(found, key=lambda name: natural(key_of(name))))
    if X.shape[1] > 1 or set(channels) - set(found):
        raise DataError(
            f"expected one row for each of the channels {channels}, but the tags are {list(found[:30])}"
        )
    series = np.full((len(firsts), len(found), X.shape[2]), np.nan)
    series[codes, tags] = X[:, 0]
    return series[:, [list(found).index(name) for name in channels]], firsts, channels


def _label_end(table: Table) -> int:
    stated, ends = table.options.label, {"first": table.frame.columns[0], "last": table.frame.columns[-1]}
    if stated and stated not in ends:
        raise DataError(f'it has no header, so label must be "first" or "last", not {stated!r}')
    likely = [stated] if stated else [end for end in ends if _repeats_text(table, ends[end])]
    likely = likely or [end for end in ends if _holds_classes(table.frame[ends[end]])]
    if not likely:
        raise DataError(
            "neither its first nor its last column looks like labels; if it has none, set label to 'none'. "
            f"If one is, {REGRESSION}"
        )
    if len(likely) > 1 and not table.from_archive:
        raise DataError(
            'the label may be the first or the last column; add a header, or set label to "first" or "last"'
        )
    return int(ends[likely[0]])


def _counts_within(table: Table, ids: int, column: int) -> bool:
    if len(table.frame) < _FEWEST_NUMBERED or table.is_text(column):
        return False
    same = np.diff(pd.factorize(table.frame[ids])[0]) == 0
    return bool(2 * same.sum() > len(same) and (np.diff(table.numbers([column])[:, 0])[same] == 1).all())


def _numbers_rows(table: Table, column: int) -> bool:
    if len(table.frame) < _FEWEST_NUMBERED or table.is_text(column):
        return False
    return bool((np.diff(table.numbers([column])[:, 0]) == 1).all())


def _rows(table: Table, columns: list[int]) -> np.ndarray:
    values = table.numbers(columns)
    if len(empty := table.frame.index[np.isnan(values).all(axis=1)]):
        raise DataError(f"line {empty[0]} has no values")
    return values


def _repeats_text(table: Table, column: int) -> bool:
    return table.is_text(column) and (table.frame[column].duplicated().any() or len(table.frame) < 10)


def _holds_classes(cells: pd.Series) -> bool:
    numbers = pd.to_numeric(cells.astype("string").str.replace(",", "."), errors="coerce")
    whole = numbers.notna().any() and (numbers.dropna() % 1 == 0).all()
    return bool(whole and (cells.nunique() <= 0.9 * len(cells) or len(cells) < 10))
