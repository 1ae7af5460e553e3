"""Shares with 95% confidence intervals that count groups, and that stay wide at 0, at 1 and on few series.

The series of a group are taken to be right or wrong together. That is the worst case, and a few groups
cannot show that it is otherwise. A bootstrap would give no width where every series is right.
"""

from typing import NamedTuple

import numpy as np
from scipy.stats import beta

_TAIL = 0.025


class Estimate(NamedTuple):
    """A value and its 95% confidence interval. All three are NaN if no series defines it."""

    value: float
    low: float
    high: float


UNDEFINED = Estimate(np.nan, np.nan, np.nan)


def effective_groups(groups: np.ndarray) -> float:
    """Kish's effective size: the number of groups if they are equally large, and otherwise fewer."""
    sizes = np.bincount(groups).astype(float)
    return float(sizes.sum() ** 2 / (sizes @ sizes)) if len(groups) else 0.0


def share(value: float, trials: float) -> Estimate:
    """Clopper and Pearson's interval, for any positive number of trials."""
    if not trials:
        return UNDEFINED
    hits, misses = value * trials, (1 - value) * trials
    low = beta.ppf(_TAIL, hits, misses + 1) if hits > 0 else 0
    high = beta.ppf(1 - _TAIL, hits + 1, misses) if misses > 0 else 1
    return Estimate(float(value), float(low), float(high))


def mean_over_classes(hits: np.ndarray, classes: np.ndarray, groups: np.ndarray) -> Estimate:
    """The mean of each class's share of hits. Its margins are the classes' own, added as deviations are."""
    members = [classes == one for one in np.unique(classes)]
    values, lows, highs = np.transpose(
        [share(hits[rows].mean(), effective_groups(groups[rows])) for rows in members]
    )
    # Two classes may err together as far as they have the same groups.
    sizes = np.array([np.bincount(groups[rows], minlength=groups.max() + 1) for rows in members], float)
    directions = sizes / np.linalg.norm(sizes, axis=1, keepdims=True)
    below, above = (
        float(np.linalg.norm(gaps @ directions)) / len(members) for gaps in (values - lows, highs - values)
    )
    # Those margins fall short where small classes each have an error. As one weighted share they do not.
    weights = (sizes / sizes.sum(axis=1, keepdims=True)).mean(axis=0)
    mean, low, high = share(values.mean(), 1 / (weights @ weights))
    return Estimate(mean, max(min(low, mean - below), 0.0), min(max(high, mean + above), 1.0))


def difference(wins: Estimate, losses: Estimate) -> Estimate:
    """Of two shares of the same series that exclude each other, so that one rises as the other falls."""
    rest = (1 - wins.value) * (1 - losses.value)
    opposition = min(np.sqrt(wins.value * losses.value / rest), 1) if rest > 0 else 1

    def margin(first: float, second: float) -> float:
        return float(np.sqrt(first**2 + second**2 + 2 * opposition * first * second))

    value = wins.value - losses.value
    below = margin(wins.value - wins.low, losses.high - losses.value)
    above = margin(wins.high - wins.value, losses.value - losses.low)
    return Estimate(value, max(value - below, -1.0), min(value + above, 1.0))
