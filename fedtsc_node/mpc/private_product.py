"""The product of two parties' private matrices, of any size, through π_SDP."""

from dataclasses import dataclass, replace

import numpy as np

from fedtsc_node.crypto.layout import Shape, best_layout
from fedtsc_node.crypto.rlwe import MOST_MESSAGE_BITS
from fedtsc_node.mpc.group import Group
from fedtsc_node.mpc.shared import Shared, to_ring, to_signed

WIDEST_RING = MOST_MESSAGE_BITS
_LONGEST_INNER = 1 << 13


@dataclass(frozen=True)
class Factors:
    """The public description of a product. Entries are signed integers of the given widths."""

    left_owner: int
    rows: int
    inner: int
    columns: int
    left_bits: int
    right_bits: int


def private_product(pair: Group, own: np.ndarray, factors: Factors, bits: int, dropped: int = 0) -> Shared:
    """Shares of left · right modulo 2^bits, for bits ≤ 54. Each party of the pair passes its own matrix.

    With `dropped`, the result is divided by 2^dropped in a ring that much smaller, within 1.5 units.
    """
    if bits > WIDEST_RING:
        raise ValueError(f"a private product works modulo at most 2^{WIDEST_RING}")
    left_bits, right_bits = min(bits, factors.left_bits), min(bits, factors.right_bits)
    holds_left = pair.me == factors.left_owner
    own = to_signed(own, left_bits if holds_left else right_bits)

    # Either party may be the one that encrypts.
    straight = best_layout(Shape(factors.rows, factors.inner, factors.columns, bits, left_bits, dropped))
    flipped = best_layout(Shape(factors.columns, factors.inner, factors.rows, bits, right_bits, dropped))
    dot = pair.peers[1 - pair.me].dot
    if straight and not (flipped and flipped.cost < straight.cost):
        share = dot.multiply_left(own, straight) if holds_left else dot.encrypt_right(own, straight)
    elif flipped:
        share = (dot.encrypt_right(own.T, flipped) if holds_left else dot.multiply_left(own.T, flipped)).T
    else:
        return _in_two_parts(pair, own, replace(factors, left_bits=left_bits), bits).drop(dropped)
    return Shared(pair, share, bits - dropped)


def _in_two_parts(pair: Group, own: np.ndarray, factors: Factors, bits: int) -> Shared:
    """Halve the inner size, or the left entries' width, when one product would leave too much noise."""
    holds_left = pair.me == factors.left_owner
    if factors.inner > _LONGEST_INNER:
        cut = factors.inner // 2
        first, second = np.split(own, [cut], axis=int(holds_left))
        total = private_product(pair, first, replace(factors, inner=cut), bits)
        return total + private_product(pair, second, replace(factors, inner=factors.inner - cut), bits)
    cut = factors.left_bits // 2
    low, high = (own & ((1 << cut) - 1), own >> cut) if holds_left else (own, own)
    total = private_product(pair, low, replace(factors, left_bits=cut + 1), bits)
    upper = private_product(pair, high, replace(factors, left_bits=factors.left_bits - cut), bits - cut)
    return total + Shared(pair, upper.share * to_ring(1 << cut), bits)
