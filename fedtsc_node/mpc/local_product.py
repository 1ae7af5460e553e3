"""Matrix products modulo 2^64 within one party."""

import numpy as np

from fedtsc_node.mpc import _shares
from fedtsc_node.mpc.shared import to_ring

# Matrices of entries this narrow are stored as such, and multiplied by BLAS.
SMALL, SMALL_BITS = np.int16, 16
_EXACT_FLOAT_BITS = 53
_VALUES_IN_CACHE = 1 << 17
_FEWEST_ROWS_AT_ONCE = 64


def ring_matmul(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    if left.dtype == SMALL and left.size:
        return _small_matmul(left, right)
    out = np.empty((len(left), right.shape[1]), np.uint64)
    _shares.dot_rows(np.ascontiguousarray(to_ring(left)), np.ascontiguousarray(to_ring(right).T), out)
    return out


def _small_matmul(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`right` is cut into limbs so narrow that every sum of products is exact as a float."""
    inner, columns = right.shape
    limb_bits = _EXACT_FLOAT_BITS - (SMALL_BITS - 1) - inner.bit_length()
    if right.dtype == SMALL and limb_bits >= SMALL_BITS:
        shifts, limbs = np.zeros(1, np.uint64), right.astype(float)
    else:
        shifts = np.arange(0, 64, limb_bits, dtype=np.uint64)
        cut = to_ring(right)[:, None] >> shifts[:, None] & to_ring((1 << limb_bits) - 1)
        limbs = cut.reshape(inner, -1).astype(float)
    sums = np.empty((len(left), limbs.shape[1]), np.int64)
    step = max(_FEWEST_ROWS_AT_ONCE, _VALUES_IN_CACHE // inner)
    for start in range(0, len(left), step):
        sums[start : start + step] = left[start : start + step].astype(float) @ limbs
    return (sums.view(np.uint64).reshape(len(left), len(shifts), columns) << shifts[:, None]).sum(axis=1)
