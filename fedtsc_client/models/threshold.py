"""A decision threshold for one class, chosen on held-out series."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fedtsc_client.checks import real
from fedtsc_client.errors import DataError

# Keeps 1 − 0.9 from counting as less than a tenth.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Threshold:
    """A series gets `label` if that has at least `probability`, and otherwise the likeliest other class.

    `recall` and `false_alarms` are as found on the held-out series: `positives` of that class, and
    `negatives` of the others.
    """

    label: Any
    probability: float
    recall: float
    false_alarms: float
    positives: int
    negatives: int

    @classmethod
    def choose(
        cls,
        label: Any,
        probabilities: np.ndarray,
        is_label: np.ndarray,
        recall: float | None,
        false_alarms: float | None,
    ) -> Self:
        """A new series falls past the k-th most extreme of n with a chance of at most k / (n + 1)."""
        positives, negatives = np.sort(probabilities[is_label]), np.sort(probabilities[~is_label])
        if (recall is None) == (false_alarms is None):
            raise DataError("give either recall or false_alarms")
        if not (len(positives) and len(negatives)):
            raise DataError(f"a threshold needs held-out series both of {label!r} and of other classes")
        if recall is not None:
            target = f"recall={_share('recall', recall)}"
            cut = positives[_rank(1 - recall, len(positives), target, f"of {label!r}") - 1]
            if cut <= negatives[0]:
                raise DataError(f"this model reaches {target} only by calling every series {label!r}")
        else:
            rate = _share("false_alarms", false_alarms)
            target = f"false_alarms={rate}"
            cut = np.nextafter(negatives[-_rank(rate, len(negatives), target, f"that are not {label!r}")], 2)
            if cut > positives[-1]:
                raise DataError(f"this model reaches {target} only by finding no series of {label!r}")
        found = (float(np.mean(side >= cut)) for side in (positives, negatives))
        return cls(label, float(cut), next(found), next(found), len(positives), len(negatives))

    def decide(self, probabilities: np.ndarray, column: int) -> np.ndarray:
        """Each series' column, where `column` is the label's."""
        others = np.where(np.arange(probabilities.shape[1]) == column, -1, probabilities)
        return np.where(probabilities[:, column] >= self.probability, column, others.argmax(axis=1))


def _share(name: str, value: Any) -> float:
    if real(name, value, 0, 1) in (0, 1):
        raise DataError(f"{name} must be over 0 and under 1, since no number of series can show {value}")
    return float(value)


def _rank(errors: float, count: int, target: str, which: str) -> int:
    needed = math.ceil((1 - _ROUNDING) / errors) - 1
    if count < needed:
        raise DataError(f"{target} needs at least {needed:,} held-out series {which}, not {count:,}")
    return min(max(math.floor(errors * (count + 1) + _ROUNDING), 1), count)
