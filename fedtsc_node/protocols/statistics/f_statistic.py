"""The secure F statistic and chi-squared of Liang and Wang (PVLDB 15(12), 2022).

Both divide a feature's between-class sum of squares: by the total sum of squares, which ranks features as
F does and lies in [0, 1], or by the mean, which is chi-squared.
"""

from typing import Any

import numpy as np

from fedtsc_node.mpc.products import multiply
from fedtsc_node.mpc.scaling import HEADROOM, RECIPROCAL_PRECISION, reciprocal, truncate, widen
from fedtsc_node.mpc.shared import Shared
from fedtsc_node.protocols.features import FEATURE_BITS
from fedtsc_node.protocols.session import Session

SCORE_BITS = 12

_FRACTION = RECIPROCAL_PRECISION
_CHI_SQUARED_FRACTION = 4


def moment_bits(total: int) -> int:
    """The narrowest ring for the inputs of the functions below."""
    return 2 * FEATURE_BITS + total.bit_length() + HEADROOM


def local_moments(session: Session, features: Any) -> tuple[Shared, Shared, Shared]:
    """Class sums, class sizes and sums of squares, of dense or sparse rows that each party holds."""
    rows = features.astype(np.float64)
    moments = (
        session.one_hot.T.astype(np.float64) @ rows,
        session.one_hot.sum(axis=0),
        (rows * rows).sum(axis=0),
    )
    sums, sizes, squares = (Shared.sum_of(session.group, own.astype(np.int64), 64) for own in moments)
    return sums, sizes, squares


def f_scores(
    class_sums: Shared, class_sizes: Shared, squares: Shared, total: int, bits: int = SCORE_BITS
) -> Shared:
    """2^bits · (1/4 + share/2), for features within ±127 with sums by (class, feature).

    An empty class adds nothing, and a constant feature has a share of 0.
    """
    between, mean_part = _between_classes(class_sums, class_sizes, total)
    # One more unit for each series, a feature's own resolution, keeps the divisor away from zero.
    spread = (widen(squares, between.bits) + total) * (1 << _FRACTION) - mean_part
    dropped = 2 * FEATURE_BITS + total.bit_length() + 1 + _FRACTION - 30
    between, spread = truncate(between, dropped, 64), truncate(spread, dropped, 64)
    ratio = multiply(between, reciprocal(spread, 30).narrow(30 + RECIPROCAL_PRECISION + 2))
    return ratio.drop(30 + RECIPROCAL_PRECISION - (bits - 1)) + (1 << (bits - 2))


def chi_squared_scores(class_sums: Shared, class_sizes: Shared, total: int) -> Shared:
    """An offset plus χ²·2^(total's bits + 4)/total, for counts up to 127. Arbitrary for an absent word.

    Scores are positive, and fit their ring with a bit to spare.
    """
    top = FEATURE_BITS + total.bit_length()
    scale = _FRACTION + top + RECIPROCAL_PRECISION
    between = widen(_between_classes(class_sums, class_sizes, total)[0], scale + FEATURE_BITS + 2)
    ratio = multiply(between, reciprocal(class_sums.sum(axis=0), top))
    scores = ratio.drop(scale - total.bit_length() - _CHI_SQUARED_FRACTION)
    return scores + (1 << (scores.bits - 3))


def _between_classes(class_sums: Shared, class_sizes: Shared, total: int) -> tuple[Shared, Shared]:
    """The between-class sum of squares, and total·mean², in units of 2^-_FRACTION."""
    count_bits = total.bit_length()
    scale = count_bits + RECIPROCAL_PRECISION
    ring = 2 * FEATURE_BITS + count_bits + _FRACTION + HEADROOM + 1
    class_sums, sizes = widen(class_sums, ring), widen(class_sizes, ring)

    # Centre on a whole number near the mean, so that the reciprocal's error is relative to the spread.
    overall = class_sums.sum(axis=0)
    centre = truncate(overall * round(2**scale / total), scale)
    class_sums = class_sums - multiply(sizes[:, None], centre)
    offset = class_sums.sum(axis=0)

    means = truncate(multiply(class_sums, reciprocal(sizes, count_bits)[:, None]), count_bits)
    offset_part = multiply(offset, truncate(offset * round(2**scale / total), count_bits))
    centre_part = multiply(centre, overall + offset) * (1 << _FRACTION)
    return multiply(class_sums, means).sum(axis=0) - offset_part, centre_part + offset_part
