"""A table with one moment a row, or one row for each channel and moment, as a recording."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from fedtsc_client.errors import DataError
from fedtsc_client.readers import column_names as names
from fedtsc_client.readers.column_names import natural
from fedtsc_client.readers.labels import distinct_names
from fedtsc_client.readers.layouts.channels import check_signals, signal_columns
from fedtsc_client.readers.layouts.order import Order, check_repeats, in_order
from fedtsc_client.readers.layouts.roles import Roles
from fedtsc_client.readers.options import key_of
from fedtsc_client.readers.recording import Recording

# Tags share their stamps if one of them is present at this share of all the moments.
_COMMON_STAMPS = 0.9


class Arranged(NamedTuple):
    recording: Recording
    layout: str
    # The columns that hold the values.
    signals: list[int]
    # For each of the table's rows, the recording's.
    rows: np.ndarray


def arrange(roles: Roles, layout: str | None, forwards_only: bool = False) -> Arranged:
    """`layout` is "long", "recording", or None to go by the ids and labels."""
    table, clock, pair = roles.table, roles.clock, roles.tag_and_value
    roles.free = [at for at in roles.free if at not in (pair or ())]
    id_columns = roles.id_columns
    if (
        roles.groups is not None
        and roles.groups not in id_columns
        and (layout == "recording" or not id_columns)
    ):
        id_columns = [*id_columns, roles.groups]
    codes, ids = roles.id_codes(id_columns)
    labels, groups = roles.labels(), roles.group_names()
    if pair:
        order, moments, values, channels = _pivot(roles, codes, *pair, forwards_only)
    else:
        order = in_order(roles, codes, forwards_only)
        moments = np.empty(len(codes), int)
        moments[order.rows] = np.arange(len(codes))
    rows, bounds = order
    if pair and labels is not None and len(clash := table.frame.index[labels != labels[rows][moments]]):
        raise DataError(f"line {clash[0]} has another label than the other tags of its moment")
    labels, groups = (None if cells is None else cells[rows] for cells in (labels, groups))
    layout = layout or _layout(roles, id_columns, bounds, labels)

    signals = list(pair or ())
    if not pair:
        check_repeats(roles, codes, order, allowed=layout == "recording")
        signals = signal_columns(roles, order)
        values, channels = table.numbers(signals), [table.header[at] for at in signals]
        values = values if (np.diff(rows) == 1).all() else values[rows]
        if not table.options.channels:
            check_signals(roles, signals, values, bounds, labels)
    lines = table.frame.index.to_numpy()[rows]
    for cells, what in ((labels, "label"), (groups, "group")):
        if layout == "long" and cells is not None and len(changed := _changes_within(cells, bounds)):
            raise DataError(
                f"line {lines[changed[0]]} changes its series' {what}; to cut recordings into windows, "
                "give a window"
            )

    recording = Recording(
        values,
        channels,
        bounds,
        ids[codes[rows[bounds[:-1]]]],
        clock.times[rows],
        clock.in_seconds,
        lambda some: clock.stamps(rows[some]),
        labels,
        groups,
    )
    return Arranged(recording, layout, signals, moments)


def _layout(roles: Roles, id_columns: list[int], bounds: np.ndarray, labels: np.ndarray | None) -> str:
    """A trial is one series. So is each of several patients or machines that keeps one label."""
    if any(names.names_one_series(roles.table.header[at]) for at in id_columns):
        return "long"
    has_one_label_each = labels is not None and not len(_changes_within(labels, bounds))
    return "long" if id_columns and len(bounds) > 2 and has_one_label_each else "recording"


def _changes_within(cells: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    return np.setdiff1d(np.flatnonzero(cells[1:] != cells[:-1]) + 1, bounds)


def _pivot(
    roles: Roles, codes: np.ndarray, tag: int, value: int, forwards_only: bool
) -> tuple[Order, np.ndarray, np.ndarray, list[str]]:
    """A row of the table for each moment, each row's moment, the values of (moment, tag), and the tags."""
    table, options, times = roles.table, roles.table.options, roles.clock.times
    if not roles.time:
        raise DataError("a table of tags and values needs a time; name its column with time=")
    tags, found = distinct_names(table.frame[tag], "tag")
    each_tag = pd.factorize(codes * len(found) + tags)[0]
    check_repeats(roles, each_tag, in_order(roles, each_tag, forwards_only), allowed=False)
    table.note_left_out(roles.free, "beside tags and values")

    rows = np.lexsort((times, codes))
    new_series = np.diff(codes[rows], prepend=-1) != 0
    new_moment = new_series | (np.diff(times[rows], prepend=0) != 0)
    moments = np.empty(len(rows), int)
    moments[rows] = new_moment.cumsum() - 1
    if np.bincount(tags).max() < _COMMON_STAMPS * new_moment.sum() and not (options.rate or forwards_only):
        raise DataError(
            f"the tags in {table.name(tag)} have stamps of their own; pass rate= to put them on one grid"
        )

    keys = list(map(key_of, found))
    channels = list(options.channels or sorted(found, key=lambda name: natural(key_of(name))))
    absent = [name for name in channels if key_of(name) not in keys]
    # A part of a stream may lack a tag.
    if absent and not forwards_only:
        raise DataError(f"no tag is named {absent[0]!r}; it has {list(found[:30])}")
    places = {key_of(name): place for place, name in enumerate(channels)}
    columns = np.array([places.get(key, -1) for key in keys])[tags]
    if unused := [name for name, key in zip(found, keys, strict=True) if key not in places]:
        table.notes.append(f"Left out, as not among the channels: the tags {unused[:10]}")
    values, wanted = np.full((new_moment.sum(), len(channels)), np.nan), columns >= 0
    values[moments[wanted], columns[wanted]] = table.only(wanted).numbers([value])[:, 0]
    bounds = np.append(np.flatnonzero(new_series[new_moment]), len(values))
    return Order(rows[new_moment], bounds), moments, values, channels
