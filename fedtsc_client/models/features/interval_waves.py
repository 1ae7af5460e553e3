"""Interval features that need no centre.

Each feature's pooled median would show who was in the data. A triangle wave of a statistic, with a public
random phase, varies with it wherever its values lie, as random Fourier features do (Rahimi and Recht, 2007).
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fedtsc_client.models.features.intervals import IntervalStatistics


@dataclass(frozen=True, eq=False)
class IntervalWaves(IntervalStatistics):
    """A feature is `limit` where statistic / period + phase is whole, and −`limit` halfway between."""

    kind = "interval waves"

    periods: np.ndarray
    phases: np.ndarray
    # Of this party's own series, and never sent.
    medians: np.ndarray
    limit: np.ndarray
    # A statistic is held to so many periods from its median, under a quarter. Infinite if it is not held.
    reach: np.ndarray

    def take(self, kept: np.ndarray) -> Self:
        taken = {name: getattr(self, name)[kept] for name in ("specs", "periods", "phases", "medians")}
        return replace(self, **taken)

    def shrunk(self, limit: int) -> Self:
        return replace(self, limit=np.array(limit))

    def quantise(self, statistics: np.ndarray) -> np.ndarray:
        reach = self.reach * self.periods
        turns = statistics.clip(self.medians - reach, self.medians + reach) / self.periods + self.phases
        return np.rint(self.limit * (1 - 4 * np.abs(turns - np.rint(turns))))

    def directions(self) -> np.ndarray:
        turns = self.medians / self.periods + self.phases
        return np.where(turns < np.rint(turns), 1, -1)

    def condition(self, feature: int, threshold: float, reached: bool) -> str:
        period, phase = self.periods[feature], self.phases[feature]
        crest = (np.rint(self.medians[feature] / period + phase) - phase) * period
        half = period * (1 - threshold / self.limit) / 4
        if np.isinf(self.reach):
            low, high, later = (self.in_units(feature, crest + step) for step in (-half, half, period - half))
            side = "within" if reached else "outside"
            return f"{side} {low:.8g} to {high:.8g}, repeated every {later - low:.8g}"

        # The held statistic crosses the threshold at most twice.
        least, most = self.medians[feature] + period * self.reach * np.array([-1, 1])
        crossings = np.sort(np.add.outer(crest + period * np.array([-1, 0, 1]), [-half, half]), axis=None)
        ends = [f"{self.in_units(feature, at):.8g}" for at in crossings if least < at < most]
        holds_below = bool(np.count_nonzero(crossings <= least) % 2) == reached
        if len(ends) == 2:
            return f"{'outside' if holds_below else 'within'} {ends[0]} to {ends[1]}"
        if ends:
            return f"{'<' if holds_below else '≥'} {ends[0]}"
        return "≥ -inf" if holds_below else "< -inf"
