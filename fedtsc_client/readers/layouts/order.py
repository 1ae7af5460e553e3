"""Puts a table's rows in order within each series, without ever weaving two series together."""

from typing import NamedTuple, NoReturn

import numpy as np
import pandas as pd

from fedtsc_client.errors import DataError
from fedtsc_client.readers.layouts.roles import Roles

# Rows are shuffled, and not a few runs put end to end, if time goes back in this share of the steps.
_SHUFFLED = 0.25


class Order(NamedTuple):
    # The table's rows, series by series, and where each series begins and the last one ends.
    rows: np.ndarray
    bounds: np.ndarray


def in_order(roles: Roles, codes: np.ndarray, forwards_only: bool = False) -> Order:
    """`codes` numbers each row's series. A series whose time starts again with a new label is two."""
    times, rows = roles.clock.times, np.argsort(codes, kind="stable")
    begins = np.diff(codes[rows], prepend=-1) != 0
    steps = np.where(begins, 0, np.diff(times[rows], prepend=0))
    if not (steps < 0).any():
        return Order(rows, _bounds(begins))
    if forwards_only:
        _refuse_fall(roles, rows, np.argmax(steps < 0), codes)

    series = begins.cumsum() - 1
    rises, falls = (np.bincount(series, sign * steps > 0)[series] > 0 for sign in (1, -1))
    mixed = rises & falls
    if mixed.any() and roles.label is not None and not roles.table.options.sort:
        relabelled = np.diff(pd.factorize(roles.table.frame[roles.label])[0][rows], prepend=-1) != 0
        if relabelled[steps < 0].all() and np.mean(steps < 0) < _SHUFFLED:
            return Order(rows, _bounds(begins | (steps < 0)))
    # Newest first, rows of one stamp are backwards too.
    places = np.where(falls & ~rises, -1, 1) * np.arange(len(rows))
    ordered = rows[np.lexsort((places, times[rows], series))]
    if mixed.any() and not roles.table.options.sort:
        even = np.diff(times[ordered], prepend=0)[~begins]
        is_grid = even.min() > 0 and np.allclose(even, even[0], rtol=1e-3, atol=0)
        if not (is_grid and np.mean(steps[mixed & ~begins] < 0) >= _SHUFFLED):
            usual = 1 if np.sum(steps[mixed] > 0) >= np.sum(steps[mixed] < 0) else -1
            _refuse_fall(roles, rows, np.argmax(mixed & (usual * steps < 0)), codes)
    if mixed.any():
        check_repeats(roles, codes, Order(ordered, _bounds(begins)), allowed=False)
    roles.table.notes.append(f"Its rows were put in order of {roles.name(roles.time or [])}")
    return Order(ordered, _bounds(begins))


def check_repeats(roles: Roles, codes: np.ndarray, order: Order, allowed: bool) -> None:
    """If `allowed`, stamps may be coarser than the samples, unless another column tells their rows apart."""
    repeats = np.setdiff1d(np.flatnonzero(np.diff(roles.clock.times[order.rows]) == 0) + 1, order.bounds)
    if not len(repeats):
        return
    advice = _advice(roles, codes)
    if advice or not allowed:
        line = roles.table.frame.index[order.rows[repeats[0]]]
        advice = (
            advice
            or "Name the columns that part its series with ids=, or pass time='none' for the file's order"
        )
        raise DataError(f"line {line} repeats an id and a time in {roles.name(roles.time or [])}. {advice}")
    roles.table.notes.append(f"Rows that repeat a stamp, which keep the file's order: {len(repeats):,}")


def _bounds(begins: np.ndarray) -> np.ndarray:
    return np.append(np.flatnonzero(begins), len(begins))


def _refuse_fall(roles: Roles, rows: np.ndarray, place: np.integer, codes: np.ndarray) -> NoReturn:
    before, after = roles.clock.stamps(rows[[place - 1, place]])
    advice = _advice(roles, codes) or (
        "Name the columns that tell its series apart with ids=, keep the file's order with "
        "time='none' if a clock "
        "wraps or changes, or pass sort if the rows are shuffled"
    )
    line = roles.table.frame.index[rows[place]]
    raise DataError(
        f"line {line}: time turns from {before} to {after} in {roles.name(roles.time or [])}. {advice}"
    )


def _advice(roles: Roles, codes: np.ndarray) -> str:
    """Names a column of few values with which no id and time repeats, if there is one."""
    moments = pd.DataFrame({"id": codes, "time": roles.clock.times})
    most_at_once = moments.value_counts().max()
    for column in roles.free:
        values, distinct = pd.factorize(roles.table.frame[column])
        is_code = roles.table.frame[column].dtype.kind != "f" or not (distinct % 1).any()
        few = 1 < len(distinct) <= min(2 * most_at_once, len(values) // 2)
        if most_at_once > 1 and is_code and few and not moments.assign(other=values).duplicated().any():
            name = roles.table.name(column)
            return (
                f"The column {name} tells such rows apart: pass it as ids= if it names series, or "
                "as tag= if it names channels"
            )
    return ""
