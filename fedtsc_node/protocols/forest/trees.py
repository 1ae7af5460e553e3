"""The tree builder of π_DT and π_TST (Liang and Wang, PVLDB 15(12), 2022).

All trees grow level by level, so rounds follow the depth. For each level:

1. Open which nodes could be split at all: those with several classes, and series for two usual leaves.
2. For each of those, draw candidate splits from the public seed, as in extremely randomised trees (Geurts,
   Ernst and Wehenkel, 2006).
3. Count the classes on the left of every candidate, in shares (counters.py).
4. Find the best by Gini impurity (gini.py), and open only that, or that none gains.

At the end each leaf's majority class is opened to P0. A partner's groups count in place of its series there,
and in the floor on a side's size. The paper has no step 1. Half of a tree's nodes are leaves, and it spares
their search.
"""

from collections.abc import Sequence

import numpy as np

from fedtsc_client.methods.disclosures import Disclosure
from fedtsc_client.methods.floors import Floor
from fedtsc_client.methods.heads.forest import least_leaf
from fedtsc_client.models.heads.forest import ForestHead
from fedtsc_node.mpc.opening import reveal
from fedtsc_node.mpc.ranking import argmax
from fedtsc_node.mpc.scaling import widen
from fedtsc_node.mpc.shared import Shared, concatenate, interleave
from fedtsc_node.protocols.features import FeatureBlock
from fedtsc_node.protocols.forest.counters import Counter, LocalCounter, SharedCounter
from fedtsc_node.protocols.forest.gini import best_split, could_split
from fedtsc_node.protocols.forest.sampling import tree_members, usable_series
from fedtsc_node.protocols.session import Session

_COUNTS_AT_ONCE = 1 << 20
_LEAF = -1


def fit_forest(session: Session, blocks: Sequence[FeatureBlock]) -> ForestHead | None:
    session.progress("growing trees", 0)
    (block,) = blocks
    assert block.thresholds, "a forest takes only a family that suits trees"
    thresholds = block.thresholds()
    if block.shared:
        return grow_forest(session, SharedCounter(session, block.matrix, thresholds), thresholds)
    own_rows = block.matrix.block
    return grow_forest(session, LocalCounter(session, own_rows, thresholds), thresholds)


def grow_forest(session: Session, counter: Counter, thresholds: np.ndarray) -> ForestHead | None:
    """The forest, on P0. `thresholds` is the counter's grid, as far as this party knows it."""
    wanted, usable, groves = session.method.forest.trees, usable_series(session, counter.counts_repeats), []
    for batch in session.pace.batches(wanted):
        for start in range(batch.start, batch.stop, counter.most_trees):
            trees = min(counter.most_trees, batch.stop - start)
            progress = np.array([start, start + trees]) / wanted
            groves.append((trees, *_grow(session, counter, tree_members(session, usable, trees), progress)))
    return _assemble(groves, thresholds, session.one_hot.shape[1]) if session.group.leads else None


def _grow(
    session: Session, counter: Counter, members: np.ndarray, progress: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each node's split or _LEAF, level by level, and on P0 each leaf's class."""
    counter.plant(members)
    nodes = Shared.sum_of(session.group, members @ session.one_hot, counter.ring_bits)
    levels: list[np.ndarray] = []
    leaves: list[Shared] = []
    while len(nodes) and len(levels) < session.method.forest.depth:
        session.progress("growing trees", float(np.interp(1 - 0.8 ** len(levels), [0, 1], progress)))
        votes = _votes(counter, nodes)
        splits, nodes = _split_level(session, counter, nodes)
        levels.append(splits)
        leaves.append(votes[splits == _LEAF])
    if len(nodes):
        leaves.append(_votes(counter, nodes))
    counts = widen(concatenate(leaves), max(session.total, nodes.shape[1]).bit_length() + 1)
    return np.concatenate([*levels, np.full(len(nodes), _LEAF)]), reveal(
        argmax(counts.T), Disclosure.LEAF_CLASSES
    )


def _votes(counter: Counter, nodes: Shared) -> Shared:
    """A level's class counts, in which each of a partner's groups counts once, for its commonest class."""
    return nodes - Shared.sum_of(nodes.group, counter.repeated_votes(len(nodes)), nodes.bits)


def _split_level(session: Session, counter: Counter, nodes: Shared) -> tuple[np.ndarray, Shared]:
    """Each node's split or _LEAF, and the class counts of the next level."""
    min_leaf, splits = least_leaf(session.method.forest, session.group.size), np.full(len(nodes), _LEAF)
    # Never past the usual floor, or P0 could aim this exact test of a node's size wherever it liked.
    passes = could_split(nodes, session.total, min(min_leaf, Floor.LEAF.default), counter.share_bits)
    searched = np.flatnonzero(reveal(passes, Disclosure.NODES_SEARCHED))
    if not len(searched):
        return splits, nodes[:0]
    counter.keep(searched)
    winners, left = _search_level(session, counter, nodes[searched], min_leaf)
    splits[searched] = winners
    parents = np.flatnonzero(winners != _LEAF)
    if len(parents):
        counter.keep(parents)
        counter.descend(winners[parents])
    return splits, interleave(left[parents], nodes[searched[parents]] - left[parents])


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


def _search_level(
    session: Session, counter: Counter, nodes: Shared, min_leaf: int
) -> tuple[np.ndarray, Shared]:
    """Each node's winning split or _LEAF, and the class counts on the winner's left."""
    step = max(1, _COUNTS_AT_ONCE // (candidates_per_node(session, counter) * nodes.shape[1]))
    splits, lefts = [], []
    for start in range(0, len(nodes), step):
        span = slice(start, min(start + step, len(nodes)))
        candidates = draw_splits(session, counter, span.stop - start)
        left, repeats = (
            Shared(session.group, shares.swapaxes(0, 1), nodes.bits)
            for shares in counter.count(span, candidates)
        )
        best = best_split(left, nodes[span], repeats, session.total, min_leaf, counter.share_bits)
        winners, places = reveal(best, Disclosure.SPLITS) - 1, np.arange(len(candidates))
        splits.append(np.where(winners < 0, _LEAF, candidates[places, winners]))
        lefts.append(left[winners, places])
    return np.concatenate(splits), concatenate(lefts)


def _assemble(
    groves: list[tuple[int, np.ndarray, np.ndarray]], thresholds: np.ndarray, classes: int
) -> ForestHead:
    roots, targets, first = [], [], 0
    for trees, splits, labels in groves:
        roots.append(first + np.arange(trees))
        targets.append(first + trees + 2 * (np.cumsum(splits != _LEAF) - 1))
        targets[-1][splits == _LEAF] = labels
        first += len(splits)
    splits = np.concatenate([grove[1] for grove in groves])
    return ForestHead(
        np.concatenate(roots).astype(np.int32),
        (splits // thresholds.shape[1]).astype(np.int32),
        np.where(splits == _LEAF, 0.0, thresholds.ravel()[splits]),
        np.concatenate(targets).astype(np.int32),
        np.array(classes),
    )
