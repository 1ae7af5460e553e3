"""What prediction and explanations ask of a family of features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from fedtsc_client.models.encoding import Part

_VALUES_AT_ONCE = 1 << 16


class Mark(NamedTuple):
    """Some samples of one channel."""

    channel: int
    samples: np.ndarray


@dataclass(frozen=True, eq=False)
class Features(Part):
    # Each channel's median and interquartile range, at the site that the model is for.
    centres: np.ndarray
    spreads: np.ndarray

    # The name of its record.
    family: ClassVar[str]
    # Whether only the first samples of a series longer than the trained ones can be used.
    has_fixed_length: ClassVar[bool] = False

    def __len__(self) -> int:
        raise NotImplementedError

    def __bool__(self) -> bool:
        return True

    def transform(self, series: np.ndarray) -> np.ndarray:
        """From (series, channels, time), with no gaps, to (series, features)."""
        raise NotImplementedError

    def names(self, channels: Sequence[str]) -> list[str]:
        """What each feature is, in words."""
        raise NotImplementedError

    def readings(self, series: np.ndarray) -> np.ndarray:
        """The features of a batch of one series, unscaled and unclipped."""
        raise NotImplementedError

    def natural(self, feature: int, value: float) -> float:
        """A feature's value on the scale of its readings."""
        raise NotImplementedError

    def condition(self, feature: int, threshold: float, reached: bool) -> str:
        """In words, on the scale of the readings: the feature is at least the threshold, or under it."""
        return f"{'≥' if reached else '<'} {self.natural(feature, threshold):.8g}"

    def directions(self) -> np.ndarray:
        """1 for each feature that rises with its reading, near P0's usual one, and −1 for each that falls."""
        return np.ones(len(self))

    def locate(self, series: np.ndarray, feature: int, value: float) -> list[Mark]:
        """Where a feature of this value lies on one series, if anywhere."""
        raise NotImplementedError

    def home(self, feature: int) -> tuple[int, slice]:
        """The channel and samples that a feature belongs to, whatever the series."""
        raise NotImplementedError

    def outline(self, feature: int) -> np.ndarray:
        """The shape that a feature looks for. Empty if it has none."""
        return np.empty(0)

    def outline_scale(self, feature: int) -> tuple[int, bool]:
        """The samples from one value of the outline to the next, and whether it is in its channel's units."""
        return 1, False

    def when(self, feature: int, length: int, rate: float) -> str:
        """Where in time or frequency a feature looks, for series of this length and sampling rate."""
        return "anywhere"

    def export(self, feature: int) -> dict[str, Any]:
        """All that is needed to compute a feature without FedTSC. Empty if its name says it all."""
        return {}


def in_blocks(function: Callable[[np.ndarray], np.ndarray], series: np.ndarray) -> np.ndarray:
    """Apply a function of series to a few at a time, which bounds its memory."""
    return np.vstack([function(block) for block in blocks_of(series)])


def blocks_of(series: np.ndarray) -> list[np.ndarray]:
    step = max(1, _VALUES_AT_ONCE // series[0].size)
    return [series[start : start + step] for start in range(0, len(series), step)]
