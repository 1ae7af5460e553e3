"""Which of the remaining columns are signals. Every other is named as left out, or the caller is asked."""

import numpy as np
import pandas as pd

from fedtsc_client.errors import DataError
from fedtsc_client.readers import column_names as names
from fedtsc_client.readers.column_names import natural
from fedtsc_client.readers.layouts.order import Order
from fedtsc_client.readers.layouts.roles import Roles
from fedtsc_client.readers.options import key_of
from fedtsc_client.readers.times import LOOKS_LIKE_TIME

# With fewer rows in a series or a class, a signal may well stay the same.
_FEWEST_ROWS = 3
_SOME_ROWS = 100
# A label changes in fewer of the rows than this share, and a column that weaves series together in more.
_SELDOM = 0.1
_OFTEN = 0.3
_MARKS = "as marks or parts of a date"
_ADVICE = "leave it out with ignore=, or list the channels with channels="


def signal_columns(roles: Roles, order: Order) -> list[int]:
    """The stated ones in their order, or the rest in order of their names."""
    table, options = roles.table, roles.table.options
    if options.channels:
        columns = [table.column(name) for name in options.channels]
        marks = [at for at in roles.free if _is_mark(table.header[at])]
        table.note_left_out(marks, _MARKS)
        table.note_left_out([at for at in roles.free if at not in marks], "as not among the channels")
        return columns
    reasons: dict[str, list[int]] = {}
    for column in roles.free:
        reasons.setdefault(_why_no_signal(roles, column, order), []).append(column)
    columns = reasons.pop("", [])
    for why, others in reasons.items():
        table.note_left_out(others, why)
    if not columns:
        raise DataError("no column of plain numbers is left to be a channel")
    return sorted(columns, key=lambda column: natural(key_of(table.header[column])))


def check_signals(
    roles: Roles, columns: list[int], values: np.ndarray, bounds: np.ndarray, labels: np.ndarray | None
) -> None:
    """Refuses a column that describes whole series, repeats the label or may be an id."""
    lengths = np.diff(bounds)
    # A signal nearly always shows itself in its first rows.
    are_whole = (values[:_SOME_ROWS] % 1 == 0).all(axis=0)
    for place in np.flatnonzero(are_whole | (values[: min(lengths[0], 2)] == values[0]).all(axis=0)):
        cells, name = values[:, place], roles.table.name(columns[place])
        codes, distinct = pd.factorize(cells)
        if not 1 < len(distinct) <= len(cells) / _FEWEST_ROWS or codes.min() < 0:
            continue
        if (cells == np.repeat(cells[bounds[:-1]], lengths)).all():
            raise DataError(
                f"the column {name} never changes within a series, so it may be no signal; {_ADVICE}"
            )
        if labels is not None and np.array_equal(codes, pd.factorize(labels)[0]):
            raise DataError(f"the column {name} only repeats the label, so it may be no signal; {_ADVICE}")
        takes_turns = np.array_equal(codes, np.arange(len(codes)) % len(distinct))
        if len(lengths) == 1 and are_whole[place] and (takes_turns or (np.diff(codes) >= 0).all()):
            raise DataError(
                f"the column {name} may number several series. If so pass it as ids=; if not, {_ADVICE}"
            )


def _is_mark(name: str) -> bool:
    return key_of(name) in names.NOT_SIGNALS | names.PLAIN_LABELS


def _why_no_signal(roles: Roles, column: int, order: Order) -> str:
    table = roles.table
    name, cells = table.header[column], table.frame[column]
    if table.is_empty(column):
        return "as empty"
    if _is_mark(name):
        return _MARKS
    if cells.dtype.kind in "Mm":
        return "as other times"
    if table.is_text(column):
        _check_text(roles, column, order)
        return "as text"
    if not (
        key_of(name) in names.OTHER_LABELS
        or names.is_counter(name)
        or names.may_be_time(name)
        or names.may_be_id(name)
    ):
        return ""

    numbers = table.numbers([column])[:, 0]
    steps = np.delete(np.diff(numbers[order.rows]), order.bounds[1:-1] - 1)
    # Through each series, or down the file.
    counts = any(len(own) and np.mean(np.abs(own) == 1) > 1 - _SELDOM for own in (steps, np.diff(numbers)))
    if names.is_id(name) or (names.is_counter(name) and counts):
        return "as numbers of rows"
    if names.may_be_time(name) and not names.is_counter(name) and (steps > 0).all():
        return "as other times"
    if key_of(name) in names.OTHER_LABELS and np.count_nonzero(steps) <= max(1, _SELDOM * len(steps)):
        return _MARKS
    return ""


def _check_text(roles: Roles, column: int, order: Order) -> None:
    table = roles.table
    text = table.distinct_text(column)
    # Numbers with a unit or a separator are a channel gone wrong, not a note.
    like_numbers = text.str.fullmatch(r"\W{0,2}\d[\d.,' ]*\D{0,8}").mean() > 0.5
    is_date = text.str.contains(LOOKS_LIKE_TIME).all()
    if like_numbers and not (is_date or names.may_be_id(table.header[column])):
        table.numbers([column])
    codes = pd.factorize(table.frame[column])[0][order.rows]
    if codes.min() < 0 or len(codes) < _FEWEST_ROWS * len(text):
        return
    changes = np.setdiff1d(np.flatnonzero(np.diff(codes)) + 1, order.bounds)
    if roles.label is not None:
        labels = pd.factorize(table.frame[roles.label])[0][order.rows]
        unexplained = changes[labels[changes] == labels[changes - 1]]
    else:
        unexplained = changes
    in_blocks = len(order.bounds) == 2 and len(unexplained) and len(changes) == len(text) - 1
    if in_blocks or len(changes) > _OFTEN * len(codes):
        raise DataError(
            f"the column {table.name(column)} changes between a few names, so its rows may be of "
            "several series. "
            "Pass it as ids= if it names series, as tag= if it names channels, or as ignore="
        )
