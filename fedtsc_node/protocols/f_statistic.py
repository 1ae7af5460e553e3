"""The secure F statistic of Liang and Wang (PVLDB 15(12), 2022).

F rises with the between-class share of a feature's sum of squares, so features are ranked by that
share, which needs one division and lies in [0, 1].
"""

import numpy as np

from fedtsc_node.mpc.products import multiply
from fedtsc_node.mpc.scaling import HEADROOM, RECIPROCAL_PRECISION, reciprocal, truncate, widen
from fedtsc_node.mpc.shared import Shared
from fedtsc_node.protocols.session import Session

# Scores lie in [0, 2^SCORE_BITS). A share of 0 scores SCORE_FLOOR, and a share of 1 SCORE_UNIT more.
SCORE_BITS = 12
SCORE_UNIT = 1 << (SCORE_BITS - 1)
SCORE_FLOOR = SCORE_UNIT // 2

_FEATURE_BITS = 7
_MEAN_FRACTION = 8


def moment_bits(total: int) -> int:
    """The ring for the inputs of `f_scores`."""
    return 2 * _FEATURE_BITS + total.bit_length() + HEADROOM


def local_f_scores(session: Session, features: np.ndarray, one_hot: np.ndarray, total: int) -> Shared:
    """For rows that each party holds in the clear, `total` in all."""
    rows = features.astype(np.float32)
    # Exact: the products are small whole numbers, and they are summed in float64.
    moments = (
        one_hot.T.astype(np.float64) @ rows,
        one_hot.sum(axis=0),
        np.square(rows).sum(axis=0, dtype=np.float64),
    )
    sums, sizes, squares = (Shared.sum_of(session.group, own.astype(np.int64), 64) for own in moments)
    return f_scores(sums, sizes, squares, total)


def f_scores(class_sums: Shared, class_sizes: Shared, squares: Shared, total: int) -> Shared:
    """Scores for features within ±127, from their sums by (class, feature) and their sums of squares.

    An empty class adds nothing, and a constant feature scores as a share of 0.
    """
    count_bits = total.bit_length()
    square_bits = 2 * _FEATURE_BITS + count_bits
    scale = count_bits + RECIPROCAL_PRECISION
    ring = max(square_bits + _MEAN_FRACTION, scale + _FEATURE_BITS + 2) + HEADROOM + 1
    class_sums, squares, sizes = widen(class_sums, ring), widen(squares, ring), widen(class_sizes, ring)

    # Centre on a whole number near the mean, so that the reciprocal's error is relative to the spread.
    overall = class_sums.sum(axis=0)
    centre = truncate(overall * round(2**scale / total), scale)
    class_sums = class_sums - multiply(sizes[:, None], centre)
    offset = class_sums.sum(axis=0)
    squares = squares - multiply(centre, overall + offset)

    means = truncate(multiply(class_sums, reciprocal(sizes, count_bits)[:, None]), scale - _MEAN_FRACTION)
    overall_mean = truncate(offset * round(2**scale / total), scale - _MEAN_FRACTION)
    correction = multiply(offset, overall_mean)
    between = multiply(class_sums, means).sum(axis=0) - correction
    # One more unit for each series, a feature's own resolution, keeps the divisor away from zero.
    spread = (squares + total) * (1 << _MEAN_FRACTION) - correction

    dropped = square_bits + 1 + _MEAN_FRACTION - 30
    between, spread = truncate(between, dropped, 64), truncate(spread, dropped, 64)
    ratio = multiply(between, reciprocal(spread, 30).narrow(30 + RECIPROCAL_PRECISION + 2))
    return ratio.drop(30 + RECIPROCAL_PRECISION - (SCORE_BITS - 1)) + SCORE_FLOOR
