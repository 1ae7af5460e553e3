"""What a federation is worth on one data set: train alone, under each release, and pooled."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
lazy from sklearn.base import clone

from fedtsc_client.data.groups import dealt_by_group
from fedtsc_client.methods.release import Release
from fedtsc_node.local.federation import LocalFederation

Arrays = tuple[np.ndarray, np.ndarray]

WAYS = ("alone", "labels", "model", "pooled")


def deal(X: np.ndarray, y: np.ndarray, parties: int, groups: np.ndarray | None = None) -> list[Arrays]:
    """Shuffle with seed 0, sort stably by class, and deal whole groups round-robin with P0 first."""
    order = np.random.default_rng(0).permutation(len(y))
    order = order[np.argsort(y[order], kind="stable")]
    hands = dealt_by_group(order, groups, parties)
    return [(X[order[hands == party]], y[order[hands == party]]) for party in range(parties)]


def federation_of(shares: list[Arrays], **terms: Any) -> LocalFederation:
    """The first share is P0's."""
    partners = {f"P{index}": share for index, share in enumerate(shares) if index}
    with warnings.catch_warnings():
        # The report's numbers of series show what was held back.
        warnings.filterwarnings("ignore", ".*holds back")
        return LocalFederation(partners, shares[0], **terms)


def train_each_way(
    estimator: Any,
    shares: list[Arrays],
    ways: Sequence[str] = WAYS,
    unlabelled: Any = None,
    labels: int | None = None,
) -> dict[str, Any]:
    """A fitted copy of the estimator for each of `ways`."""
    models = {}
    for way in ways:
        joint = way in tuple(Release)
        own = (
            [np.concatenate(arrays) for arrays in zip(*shares, strict=True)] if way == "pooled" else shares[0]
        )
        with (
            federation_of(shares, release=way, labels=labels) if joint else LocalFederation({}) as federation
        ):
            models[way] = clone(estimator).set_params(federation=federation).fit(*own, unlabelled=unlabelled)
    return models
