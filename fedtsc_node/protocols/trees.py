"""The tree builder of π_DT and π_TST (Liang and Wang, PVLDB 15(12), 2022).

All trees grow level by level, so rounds follow the depth. Each node searches its own random candidates,
as in extremely randomised trees (Geurts, Ernst and Wehenkel, 2006). Only the winner is opened.
"""

import numpy as np

from fedtsc_client.heads import ForestHead
from fedtsc_node.mpc.ledger import Disclosure
from fedtsc_node.mpc.opening import reveal
from fedtsc_node.mpc.ranking import argmax
from fedtsc_node.mpc.shared import Shared, concatenate, interleave
from fedtsc_node.protocols.counters import Counter
from fedtsc_node.protocols.gini import best_split
from fedtsc_node.protocols.session import Session

_COUNTS_AT_ONCE = 1 << 20
_LEAF = -1


def grow_forest(session: Session, counter: Counter, thresholds: np.ndarray) -> ForestHead | None:
    """The forest, on P0. `thresholds` is the counter's grid, as far as this party knows it."""
    parameters, classes = session.method.forest, session.one_hot.shape[1]
    root = session.one_hot.sum(axis=0)
    nodes = Shared.sum_of(session.group, np.tile(root, (parameters.trees, 1)), counter.ring_bits)
    levels: list[np.ndarray] = []
    leaves: list[Shared] = []
    while len(nodes):
        session.progress("growing trees", 1 - 0.8 ** len(levels))
        if len(levels) == parameters.depth or len(nodes) > max(counter.most_nodes, parameters.trees):
            levels.append(np.full(len(nodes), _LEAF))
            leaves.append(nodes)
            break
        splits, left = _search_level(session, counter, nodes)
        levels.append(splits)
        leaves.append(nodes[splits == _LEAF])
        parents = np.flatnonzero(splits != _LEAF)
        if len(parents):
            counter.descend(parents, splits[parents])
        nodes = interleave(left[parents], nodes[parents] - left[parents])

    session.progress("releasing the model", 0)
    counts = concatenate(leaves).narrow(max(session.total, classes).bit_length() + 1)
    labels = reveal(argmax(counts.T), Disclosure.LEAF_CLASSES)
    return (
        _assemble(np.concatenate(levels), labels, thresholds, parameters.trees, classes)
        if session.group.leads
        else None
    )


def candidates_per_node(session: Session, counter: Counter) -> int:
    parameters, (features, thresholds) = session.method.forest, counter.grid
    if parameters.every_feature:
        return features
    # With few series a wider search pays, and costs little.
    return min(parameters.splits or (32 if session.total <= 256 else 16), features * thresholds)


def draw_splits(session: Session, counter: Counter, nodes: int) -> np.ndarray:
    """Candidates of (node, candidate). A node sees every feature before it sees one twice."""
    rng, (features, thresholds) = session.public_rng, counter.grid
    count = candidates_per_node(session, counter)
    turns = (rng.randint(thresholds, size=features) + np.arange(thresholds)[:, None]) % thresholds
    order = (rng.permutation(features) * thresholds + turns).ravel()[
        : max(2 * count, counter.most_splits(nodes))
    ]
    return order[(rng.randint(len(order), size=(nodes, 1)) + np.arange(count)) % len(order)]


def _search_level(session: Session, counter: Counter, nodes: Shared) -> tuple[np.ndarray, Shared]:
    """Each node's winning split or _LEAF, and the class counts on the winner's left."""
    candidates = draw_splits(session, counter, len(nodes))
    step = max(1, _COUNTS_AT_ONCE // (candidates.shape[1] * nodes.shape[1]))
    splits, lefts = [], []
    for start in range(0, len(nodes), step):
        span = slice(start, min(start + step, len(nodes)))
        left = Shared(session.group, counter.left_counts(span, candidates[span]).swapaxes(0, 1), nodes.bits)
        best = best_split(
            left, nodes[span], session.total, session.method.forest.min_leaf, counter.share_bits
        )
        winners, places = reveal(best, Disclosure.SPLITS) - 1, np.arange(span.stop - start)
        splits.append(np.where(winners < 0, _LEAF, candidates[span][places, winners]))
        lefts.append(left[winners, places])
    return np.concatenate(splits), concatenate(lefts)


def _assemble(
    splits: np.ndarray, labels: np.ndarray, thresholds: np.ndarray, trees: int, classes: int
) -> ForestHead:
    is_leaf = splits == _LEAF
    targets = trees + 2 * (np.cumsum(~is_leaf) - 1)
    targets[is_leaf] = labels
    features = (splits // thresholds.shape[1]).astype(np.int32)
    levels = np.where(is_leaf, 0.0, thresholds.ravel()[splits])
    return ForestHead(features, levels, targets.astype(np.int32), np.array([trees, classes]))
