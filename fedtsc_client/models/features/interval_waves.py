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
    # Of this party's own series. They only choose the part of a wave that an explanation speaks of.
    medians: np.ndarray
    limit: np.ndarray

    def take(self, kept: np.ndarray) -> Self:
        taken = {name: getattr(self, name)[kept] for name in ("specs", "periods", "phases", "medians")}
        return replace(self, **taken)

    def shrunk(self, limit: int) -> Self:
        return replace(self, limit=np.array(limit))

    def quantise(self, statistics: np.ndarray) -> np.ndarray:
        turns = statistics / self.periods + self.phases
        return np.rint(self.limit * (1 - 4 * np.abs(turns - np.rint(turns))))

    def directions(self) -> np.ndarray:
        turns = self.medians / self.periods + self.phases
        return np.where(turns < np.rint(turns), 1, -1)

    def condition(self, feature: int, threshold: float, reached: bool) -> str:
        period, phase = self.periods[feature], self.phases[feature]
        crest = (np.rint(self.medians[feature] / period + phase) - phase) * period
        reach = period * (1 - threshold / self.limit) / 4
        low, high, a_period_on = (
            self.in_units(feature, crest + step) for step in (-reach, reach, period - reach)
        )
        side = "within" if reached else "outside"
        return f"{side} {low:.8g} to {high:.8g}, repeated every {a_period_on - low:.8g}"
