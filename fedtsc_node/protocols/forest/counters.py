"""Two ways to count the classes on the left of a split, for the tree builder.

A split is a (feature, threshold) pair, numbered feature · thresholds + threshold, and a series goes left if
its value is under the threshold. Nodes are numbered within their level.

A partner's group must count once towards a leaf's size, and once in its vote, for its commonest class there.
A repeat is a series beyond that one. A party that has its rows in the clear counts its own repeats, and those
are its shares of all. Shared rows hide their side from their owner too, so there a group gives one series.
"""

from typing import Protocol

import numpy as np

from fedtsc_client.methods.heads.forest import most_leaves
from fedtsc_node.mpc.comparison import is_negative
from fedtsc_node.mpc.group import Group
from fedtsc_node.mpc.matrices import SplitMatrix
from fedtsc_node.mpc.products import select
from fedtsc_node.mpc.shared import WORD_BITS, Shared, SharedBits, interleave
from fedtsc_node.protocols.features import FEATURE_BITS
from fedtsc_node.protocols.forest import _counting
from fedtsc_node.protocols.forest.gini import count_bits
from fedtsc_node.protocols.forest.sampling import counted_groups
from fedtsc_node.protocols.session import Session

# Of a feature less a threshold.
_MARGIN_BITS = FEATURE_BITS + 2
_PRODUCT_OUTPUTS = 1 << 19
_VALUES_IN_MEMORY = 1 << 24


class Counter(Protocol):
    # Numbers of features, and of thresholds for each.
    grid: tuple[int, int]
    ring_bits: int
    # Bounds the shares, if they are each party's own counts.
    share_bits: int | None
    # How many trees fit in memory together.
    most_trees: int
    # Whether a group may give all of its series.
    counts_repeats: bool

    def plant(self, members: np.ndarray) -> None:
        """Start a level of roots, each with some of this party's series: booleans of (tree, series)."""

    def most_splits(self, nodes: int) -> int:
        """How many different splits a level of this many nodes can afford to look at."""

    def count(self, nodes: slice, splits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """This party's shares of the left side's classes, and of each side's repeats, for each split."""

    def repeated_votes(self, nodes: int) -> np.ndarray:
        """This party's shares of the repeats in each (node, class), in a level of so many nodes."""

    def keep(self, nodes: np.ndarray) -> None:
        """Leave only these nodes in the level, numbered anew in their ascending order."""

    def descend(self, splits: np.ndarray) -> None:
        """Make the next level: the left and then the right child of each node in turn."""


class LocalCounter:
    """π_TST: each party has its own rows in the clear, and its counts are its shares."""

    ring_bits = WORD_BITS
    counts_repeats = True

    def __init__(self, session: Session, features: np.ndarray, thresholds: np.ndarray) -> None:
        self.most_trees = max(1, _VALUES_IN_MEMORY // (session.total * max(8, session.one_hot.shape[1])))
        self.grid = (thresholds.shape[0], thresholds.shape[1])
        self.share_bits: int | None = max(session.counts).bit_length()
        self._goes_left = np.ascontiguousarray(features[:, :, None] < thresholds).reshape(len(features), -1)
        self._codes, self._classes = session.codes, session.one_hot.shape[1]
        assert self._codes.max() < self._classes, "a forest takes only series of declared classes"
        self._groups = counted_groups(session)

    def plant(self, members: np.ndarray) -> None:
        # One entry for each series in each tree, sorted by node and then by group.
        order = np.argsort(self._groups, kind="stable")
        self._nodes, places = np.divmod(np.flatnonzero(members[:, order]), len(order))
        self._rows = order[places]

    def most_splits(self, nodes: int) -> int:
        return self._goes_left.shape[1]

    def count(self, nodes: slice, splits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        counts, repeats = (np.zeros((*splits.shape, width), np.uint64) for width in (self._classes, 2))
        entries = slice(*np.searchsorted(self._nodes, [nodes.start, nodes.stop]))
        rows, places = self._rows[entries], self._nodes[entries] - nodes.start
        goes_left = self._goes_left.view(np.uint8)
        _counting.count_left(goes_left, self._codes, self._groups, rows, places, splits, counts, repeats)
        return counts, repeats

    def repeated_votes(self, nodes: int) -> np.ndarray:
        repeats = np.zeros((nodes, self._classes), np.uint64)
        _counting.count_repeated_votes(self._codes, self._groups, self._rows, self._nodes, repeats)
        return repeats

    def keep(self, nodes: np.ndarray) -> None:
        staying = np.isin(self._nodes, nodes)
        self._nodes, self._rows = np.searchsorted(nodes, self._nodes[staying]), self._rows[staying]

    def descend(self, splits: np.ndarray) -> None:
        children = 2 * self._nodes + ~self._goes_left[self._rows, splits[self._nodes]]
        order = np.argsort(children, kind="stable")
        self._nodes, self._rows = children[order], self._rows[order]


class PairCounter:
    """One partner's rows, shared with P0. Which node a row is in is a shared indicator."""

    def __init__(self, features: Shared, thresholds: np.ndarray, one_hot: np.ndarray, bits: int) -> None:
        """P0 passes its private thresholds and zeros for `one_hot`, and the partner the reverse."""
        pair, rows = features.group, len(features)
        margins = features[:, :, None] - Shared.sum_of(pair, thresholds, features.bits)
        self._goes_left: SharedBits = is_negative(margins).reshape(rows, -1)
        self._by_class = select(self._goes_left[:, :, None], Shared.sum_of(pair, one_hot[:, None], bits))

    def plant(self, members: np.ndarray) -> None:
        pair = self._by_class.group
        own = np.zeros((len(members), len(self._by_class)), bool) if pair.leads else members
        self._members = Shared.sum_of(pair, own, self._by_class.bits)

    def left_counts(self, nodes: slice, splits: np.ndarray) -> np.ndarray:
        wanted, places = np.unique(splits, return_inverse=True)
        columns = self._by_class[:, wanted]
        counts = (SplitMatrix.of(self._members[nodes]) @ columns.reshape(len(columns), -1)).share
        return counts.reshape(len(splits), len(wanted), -1)[np.arange(len(splits))[:, None], places]

    def keep(self, nodes: np.ndarray) -> None:
        self._members = self._members[nodes]

    def descend(self, splits: np.ndarray) -> None:
        left = select(self._goes_left[:, splits].T, self._members)
        self._members = interleave(left, self._members - left)


class SharedCounter:
    """π_DT: P0 counts its own rows, and each partner's with that partner, through π_SDP."""

    share_bits: int | None = None
    counts_repeats = False

    def __init__(self, session: Session, features: SplitMatrix, thresholds: np.ndarray) -> None:
        """Features are within ±127, shared as in π_ST. Only P0 knows the thresholds; partners pass zeros."""
        self._session, self._classes = session, session.one_hot.shape[1]
        self.grid = (thresholds.shape[0], thresholds.shape[1])
        self.ring_bits = count_bits(session.total)
        self.most_trees = max(
            1,
            _VALUES_IN_MEMORY
            // (
                session.total
                * max(most_leaves(session.method.forest, session.total, session.group.size), self._classes)
            ),
        )

        def pair_counter(pair: Group, partner: int) -> PairCounter:
            rows = Shared(pair, features.own_share_of(session.spans[partner]), _MARGIN_BITS)
            labels = np.zeros((len(rows), self._classes), np.int64) if pair.leads else session.one_hot
            return PairCounter(rows, thresholds, labels, self.ring_bits)

        self._pairs = session.group.with_p0(pair_counter)
        self._own = None
        if session.group.leads:
            self._own = LocalCounter(
                session, features.own_share_of(session.spans[0]).view(np.int64), thresholds
            )

    def plant(self, members: np.ndarray) -> None:
        for counter in self._counters:
            counter.plant(members)

    def most_splits(self, nodes: int) -> int:
        return _PRODUCT_OUTPUTS // (nodes * self._classes)

    def count(self, nodes: slice, splits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        parts = self._session.group.with_p0(
            lambda _, partner: self._pairs[partner].left_counts(nodes, splits)
        )
        own = [self._own.count(nodes, splits)[0]] if self._own else []
        return np.sum([*parts.values(), *own], axis=0), np.zeros((*splits.shape, 2), np.uint64)

    def repeated_votes(self, nodes: int) -> np.ndarray:
        return np.zeros((nodes, self._classes), np.uint64)

    def keep(self, nodes: np.ndarray) -> None:
        for counter in self._counters:
            counter.keep(nodes)

    def descend(self, splits: np.ndarray) -> None:
        self._session.group.with_p0(lambda _, partner: self._pairs[partner].descend(splits))
        if self._own:
            self._own.descend(splits)

    @property
    def _counters(self) -> list[PairCounter | LocalCounter]:
        return [*self._pairs.values(), *([self._own] if self._own else [])]
