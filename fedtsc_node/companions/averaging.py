"""Weighted averages of the parties' arrays, of which nothing but the result is opened.

Opening a sum of local values under pairwise masks is the secure aggregation of Bonawitz et al. (CCS 2017),
without its recovery of parties that drop out.
"""

from collections.abc import Sequence

import numpy as np

from fedtsc_client.errors import JobError
from fedtsc_client.methods.disclosures import Disclosure
from fedtsc_node.mpc.comparison import at_least
from fedtsc_node.mpc.group import Group
from fedtsc_node.mpc.matrices import RepeatedProduct, SplitMatrix
from fedtsc_node.mpc.opening import reveal
from fedtsc_node.mpc.products import select
from fedtsc_node.mpc.scaling import RECIPROCAL_PRECISION, reciprocal
from fedtsc_node.mpc.shared import Shared

_FRACTION = 20
_MAGNITUDE_BITS = 18

# With secret weights: their sum is at most 2^WEIGHT_BITS, and values lie within ±SECRET_REACH.
WEIGHT_BITS = 19
SECRET_REACH = 8
_SECRET_FRACTION = 16
_SECRET_RING = SECRET_REACH.bit_length() + 1 + _SECRET_FRACTION + WEIGHT_BITS + RECIPROCAL_PRECISION


def shares_by_size(counts: Sequence[int]) -> np.ndarray:
    """No size counts for over four times the third largest.

    Otherwise one party could subtract its own part from an average, and be left with little but another's.
    """
    sizes = np.minimum(counts, 4 * sorted(counts)[-3:][0])
    return sizes / sizes.sum()


def average(group: Group, values: np.ndarray, weight: float, disclosure: Disclosure) -> np.ndarray:
    """For public weights that add up to 1. Errs by at most 2^-21 for each party."""
    _check(values, 1 << _MAGNITUDE_BITS)
    own = np.rint(values.astype(np.float64) * weight * 2**_FRACTION).astype(np.int64)
    return reveal(Shared.sum_of(group, own, _MAGNITUDE_BITS + _FRACTION + 2), disclosure) / 2**_FRACTION


class SecretWeights:
    """Averages each row by whole weights that stay secret, as does their sum. The division errs by 2^-10.

    A row's average is zero unless `least_parties` parties give it a weight.
    """

    def __init__(self, group: Group, weights: np.ndarray, uses: int = 1, least_parties: int = 1) -> None:
        self._group, self._weights = group, weights[:, None]
        holders = Shared.sum_of(group, weights > 0, group.size.bit_length() + 2)
        inverses = reciprocal(Shared.sum_of(group, weights, 64), WEIGHT_BITS).narrow(_SECRET_RING)
        inverses = select(at_least(holders, [least_parties])[0], inverses)
        self._divide = RepeatedProduct(SplitMatrix.of(inverses.map(np.diag)), uses)

    def average(self, rows: np.ndarray, disclosure: Disclosure) -> np.ndarray:
        _check(rows, SECRET_REACH)
        own = np.rint(rows.astype(np.float64) * self._weights * 2**_SECRET_FRACTION).astype(np.int64)
        scaled = self._divide(Shared.sum_of(self._group, own, _SECRET_RING))
        # Any finer, and the results would all be multiples of the inverse, and so show it.
        return reveal(scaled.drop(WEIGHT_BITS + RECIPROCAL_PRECISION), disclosure) / 2**_SECRET_FRACTION


def _check(values: np.ndarray, reach: int) -> None:
    if not (np.abs(values) <= reach).all():
        raise JobError("the training diverged; try a lower learning_rate")
