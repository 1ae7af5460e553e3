"""The anomaly detector's highest normal score."""

import numpy as np

_STRETCHES = 5
# A stretch that scores over this many times the median stretch is taken to hold a fault.
_FAULTY = 2


def highest_normal(scores: np.ndarray, training: int, percentile: float) -> float:
    """From P0's scores in their order in time, of which those after `training` were held out.

    One held-out stretch may be short or calm. New series score no lower than those trained on, so the
    whole recording sets a floor.
    """
    stretches = np.array_split(scores, min(_STRETCHES, len(scores)))
    highs = np.array([np.percentile(stretch, percentile) for stretch in stretches])
    sound = np.concatenate([stretches[row] for row in np.flatnonzero(highs <= _FAULTY * np.median(highs))])
    return float(max(np.percentile(scores[training:], percentile), np.percentile(sound, percentile)))
