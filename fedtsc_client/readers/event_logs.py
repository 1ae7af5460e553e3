"""Event logs: tables with one event a row, and optionally a time and a sequence's id."""

from pathlib import Path

import numpy as np

from fedtsc_client.data.events import Events
from fedtsc_client.errors import DataError
from fedtsc_client.readers.contents import distinct_names
from fedtsc_client.readers.layouts import named, sequences
from fedtsc_client.readers.tables import key_of, read_table

# Earlier groups take precedence.
_EVENTS = [
    {"event", "events", "eventtype", "eventname"},
    {"alarm", "alarms", "activity"},
    {"tag", "code"},
    {"state"},
]


def read_log(path: Path, column: str | None) -> Events:
    wanted = [{key_of(column)}] if column else _EVENTS
    table = read_table(path, set().union(*wanted))
    keys = [key_of(name) for name in table.header or ()]
    if (place := named(keys, wanted)) is None:
        raise DataError(f"name the column with the events, of {table.header}")
    if not len(table.frame):
        raise DataError("it has no events")
    codes, names = distinct_names(table.frame[place], "event")
    events = np.array(names, object)[codes]
    groups = sequences(table, [key if at != place else "" for at, key in enumerate(keys)])
    if len(groups) == len(events) > 1:
        raise DataError("every row has an id of its own, so no event follows another; rename that column")
    return Events([events[rows] for rows in groups])
