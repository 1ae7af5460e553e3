"""P0's search for the partition of the states into chains, on the counts of pairs that it has been given.

An event tells nothing of which state of another chain follows it, so the counts between two chains have
rank one. Clustering proposes partitions, and their Bayesian evidence decides among them.
"""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import squareform
from scipy.special import gammaln

from fedtsc_client.methods.companions.markov import MOST_CHAINS

# A squared deviation past this counts no more, so that a few large ones do not outvote many.
_SIGNIFICANT = 12
_REFINED = 3
_NEAREST = 4


def best_partition(pairs: np.ndarray, chains: int, rules: list[bool]) -> tuple[np.ndarray, bool]:
    """Each state's chain, the busiest first, and whether selection is dependent. 0 chains means any."""
    if len(pairs) == 1:
        return np.zeros(1, np.int64), rules[0]
    counts = [chains] if chains else range(1, min(MOST_CHAINS, len(pairs)) + 1)
    distances = list(_distances(pairs))
    trees = [linkage(squareform(one, checks=False), "average") for one in distances]
    proposals = np.unique([cut_tree(tree, count)[:, 0] for tree, count in product(trees, counts)], axis=0)
    apart, found = sum(one / (one.std() or 1) for one in distances), []
    for dependent in rules:
        for proposal in sorted(proposals, key=lambda one: -_criterion(pairs, one, dependent))[:_REFINED]:
            found.append((*_refine(pairs, np.asarray(apart), proposal, dependent, bool(chains)), dependent))
    _, chain_of, dependent = max(found, key=lambda entry: entry[0])
    busiest_first = np.argsort(-np.bincount(chain_of, pairs.sum(axis=0)), kind="stable")
    return np.argsort(busiest_first)[chain_of], dependent


def _distances(pairs: np.ndarray) -> Iterator[np.ndarray]:
    rows, columns = pairs.sum(axis=1) + 0.5, pairs.sum(axis=0) + 0.5
    # Under fixed selection, only states of one chain depend on each other. Square roots even out the noise.
    surprise = 4 * (np.sqrt(pairs + 0.375) - np.sqrt(np.outer(rows, columns) / rows.sum() + 0.375)) ** 2
    yield 2 * _SIGNIFICANT - np.minimum(surprise + surprise.T, 2 * _SIGNIFICANT)
    # Under either, states of one chain look alike from every other chain.
    yield _unlikeness(pairs, rows) + _unlikeness(pairs.T, columns)


def _unlikeness(pairs: np.ndarray, totals: np.ndarray) -> np.ndarray:
    distances = np.empty(pairs.shape)
    for state, (own, total) in enumerate(zip(pairs, totals, strict=True)):
        both, share = own + pairs, (total / (total + totals))[:, None]
        squares = (own - both * share) ** 2 / ((both + 0.5) * share * (1 - share))
        distances[state] = np.minimum(squares, _SIGNIFICANT).sum(axis=1)
    return distances


def _criterion(pairs: np.ndarray, chain_of: np.ndarray, dependent: bool) -> float:
    """The log-probability of the partition, and of each event given the one before it."""
    members = np.eye(chain_of.max() + 1, dtype=bool)[chain_of]
    together = chain_of[:, None] == chain_of
    switches, blocks = np.where(together, 0, pairs).sum(axis=0), members.T @ pairs @ members
    blocks = blocks if dependent else blocks.sum(axis=0, keepdims=True)
    return (
        _evidence(pairs, together)
        + _evidence(np.broadcast_to(switches, members.T.shape), members.T)
        + _evidence(blocks, np.ones(blocks.shape, bool))
        - len(pairs) * math.log(len(members.T))
    )


def _evidence(counts: np.ndarray, possible: np.ndarray) -> float:
    """The marginal log-likelihood of each row's possible outcomes under Jeffreys' prior."""
    sizes, totals = possible.sum(axis=1) / 2, counts.sum(axis=1, where=possible)
    cells = gammaln(counts[possible] + 0.5) - gammaln(0.5)
    return float(cells.sum() + (gammaln(sizes) - gammaln(sizes + totals)).sum())


def _refine(
    pairs: np.ndarray, apart: np.ndarray, chain_of: np.ndarray, dependent: bool, keep_count: bool
) -> tuple[float, np.ndarray]:
    """Move single states to nearby chains for as long as that helps."""
    best, before = _criterion(pairs, chain_of, dependent), -math.inf
    while best > before:
        before = best
        for state in range(len(pairs)):
            nearest = np.argsort(np.bincount(chain_of, apart[state]) / np.bincount(chain_of))[:_NEAREST]
            for chain in np.setdiff1d(nearest, chain_of[state]):
                moved = np.where(np.arange(len(pairs)) == state, chain, chain_of)
                moved = np.unique(moved, return_inverse=True)[1]
                if keep_count and moved.max() != chain_of.max():
                    continue
                if (score := _criterion(pairs, moved, dependent)) > best + 1e-6:
                    best, chain_of = score, moved
    return best, chain_of
