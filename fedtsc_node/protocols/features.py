"""What a family of features is given, and what it hands to a head."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from fedtsc_client.models.features.base import Features, in_blocks
from fedtsc_node.mpc.matrices import SplitMatrix
from fedtsc_node.protocols.session import Session

# Features lie within ±127.
FEATURE_BITS = 7
# The ring of shared features, and so of the linear head.
RING_BITS = 48


class Purpose(NamedTuple):
    """All that a family knows of the rest of the model."""

    for_trees: bool = False
    # Whether the head gets other features too.
    in_ensemble: bool = False
    # Whether only labels are released. A family then makes no choice by the data, since all would see it.
    blind: bool = False


class FeatureBlock(NamedTuple):
    """One family's features, with a row for every party's series."""

    matrix: SplitMatrix
    # What computes them. None on a partner, if only P0 knows it.
    part: Features | None
    # A bound on each row's norm, and on P0 the usual norm of the rounding error in a partner's row.
    row_norm: float
    row_error: float = 0
    # For trees: draws a grid of (feature, threshold), as far as this party may know it.
    thresholds: Callable[[], np.ndarray] | None = None
    # If a partner cannot compute them itself: takes its number and some more series of its own, where the
    # others pass zeros, and gives their features.
    rows_of: Callable[[int, np.ndarray], SplitMatrix] | None = None
    # Why there are no columns, if there are none.
    shortage: str = ""

    @property
    def columns(self) -> int:
        return self.matrix.shape[1]

    @property
    def shared(self) -> bool:
        return self.matrix.entry_bits == RING_BITS

    def more_rows(self, partner: int, series: np.ndarray) -> SplitMatrix:
        """The features of more series of a partner's. The others pass zeros."""
        if self.rows_of:
            return self.rows_of(partner, series)
        group, shape = self.matrix.group, (len(series), self.columns)
        rows = (
            in_blocks(self.part.transform, series) if self.part and group.me == partner else np.zeros(shape)
        )
        return SplitMatrix.private(group, partner, rows.astype(np.int64), shape, FEATURE_BITS + 1)


def held_in_the_clear(session: Session, own_rows: np.ndarray) -> SplitMatrix:
    return SplitMatrix.by_rows(session.group, own_rows, session.spans, FEATURE_BITS + 1)


def shared_with_p0(session: Session, block: np.ndarray) -> SplitMatrix:
    """P0 has its own rows in the clear, and shares each partner's rows with that partner alone."""
    return SplitMatrix.by_rows(session.group, block, [slice(0, session.total), *session.spans[1:]], RING_BITS)


def own_features(session: Session, blocks: Sequence[FeatureBlock]) -> np.ndarray:
    """On P0, the rows of its own series."""
    return np.hstack([block.matrix.own_share_of(session.spans[0]) for block in blocks]).view(np.int64)
