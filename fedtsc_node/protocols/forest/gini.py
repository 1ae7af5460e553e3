"""The best split by Gini impurity, from shared class counts, with exact ties.

A split's score is ΣL²/|L| + ΣR²/|R|. Scores are kept as fractions and compared by cross-multiplying,
as in Abspoel, Escudero and Volgushev (PoPETs 2021).
"""

import numpy as np

from fedtsc_node.mpc.comparison import at_least, is_negative
from fedtsc_node.mpc.products import both, multiply, select, square
from fedtsc_node.mpc.ranking import knockout
from fedtsc_node.mpc.scaling import HEADROOM, truncate, widen
from fedtsc_node.mpc.shared import Shared, SharedBits, concatenate, stack


def count_bits(total: int) -> int:
    """The narrowest ring in which `best_split` takes its counts."""
    return 2 * total.bit_length() + HEADROOM


def best_split(left: Shared, node: Shared, total: int, min_leaf: int, share_bits: int | None) -> Shared:
    """For each node, 1 + the index of its best candidate, or 0 if none lowers the impurity.

    `left` is (candidate, node, class) and `node` is (node, class). The earliest of equals wins, and a
    side with under `min_leaf` series loses. `share_bits` bounds the shares if they are local counts.
    """
    most_denominator = max(total * total // 4, total)
    ring = exact_bits = (total * most_denominator**2).bit_length() + 1
    # The error in a difference of cross products, if the numerators lose their low bits.
    doubt = left.group.size * most_denominator + 1
    if exact_bits > 64:
        ring = (exact_bits + (2 * doubt).bit_length() + 3) // 2
    ring = max(ring, len(left).bit_length() + 1)

    # Not splitting enters first, as a split with an empty right side whose size is taken as 1.
    left = concatenate([node[None], left])
    sides = stack([left, node - left])
    stand_in = np.zeros((2, len(left), 1), np.int64)
    stand_in[1, 0] = 1
    sizes = sides.sum(axis=-1)
    large_enough = at_least(
        (sizes + stand_in * min_leaf).narrow(total.bit_length() + 2), [min(min_leaf, total + 1)]
    )[0]
    sizes = widen(sizes + stand_in, ring)
    squares = widen(square(sides.narrow(count_bits(total)), share_bits).sum(axis=-1), ring)
    numerators = multiply(sizes[::-1], squares, share_bits).sum(axis=0)
    denominators = multiply(sizes[0], sizes[1], share_bits)
    # A split that is not allowed scores 0/1, since 0/0 would tie with everything.
    scores = select(both(large_enough[0], large_enough[1]), stack([numerators, denominators - 1]))
    indices = Shared.public(left.group, np.arange(len(left))[:, None], ring)

    def later_wins(earlier: Shared, later: Shared) -> SharedBits:
        numerators, denominators = stack([earlier[0], later[0]]), stack([later[1], earlier[1]])
        if exact_bits <= ring:
            return is_negative(_difference(numerators, denominators))
        return _is_negative_in_two_parts(numerators, denominators, exact_bits + 1 - ring, doubt)

    winners = knockout(stack([scores[0], scores[1] + 1, indices]), later_wins)
    return winners[2].narrow(len(left).bit_length() + 1)


def _difference(numerators: Shared, denominators: Shared) -> Shared:
    products = multiply(numerators, denominators)
    return products[0] - products[1]


def _is_negative_in_two_parts(numerators: Shared, denominators: Shared, shift: int, doubt: int) -> SharedBits:
    """Shortened numerators settle all but the close calls, and those are small enough to be exact."""
    rough = at_least(_difference(truncate(numerators, shift), denominators), [-doubt, doubt])
    return ~rough[0] ^ both(rough[0] ^ rough[1], is_negative(_difference(numerators, denominators)))
