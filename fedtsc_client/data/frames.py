"""Series in pandas frames of time × channels. Only the frames' own methods are used, never the package."""

from typing import Any

import numpy as np

from fedtsc_client.data.named import with_names
from fedtsc_client.data.rates import TOLERANCE
from fedtsc_client.errors import DataError


def has_named_columns(X: Any) -> bool:
    return hasattr(X, "iloc") and X.ndim == 2 and all(isinstance(name, str) for name in X.columns)


def is_panel(X: Any) -> bool:
    """Whether it is one frame of many series, whose index has their ids and then the time."""
    return has_named_columns(X) and X.index.nlevels > 1


def series_of_frame(frame: Any, owner: str) -> np.ndarray:
    """As (channels, time), with the columns' names and any rate that the index shows."""
    return _series(_values(frame, owner), frame.index.get_level_values(-1), frame.columns, owner)


def series_of_panel(panel: Any, owner: str) -> list[np.ndarray]:
    """In the order in which their ids first appear."""
    codes, ids = panel.index.droplevel(-1).factorize()
    if (codes < 0).any():
        raise DataError(f"{owner}: row {codes.argmin()} of the frame has no series' id in its index")
    values, times = _values(panel, owner), panel.index.get_level_values(-1)
    rows = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes)))[:-1]
    return [
        _series(values[own], times[own], panel.columns, f"{owner}, series {name}")
        for name, own in zip(ids, rows, strict=True)
    ]


def _values(frame: Any, owner: str) -> np.ndarray:
    if not frame.size:
        raise DataError(f"{owner}: the frame is empty")
    if frame.columns.has_duplicates:
        raise DataError(f"{owner}: two columns are named {frame.columns[frame.columns.duplicated()][0]!r}")
    for name, dtype in frame.dtypes.items():
        if dtype.kind not in "fiub":
            raise DataError(
                f"{owner}: the column {name!r} holds {dtype}, not numbers. Every column is a channel, so "
                "drop it or move it to the index"
            )
    return frame.to_numpy(np.float64, na_value=np.nan)


def _series(values: np.ndarray, times: Any, names: Any, owner: str) -> np.ndarray:
    if times.dtype.kind in "fiumM" and not (times.is_monotonic_increasing and times.is_unique):
        raise DataError(f"{owner}: the times in the index must rise; see sort_index and reset_index")
    return with_names(values.T[None], list(names), _rate_of(times))[0]


def _rate_of(times: Any) -> float | None:
    """Known only from evenly spaced dates or durations: plain numbers have no unit."""
    if times.dtype.kind not in "mM" or len(times) < 2:
        return None
    steps = (times[1:] - times[:-1]).total_seconds().to_numpy()
    mean = steps.mean()
    return float(1 / mean) if mean > 0 and np.abs(steps - mean).max() <= TOLERANCE * mean else None
