"""Which of the remaining columns are signals. Every other is named as left out, or the caller is asked."""

import numpy as np
import pandas as pd

from fedtsc_client.errors import DataError
from fedtsc_client.readers import column_names as names
from fedtsc_client.readers.column_names import natural
from fedtsc_client.readers.layouts.order import Order
from fedtsc_client.readers.layouts.roles import Roles
from fedtsc_client.readers.options import key_of
from fedtsc_client.readers.tables.table import THOUSANDS_MARKS, Table
from fedtsc_client.readers.times import LOOKS_LIKE_TIME

# With fewer rows in a series or a class, a signal may well stay the same.
_FEWEST_ROWS = 3
_SOME_ROWS = 100
# A label changes in fewer of the rows than this share, and a column that weaves series together in more.
_SELDOM = 0.1
_OFTEN = 0.3
EMPTY = "as empty"
_MARKS = "as marks or parts of a date"
_MOST_WOVEN = 100
_FLAGS = {"true", "false", "on", "off", "yes", "no", "good", "bad", "open", "closed"}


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
    first = np.nan_to_num(values[:_SOME_ROWS], posinf=0, neginf=0)
    are_whole = (first % 1 == 0).all(axis=0)
    for place in np.flatnonzero(are_whole | (first[: min(lengths[0], 2)] == first[0]).all(axis=0)):
        codes, distinct = pd.factorize(values[:, place], use_na_sentinel=False)
        if not 1 < len(distinct) <= len(codes) / _FEWEST_ROWS:
            continue
        if np.array_equal(codes, np.repeat(codes[bounds[:-1]], lengths)):
            doubt = "never changes within a series"
        elif labels is not None and np.array_equal(codes, pd.factorize(labels)[0]):
            doubt = "only repeats the label"
        elif (
            len(lengths) == 1
            and are_whole[place]
            and _parts_series(codes, np.delete(values, place, 1), labels)
        ):
            doubt = "seems to number several series"
        else:
            continue
        raise DataError(
            f"the column {roles.table.name(columns[place])} {doubt}, so it may be no signal. Pass it "
            "as ids= if it "
            "names series, leave it out with ignore=, or list the channels with channels="
        )


def _parts_series(codes: np.ndarray, others: np.ndarray, labels: np.ndarray | None) -> bool:
    """Whether its values take turns, end where labels do, or part another column into far smoother ones."""
    changes = np.flatnonzero(np.diff(codes))
    if len(changes) == codes.max():
        return labels is not None and bool((labels[changes] != labels[changes + 1]).all())
    if len(changes) <= _OFTEN * len(codes) or codes.max() >= _MOST_WOVEN:
        return False
    parted = others[np.argsort(codes, kind="stable")]
    woven, apart = (pd.DataFrame(rows).diff().abs().median() for rows in (others, parted))
    return np.array_equal(codes, np.arange(len(codes)) % (codes.max() + 1)) or bool((4 * apart < woven).any())


def _is_mark(name: str) -> bool:
    return key_of(name) in names.NOT_SIGNALS | names.PLAIN_LABELS


def _why_no_signal(roles: Roles, column: int, order: Order) -> str:
    table = roles.table
    name, cells = table.header[column], table.frame[column]
    if table.is_empty(column):
        return EMPTY
    if _is_mark(name) and (table.is_text(column) or not (table.numbers([column]) % 1 > 0).any()):
        return _MARKS
    if cells.dtype.kind in "Mm":
        return "as other times"
    if table.is_text(column) and not _looks_like_numbers(table, column):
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
    if (names.may_be_id(name) and not (numbers % 1 > 0).any() and len(set(numbers)) == len(numbers)) or (
        names.is_counter(name) and counts
    ):
        return "as numbers of rows"
    if names.may_be_time(name) and not names.is_counter(name) and (steps > 0).all():
        return "as other times"
    if key_of(name) in names.OTHER_LABELS and np.count_nonzero(steps) <= max(1, _SELDOM * len(steps)):
        return _MARKS
    return ""


def _looks_like_numbers(table: Table, column: int) -> bool:
    """Numbers with a unit or a separator are a channel, or one gone wrong, and not a note."""
    text = table.distinct_text(column)
    if names.may_be_id(table.header[column]) or text.str.contains(LOOKS_LIKE_TIME).all():
        return False
    return bool(text.str.fullmatch(rf"\W{{0,2}}\d[\d.,{THOUSANDS_MARKS}]*\D{{0,8}}").mean() > 0.5)


def _check_text(roles: Roles, column: int, order: Order) -> None:
    table = roles.table
    text = table.distinct_text(column)
    codes = pd.factorize(table.frame[column])[0][order.rows]
    if codes.min() < 0 or len(codes) < _FEWEST_ROWS * len(text) or _FLAGS.issuperset(text.str.lower()):
        return
    changes = np.setdiff1d(np.flatnonzero(np.diff(codes)) + 1, order.bounds)
    if roles.label is not None:
        labels = pd.factorize(table.frame[roles.label])[0][order.rows]
        unexplained = changes[labels[changes] == labels[changes - 1]]
    else:
        unexplained = changes
    in_blocks = len(unexplained) and len(changes) == len(text) - 1
    if len(order.bounds) == 2 and (in_blocks or len(changes) > _OFTEN * len(codes)):
        raise DataError(
            f"the column {table.name(column)} changes between a few names, so its rows may be of "
            "several series. Pass it as ids= if it names series, "
            "as tag= if it names channels, or as ignore="
        )
