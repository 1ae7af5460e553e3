"""Event logs: tables with one event a row, and optionally a time and a sequence's id."""

from itertools import pairwise

import numpy as np

from fedtsc_client.data.events import Events
from fedtsc_client.errors import DataError
from fedtsc_client.readers.column_names import names_one_series
from fedtsc_client.readers.labels import distinct_names
from fedtsc_client.readers.layouts.order import in_order
from fedtsc_client.readers.layouts.roles import Roles
from fedtsc_client.readers.options import Options, key_of
from fedtsc_client.readers.tables import read_table
from fedtsc_client.readers.tables.table import Table

# Earlier groups take precedence. "concept:name" is the XES standard's.
_EVENTS = [
    {"event", "events", "eventtype", "eventname", "conceptname"},
    {"alarm", "alarms", "activity"},
    {"tag", "code"},
    {"state"},
]


def read_log(content: bytes, suffix: str, options: Options) -> Events:
    if options.groups:
        raise DataError("an event log takes no groups")
    wanted = [{key_of(options.label)}] if options.label else _EVENTS
    table = read_table(content, suffix, options, set().union(*wanted))
    column = _events_column(table, wanted)
    codes, names = distinct_names(table.frame[column], "event")

    roles = Roles(table, events=column)
    # A log's users or machines are what its events are about, and do not part its sequences.
    ids = (
        roles.ids
        if roles.ids is not None
        else [at for at in roles.free if names_one_series(table.header[at])]
    )
    sequences = roles.id_codes(ids)[0]
    if len(codes) > 1 and sequences.max() == len(codes) - 1:
        raise DataError("every row has an id of its own, so no event follows another; pass ids='none'")
    if _are_dated(roles):
        # Events often reach a log late, and a dated one has only one place.
        rows = np.lexsort((_file_order(roles.clock.times), roles.clock.times, sequences))
        bounds = np.append(np.flatnonzero(np.diff(sequences[rows], prepend=-1)), len(rows))
    else:
        roles.label = None
        rows, bounds = in_order(roles, sequences)
    return Events([names[codes[rows[start:stop]]] for start, stop in pairwise(bounds)])


def _events_column(table: Table, wanted: list[set[str]]) -> int:
    for keys in wanted:
        if len(found := [at for at, name in enumerate(table.header) if key_of(name) in keys]) > 1:
            raise DataError(
                f"the columns {[table.header[at] for at in found]} may mean the same; name one with label="
            )
        if found:
            return found[0]
    raise DataError(f"name the column with the events, of {table.header}")


def _are_dated(roles: Roles) -> bool:
    """Unlike a time of day, which starts again at midnight."""
    return bool(roles.time) and ":" not in roles.clock.stamps(np.array([0]))[0][:3]


def _file_order(times: np.ndarray) -> np.ndarray:
    """For events at one time. In a log that has the newest first, they are backwards too."""
    steps = np.diff(times)
    return np.arange(len(times)) * (-1 if (steps < 0).any() and not (steps > 0).any() else 1)
