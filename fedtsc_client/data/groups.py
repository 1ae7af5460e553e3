"""Groups of series that are not independent: one patient's, one run's, or the windows of one event."""

from typing import Any

import numpy as np

from fedtsc_client.data.labels import as_label_array, is_missing
from fedtsc_client.errors import DataError


def encode_groups(groups: Any, series: int, owner: str) -> np.ndarray | None:
    """Codes from 0 in order of first appearance, so that no name is kept. None stays None."""
    if groups is None:
        return None
    is_list = not isinstance(groups, str | bytes) and (np.iterable(groups) or hasattr(groups, "__array__"))
    given = as_label_array(groups) if is_list else np.empty(())
    if given.shape != (series,):
        raise DataError(f"{owner}: {series} series need one group each, not an array of {given.shape}")
    codes: dict[Any, int] = {}
    for row, name in enumerate(given):
        if is_missing(name):
            raise DataError(f"{owner}: series {row} has no group")
        try:
            codes.setdefault(name, len(codes))
        except TypeError:
            raise DataError(f"{owner}: the group of series {row} must be a name or a number") from None
    return np.array([codes[name] for name in given], np.int32)


def dealt_by_group(rows: np.ndarray, groups: np.ndarray | None, hands: int) -> np.ndarray:
    """The hand that each of `rows` goes to, when whole groups are dealt in turn as they first appear."""
    turns = None if groups is None else encode_groups(groups[rows], len(rows), "the data set")
    return (np.arange(len(rows)) if turns is None else turns) % hands
