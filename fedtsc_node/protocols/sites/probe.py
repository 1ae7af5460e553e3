"""A quick model of P0's own series, on features that every party can compute in the clear."""

import numpy as np

from fedtsc_client.data.series import completed
from fedtsc_client.models.features.base import in_blocks
from fedtsc_client.models.features.intervals import IntervalStatistics
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.protocols.features import FEATURE_BITS
from fedtsc_node.protocols.intervals.plan import plan_features
from fedtsc_node.protocols.session import Session
from fedtsc_node.protocols.statistics.quartiles import Scales
from fedtsc_node.protocols.statistics.ridge import Ridge

MOST_FEATURES = 768
# Signed width of P0's weights.
WEIGHT_BITS = 12
_MOST_ROWS = 512
_PENALTY = 0.3
# A feature is _UNIT · arcsinh(statistic / _KNEE), where the statistic is in units of a channel's spread.
_UNIT = 16
_KNEE = 1 / 8
# Added to a feature's deviation, so that its rounding is not magnified.
_LEAST_DEVIATION = 2


class ProbeFeatures:
    def __init__(self, session: Session, scales: Scales) -> None:
        planned = np.array(plan_features(session, pb.IntervalParameters()))
        chosen = session.public_rng.permutation(len(planned))[:MOST_FEATURES]
        self._statistics = IntervalStatistics(*scales, planned[chosen])

    def __len__(self) -> int:
        return len(self._statistics)

    def __call__(self, series: np.ndarray) -> np.ndarray:
        values = in_blocks(self._statistics.statistics, completed(series, self._statistics.centres))
        limit = 2**FEATURE_BITS - 1
        return np.rint(_UNIT * np.arcsinh(values / _KNEE)).clip(-limit, limit).astype(np.int64)


class Probe:
    """On P0. Its whole-number scores are features·weights + intercepts, for P0's own classes."""

    def __init__(self, session: Session, features: ProbeFeatures) -> None:
        self.rows = evenly_by_class(session.codes, _MOST_ROWS, session.private_rng)
        codes, values = session.codes[self.rows], features(session.series[self.rows])
        sizes, deviations = np.bincount(codes), values.std(axis=0) + _LEAST_DEVIATION
        self._ridge = Ridge(values / deviations, codes, len(sizes), sizes.mean() / sizes[codes], _PENALTY)

        weights = self._ridge.weights / deviations[:, None]
        # No intercept may outweigh what the features can add up to.
        largest = max(
            np.abs(weights).max(), np.abs(self._ridge.intercepts).max() / MOST_FEATURES / 2**FEATURE_BITS
        )
        scale = (2 ** (WEIGHT_BITS - 1) - 1) / (largest or 1)
        self.weights = np.rint(scale * weights).astype(np.int64)
        self.intercepts = np.rint(scale * self._ridge.intercepts).astype(np.int64)

    def held_out_classes(self) -> np.ndarray:
        """For each of `rows`, by the model of all the others."""
        return self._ridge.held_out_scores().argmax(axis=1)


def evenly_by_class(codes: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Up to `count` rows, drawn from each class in turn."""
    order = rng.permutation(len(codes))
    order = order[np.argsort(codes[order], kind="stable")]
    turns = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    return order[np.argsort(turns, kind="stable")[:count]]
