"""What a federation is worth on one data set: train alone, federated and pooled."""

import warnings
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fedtsc_node.local.federation import LocalFederation

if TYPE_CHECKING:
    from fedtsc_client.estimators.classifier import FederatedClassifier

Arrays = tuple[np.ndarray, np.ndarray]


class Baselines(NamedTuple):
    alone: "FederatedClassifier"
    federated: "FederatedClassifier"
    pooled: "FederatedClassifier"


def deal(X: np.ndarray, y: np.ndarray, parties: int) -> list[Arrays]:
    """Shuffle with seed 0, sort stably by class, and deal round-robin with P0 first."""
    order = np.random.default_rng(0).permutation(len(y))
    order = order[np.argsort(y[order], kind="stable")]
    return [(X[order[party::parties]], y[order[party::parties]]) for party in range(parties)]


def federation_of(shares: list[Arrays]) -> LocalFederation:
    """The first share is P0's."""
    with warnings.catch_warnings():
        # The report's numbers of series show what was held back.
        warnings.filterwarnings("ignore", ".*holds back")
        return LocalFederation({f"P{index}": share for index, share in enumerate(shares) if index}, shares[0])


def train_baselines(estimator: "FederatedClassifier", shares: list[Arrays]) -> Baselines:
    from sklearn.base import clone

    with federation_of(shares) as federation:
        federated = clone(estimator).set_params(federation=federation)
        alone, pooled = (clone(federated).set_params(partners=[]) for _ in range(2))
        everything = [np.concatenate(arrays) for arrays in zip(*shares, strict=True)]
        return Baselines(alone.fit(*shares[0]), federated.fit(*shares[0]), pooled.fit(*everything))
