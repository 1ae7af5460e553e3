"""How much the anomaly detector makes of each channel's level, which is its mean over a series."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fedtsc_client.models.encoding import Part


@dataclass(frozen=True, eq=False)
class Levels(Part):
    """Takes scaled series, in which a channel's usual level is zero."""

    kind = "levels"

    # The share of each channel's level that the network sees.
    kept: np.ndarray
    # Of each channel's squared level in the score.
    weights: np.ndarray

    @classmethod
    def untouched(cls, channels: int) -> Self:
        """Leaves the score to the network alone."""
        return cls(np.ones(channels), np.zeros(channels))

    def steadied(self, series: np.ndarray) -> np.ndarray:
        return series - (1 - self.kept[:, None]) * series.mean(axis=2, keepdims=True)

    def scores(self, series: np.ndarray) -> np.ndarray:
        """By series and channel. A network rebuilds a shifted level too well to notice it.

        This is the statistic of Shewhart's chart of means (1931).
        """
        return self.weights * series.mean(axis=2) ** 2 / series.shape[1]
