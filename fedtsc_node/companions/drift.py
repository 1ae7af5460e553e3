"""Finds, from one party's own series in their order in time, the channels whose level wanders slowly.

The wander is the sill less the semivariance at one window's distance, as read from a variogram
(Matheron, 1963). The discount that follows from it is ours.
"""

import math

import numpy as np

from fedtsc_client.models.levels import Levels

_DISCOUNT_POWER = 3
_LEVEL_WEIGHT = 4
# However a channel wanders, a level this many deviations out counts as much as its ordinary noise.
_FARTHEST_DRIFT = 50
_PAIRS_COMPARED = 256


def fit_levels(series: np.ndarray) -> Levels:
    """For scaled series. A steady channel keeps its whole level, and one that only wanders almost none."""
    steady = 1 - wandering_shares(series)
    kept = np.maximum(steady**_DISCOUNT_POWER, np.sqrt(steady) / _FARTHEST_DRIFT)
    # Against white noise's, so that a level that varies much from series to series counts for less.
    scatter = np.maximum(series.shape[2] * series.mean(axis=2).var(axis=0), 1)
    return Levels(kept, _LEVEL_WEIGHT * kept**2 / scatter)


def wandering_shares(series: np.ndarray) -> np.ndarray:
    """The share of each channel's variance that lasts from a window to the next that it does not overlap."""
    levels, lag = series.mean(axis=2), rows_to_next_window(series)
    if lag >= len(series):
        return np.zeros(series.shape[1])
    variances = levels.var(axis=0)
    lasting = variances - np.square(levels[lag:] - levels[:-lag]).mean(axis=0) / 2
    # Independent levels show this much by chance: two standard errors of a correlation.
    chance = 2 * variances * math.sqrt(lag / len(series))
    shares = np.divide(lasting, series.var(axis=(0, 2)), out=np.zeros_like(lasting), where=lasting > chance)
    return shares.clip(0, 1)


def rows_to_next_window(series: np.ndarray) -> int:
    """1, unless the series are overlapping windows, whose levels are alike with no drift at all."""
    if len(series) < 2:
        return 1
    rows = np.linspace(0, len(series) - 2, min(len(series) - 1, _PAIRS_COMPARED), dtype=int)
    earlier, later, length = series[rows], series[rows + 1], series.shape[2]
    # Most pairs and not all, since recordings end and gaps are filled window by window.
    starts_match = (earlier[:, :, 1:] == later[:, :, :1]).all(axis=1).mean(axis=0) > 0.5
    for step in np.flatnonzero(starts_match) + 1:
        if (earlier[:, :, step:] == later[:, :, :-step]).all(axis=(1, 2)).mean() > 0.5:
            return math.ceil(length / step)
    return 1
