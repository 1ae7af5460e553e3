"""When a channel of a series is flat, although rounding has left its last bit uneven."""

import numpy as np

# Values are one value if they span at most this many machine epsilons of their size.
JITTER = 2
_DOUBLE, _SINGLE = np.finfo(np.float64), np.finfo(np.float32)


def is_flat(lows: np.ndarray, highs: np.ndarray, scales: np.ndarray | float = 0) -> np.ndarray:
    """Given each one's extremes. Near zero only `scales`, the channels' usual spreads, can show jitter."""
    spans, sizes = highs - lows, np.maximum(highs, -lows)
    flat = spans <= JITTER * _DOUBLE.eps * np.maximum(sizes, scales) + _DOUBLE.tiny
    narrow = spans <= JITTER * float(_SINGLE.eps) * sizes
    if narrow.any():
        # Readings once stored as float32 have its coarser last bit. A step of a large counter is no jitter.
        with np.errstate(over="ignore"):
            were_single = (lows.astype(np.float32) == lows) & (highs.astype(np.float32) == highs)
        flat |= narrow & were_single & (spans < 1)
    return flat


def steadied(series: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """Series with no gaps, in which each flat channel is exactly its middle value."""
    flat = is_flat(series.min(axis=2), series.max(axis=2), spreads)
    if flat.any():
        series = series.copy()
        series[flat] = np.sort(series[flat])[:, series.shape[2] // 2, None]
    return series
