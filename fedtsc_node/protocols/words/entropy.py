"""Breakpoints by information gain, from shared histograms: the tree's split search with entropy for Gini."""

import math

import numpy as np

from fedtsc_node.mpc.comparison import at_least, is_negative, step_function
from fedtsc_node.mpc.products import both, multiply, select
from fedtsc_node.mpc.ranking import knockout
from fedtsc_node.mpc.scaling import HEADROOM, truncate
from fedtsc_node.mpc.shared import Shared, concatenate, stack

FRACTION = 25
# ln on [1, 2] as a polynomial in x − 1, from the highest power, within 3·10^-7.
_LOG = (
    np.polynomial.Chebyshev.interpolate(np.log1p, 7, [0, 1]).convert(kind=np.polynomial.Polynomial).coef[::-1]
)
_RING = 2 * FRACTION + HEADROOM + 1


def x_log_x(x: Shared, total: int) -> Shared:
    """x·ln x for counts up to `total` ≤ 2^17, in units of 2^-FRACTION, with 0 for 0."""
    exponents = np.arange(total.bit_length())
    table = np.column_stack([1 << (FRACTION - exponents), np.rint(exponents * math.log(2) * 2**FRACTION)])
    scale = step_function(x.narrow(total.bit_length() + 1), 1 << exponents[1:], table.astype(np.int64), _RING)
    # For x = 0 the logarithm is arbitrary, and the last product removes it.
    mantissa = multiply(x, scale[0]) - (1 << FRACTION)
    coefficients = [round(value * 2**FRACTION) for value in _LOG]
    logarithm = truncate(mantissa * coefficients[0], FRACTION) + coefficients[1]
    for coefficient in coefficients[2:]:
        logarithm = truncate(multiply(logarithm, mantissa), FRACTION) + coefficient
    return multiply(x, logarithm + scale[1])


def best_cut(below: Shared, node: Shared, total: int, least: int) -> Shared:
    """For each node, 1 + the index of the cut with the most information gain, or 0 if none has any.

    `below` is (cut, node, class) and `node` is (node, class). The earliest of equals wins, and a side
    with under `least` samples loses.
    """
    below = concatenate([node[None], below])
    sides = stack([below, node - below])
    sizes = sides.sum(axis=-1)
    terms = x_log_x(concatenate([sides, sizes[..., None]], axis=-1), total)
    scores = (terms[..., :-1].sum(axis=-1) - terms[..., -1]).sum(axis=0)
    large_enough = at_least(sizes.narrow(max(total, least).bit_length() + 1), [least])[0]
    gains = select(both(large_enough[0], large_enough[1]), scores - scores[0])
    # Equal counts differ by rounding alone, and a later cut must win by more than that.
    rounding = 4 * total * (len(_LOG) * below.group.size // 2 + 1)
    indices = Shared.public(below.group, np.arange(len(below))[:, None], _RING)
    return knockout(
        stack([gains, indices]), lambda earlier, later: is_negative(earlier[0] + rounding - later[0])
    )[1]
