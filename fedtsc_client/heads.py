"""Fitted classifiers over a model's features."""

from dataclasses import dataclass

import numpy as np

from fedtsc_client import _forest
from fedtsc_client.parts import Head


@dataclass(frozen=True, eq=False)
class LinearHead(Head):
    """Logistic models of one class against the rest. Two classes need only the second's."""

    kind = "linear"

    weights: np.ndarray  # features × models
    intercepts: np.ndarray

    def scores(self, features: np.ndarray) -> np.ndarray:
        """Log-odds of each class against the rest."""
        margins = features @ self.weights + self.intercepts
        return np.hstack([-margins, margins]) if margins.shape[1] == 1 else margins

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        log_sigmoids = -np.logaddexp(0, -self.scores(features))
        sigmoids = np.exp(log_sigmoids - log_sigmoids.max(axis=1, keepdims=True))
        return sigmoids / sigmoids.sum(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class ForestHead(Head):
    """Trees in one table of nodes."""

    kind = "forest"

    roots: np.ndarray
    features: np.ndarray  # −1 at a leaf
    thresholds: np.ndarray
    # A leaf's class. For a split, the child for values under the threshold; the other child follows it.
    targets: np.ndarray
    class_count: np.ndarray

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        votes = np.zeros((len(features), int(self.class_count)))
        values = np.ascontiguousarray(features, np.float64)
        _forest.vote(values, self.features, self.thresholds, self.targets, self.roots, votes)
        return votes / len(self.roots)
