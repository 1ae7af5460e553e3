"""From a table to series. The layout is stated, or follows from which way time runs through the table."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from fedtsc_client.errors import DataError
from fedtsc_client.readers import column_names as names
from fedtsc_client.readers.contents import Contents
from fedtsc_client.readers.layouts import long, wide
from fedtsc_client.readers.layouts.grid import Grid, counts_time, sample_columns
from fedtsc_client.readers.layouts.roles import Roles
from fedtsc_client.readers.options import key_of
from fedtsc_client.readers.tables.table import Table
from fedtsc_client.readers.windows import as_series

# A table with a time and more numbered columns than this is not likely to have as many sensors.
_MANY_SAMPLES = 32
_TOTALS = {"total", "totals", "sum", "mean", "average", "min", "max", "std"}


def arrange(table: Table, is_one_of_several: bool = False) -> Contents:
    """A file that is one of several may be one series without naming it."""
    options = table.options
    if not table.header:
        return replace(wide.headerless(table), description=options.stated() | {"layout": "wide"})
    _check_no_total(table)
    roles = Roles(table)
    layout = options.layout or ("recording" if options.window or options.step else None)
    grid = (
        {}
        if layout in ("long", "recording")
        else sample_columns(table.header, sorted(roles.free + roles.channels))
    )
    if layout == "wide" or (not layout and _is_wide(roles, grid)):
        roles.free = sorted(roles.free + roles.channels)
        contents, layout = wide.arrange(roles, grid), "wide"
        found = dict(contents.description)
    else:
        recording, layout, signals, _ = long.arrange(roles, layout)
        if layout == "long" and not (roles.id_columns or is_one_of_several or options.ids is not None):
            raise DataError("a long table needs a column that names each series; pass it as ids=")
        contents, found = (
            as_series(recording, options, layout, table.notes),
            _found(roles, signals, recording.channels),
        )

    label = [] if roles.label is None else [roles.label]
    taken = {"Label": label, "Ids": [] if layout == "wide" else roles.id_columns, "Time": roles.time or []}
    notes = [f"{what}: {roles.name(columns)}" for what, columns in taken.items() if columns]
    if roles.ignored:
        notes.append(f"Left out, as asked: {roles.name(roles.ignored)}")
    description = options.stated() | found | {"layout": layout}
    if label:
        description["label"] = table.header[label[0]]
    return replace(contents, description=description, notes=[*notes, *contents.notes])


def _check_no_total(table: Table) -> None:
    first, last = (key_of(str(table.frame.iloc[row, 0])) for row in (0, -1))
    if last in _TOTALS and first not in _TOTALS and not names.is_label(table.header[0]):
        raise DataError(f"line {table.frame.index[-1]} sums up the others")


def _is_wide(roles: Roles, grid: Grid) -> bool:
    table, samples = roles.table, max(map(len, grid.values()), default=0)
    if roles.time and (not grid or roles.value is not None):
        return False
    if grid and (roles.tag is not None or (counts_time(grid) and samples > _MANY_SAMPLES)):
        return True
    ids = roles.ids if roles.ids is not None else [at for at in roles.free if names.is_id(table.header[at])]
    repeats = bool(ids) and table.frame[ids].duplicated().any()
    if roles.time and repeats:
        return False
    if roles.time:
        doubt = "each row may be a series, or one moment of a recording"
    elif repeats and samples <= _MANY_SAMPLES and any(names.names_one_series(table.header[at]) for at in ids):
        doubt = "ids repeat, but no column is named time"
    elif grid:
        return True
    elif roles.ids or table.options.time is not None:
        return False
    else:
        doubt = "its columns are not numbered samples, and none is named time"
    raise DataError(f"{doubt}; say which layout it has with layout=: wide, long or recording")


def _found(roles: Roles, signals: list[int], channels: Sequence[str]) -> dict[str, Any]:
    """Inferred ids are not remembered, since another file may have more."""
    header = roles.table.header
    time, used = [header[at] for at in roles.time or ()], [header[at] for at in signals]
    found = {
        "channels": list(channels),
        "time": time,
        "columns": [*used, *time, *(roles.table.options.ids or ())],
    }
    return found if used == list(channels) else found | {"tag": used[0], "value": used[1]}
