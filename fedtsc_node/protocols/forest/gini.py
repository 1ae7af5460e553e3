"""The best split by Gini impurity, from shared class counts, with exact ties.

With class counts L and R on a split's sides, its score is ΣL²/|L| + ΣR²/|R|, and the highest has the least
impurity. Scores are kept as fractions and compared by cross-multiplying, as in Abspoel, Escudero and
Volgushev, "Secure training of decision trees with continuous attributes" (PoPETs 2021):

1. Find each side's size, and whether it is large enough.
2. Form the numerator |R|·ΣL² + |L|·ΣR² and the denominator |L|·|R|.
3. Give a split with too small a side the score 0/1.
4. Play a knockout, in which a later split must beat an earlier one.
"""

from typing import NamedTuple, Self

import numpy as np

from fedtsc_node.mpc.comparison import at_least, is_negative
from fedtsc_node.mpc.products import both, multiply, select, square
from fedtsc_node.mpc.ranking import knockout
from fedtsc_node.mpc.scaling import HEADROOM, truncate, widen
from fedtsc_node.mpc.shared import WORD_BITS, Shared, SharedBits, concatenate, signed_bits, stack


class _Rings(NamedTuple):
    """For comparing the scores of nodes with at most `total` series."""

    bits: int
    # If a difference of cross products would not fit a word: the low bits that numerators lose for a first,
    # rough comparison, and the error that this makes in the difference.
    shift: int = 0
    doubt: int = 0

    @classmethod
    def of(cls, total: int, parties: int) -> Self:
        most_denominator = max(total * total // 4, total)
        # A score is at most its node's size.
        most_numerator = total * most_denominator
        exact_bits = signed_bits(most_numerator * most_denominator)
        if exact_bits <= WORD_BITS:
            return cls(exact_bits)
        # Each of two shortened numerators errs by half a unit for each party.
        doubt = parties * most_denominator + 1
        # The rough difference, with `doubt` on top, takes exact_bits + 1 − shift bits. A close call's exact
        # difference is under 2·doubt·2^shift. This shift makes the two rings equal.
        close_bits = signed_bits(2 * doubt)
        shift = (exact_bits + 1 - close_bits) // 2
        return cls(exact_bits + 1 - shift, shift, doubt)


def count_bits(total: int) -> int:
    """The narrowest ring for the counts below: it holds a sum of their squares, to be widened."""
    return (total * total).bit_length() + HEADROOM


def could_split(node: Shared, total: int, min_leaf: int, share_bits: int | None) -> SharedBits:
    """Whether each node of (node, class) has several classes, and enough series for two leaves."""
    sizes = node.sum(axis=-1, keepdims=True)
    squares = square(concatenate([sizes, node], axis=1).narrow(count_bits(total)), share_bits)
    # A size's square passes the sum of its counts' squares unless one count is the whole.
    mixed = squares[:, 0] - squares[:, 1:].sum(axis=1) - 1
    passed = at_least(stack([mixed, sizes[:, 0] - min(2 * min_leaf, total + 1)]), [0])[0]
    return both(passed[0], passed[1])


def best_split(
    left: Shared, node: Shared, repeats: Shared, total: int, min_leaf: int, share_bits: int | None
) -> Shared:
    """For each node, 1 + the index of its best candidate, or 0 if none lowers the impurity.

    `left` is (candidate, node, class) and `node` is (node, class). The earliest of equals wins, and a
    side with under `min_leaf` series loses. `repeats` of (candidate, node, side) are the series that do not
    count towards that. `share_bits` bounds the shares if they are local counts.
    """
    rings, index_bits = _Rings.of(total, left.group.size), signed_bits(len(left))
    ring = max(rings.bits, index_bits)
    min_leaf = min(min_leaf, total + 1)

    # Step 1. Not splitting enters first, as a split with an empty right side whose size is taken as 1.
    left = concatenate([node[None], left])
    sides = stack([left, node - left])
    stand_in = np.zeros((2, len(left), 1), np.int64)
    stand_in[1, 0] = 1
    sizes = sides.sum(axis=-1)
    repeats = concatenate([repeats[:1] * 0, repeats])
    counted = sizes - stack([repeats[:, :, 0], repeats[:, :, 1]]) + stand_in * min_leaf
    large_enough = at_least(counted.narrow(signed_bits(total + 1)), [min_leaf])[0]

    # Step 2.
    sizes = widen(sizes + stand_in, ring)
    squares = widen(square(sides.narrow(count_bits(total)), share_bits).sum(axis=-1), ring)
    numerators = multiply(sizes[::-1], squares, share_bits).sum(axis=0)
    denominators = multiply(sizes[0], sizes[1], share_bits)

    # Step 3. 0/0 would tie with everything.
    scores = select(both(large_enough[0], large_enough[1]), stack([numerators, denominators - 1]))

    # Step 4.
    def later_wins(earlier: Shared, later: Shared) -> SharedBits:
        numerators, denominators = stack([earlier[0], later[0]]), stack([later[1], earlier[1]])
        if rings.shift:
            return _is_negative_in_two_parts(numerators, denominators, rings)
        return is_negative(_difference(numerators, denominators))

    indices = Shared.public(left.group, np.arange(len(left))[:, None], ring)
    winners = knockout(stack([scores[0], scores[1] + 1, indices]), later_wins)
    return winners[2].narrow(index_bits)


def _difference(numerators: Shared, denominators: Shared) -> Shared:
    products = multiply(numerators, denominators)
    return products[0] - products[1]


def _is_negative_in_two_parts(numerators: Shared, denominators: Shared, rings: _Rings) -> SharedBits:
    """Shortened numerators settle all but the close calls.

    The exact difference wraps round its ring unless the call is close, and only then is its sign used.
    """
    shortened = truncate(numerators, rings.shift)
    rough = at_least(_difference(shortened, denominators), [-rings.doubt, rings.doubt])
    return ~rough[0] ^ both(rough[0] ^ rough[1], is_negative(_difference(numerators, denominators)))
