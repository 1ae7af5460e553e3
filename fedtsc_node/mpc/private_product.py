"""The product of two parties' private matrices, of any size, through π_SDP."""

from dataclasses import dataclass, replace

import numpy as np

from fedtsc_node.crypto.layout import Layout, Shape, best_layout
from fedtsc_node.crypto.rlwe import MOST_MESSAGE_BITS
from fedtsc_node.mpc.group import Group
from fedtsc_node.mpc.scaling import widen
from fedtsc_node.mpc.shared import Shared, concatenate, to_signed

WIDEST_RING = MOST_MESSAGE_BITS
_LONGEST_INNER = 1 << 13
# With fewer, a collective product sends more than the pairs do.
_FEWEST_KEYHOLDERS = 4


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

    layout, is_flipped = layout_for(factors, bits, dropped)
    dot = pair.peers[1 - pair.me].dot
    if not layout:
        return _in_two_parts(pair, own, replace(factors, left_bits=left_bits), bits).drop(dropped)
    if is_flipped:
        share = (dot.encrypt_right(own.T, layout) if holds_left else dot.multiply_left(own.T, layout)).T
    else:
        share = dot.multiply_left(own, layout) if holds_left else dot.encrypt_right(own, layout)
    return Shared(pair, share, bits - dropped)


def small_product(pair: Group, own: np.ndarray, factors: Factors, bound: float, bits: int) -> Shared:
    """As `private_product`, if no entry of the result is larger than `bound`.

    A ciphertext's modulus is mostly room for noise, so two small results share a slot for little more than
    the cost of one: the right matrix's second half of columns is added to its first, `width` bits up.
    """
    halved, width = _doubled_up(factors, bound)
    if not halved:
        return private_product(pair, own, factors, bits)
    if pair.me != factors.left_owner:
        first, second = np.hsplit(np.pad(own.astype(np.int64), [(0, 0), (0, factors.columns % 2)]), 2)
        own = first + (second << width)
    both = private_product(pair, own, halved, 2 * width)
    low = widen(both.narrow(width), max(bits, both.bits))
    # What is left is a multiple of 2^width, so it is divided exactly if one party rounds down and one up.
    rest = (both - low).share
    high = Shared(pair, rest >> np.uint64(width) if pair.leads else -(-rest >> np.uint64(width)), width)
    return concatenate([low.narrow(bits), widen(high, bits)], axis=1)[:, : factors.columns]


def _doubled_up(factors: Factors, bound: float) -> tuple[Factors | None, int]:
    """The factors with two columns in one, if they fit, and the ring in which a pair can widen a result."""
    width = int(bound).bit_length() + 2
    halved = replace(factors, columns=(factors.columns + 1) // 2, right_bits=factors.right_bits + width + 1)
    return halved if 2 * width <= WIDEST_RING and factors.columns > 1 else None, width


def layout_for(factors: Factors, bits: int, dropped: int) -> tuple[Layout | None, bool]:
    """The cheapest, and whether it is the left matrix that it encrypts. None if one product cannot do it."""
    rows, inner, columns = factors.rows, factors.inner, factors.columns
    straight = best_layout(Shape(rows, inner, columns, bits, min(bits, factors.left_bits), dropped))
    flipped = best_layout(Shape(columns, inner, rows, bits, min(bits, factors.right_bits), dropped))
    return (
        (flipped, True) if flipped and not (straight and straight.cost <= flipped.cost) else (straight, False)
    )


def collective_layout(factors: Factors, bits: int, parties: int) -> Layout | None:
    """For two matrices that all the parties share, if one product costs less than one in each pair."""
    if parties < _FEWEST_KEYHOLDERS or bits > WIDEST_RING:
        return None
    shape = Shape(
        factors.rows, factors.inner, factors.columns, bits, min(bits, factors.left_bits), 0, parties
    )
    together, in_a_pair = best_layout(shape), layout_for(factors, bits, 0)[0]
    return together if together and in_a_pair and together.cost < (parties - 1) * in_a_pair.cost else None


def two_parts(factors: Factors) -> tuple[Factors, Factors, int]:
    """Halve the inner size, or the left entries' width, when one product would leave too much noise.

    The last is the power of two that the second part counts for.
    """
    if factors.inner > _LONGEST_INNER:
        cut = factors.inner // 2
        return replace(factors, inner=cut), replace(factors, inner=factors.inner - cut), 0
    cut = factors.left_bits // 2
    return replace(factors, left_bits=cut + 1), replace(factors, left_bits=factors.left_bits - cut), cut


def _in_two_parts(pair: Group, own: np.ndarray, factors: Factors, bits: int) -> Shared:
    holds_left, (first, second, shift) = pair.me == factors.left_owner, two_parts(factors)
    if shift:
        low, high = (own & ((1 << shift) - 1), own >> shift) if holds_left else (own, own)
    else:
        low, high = np.split(own, [first.inner], axis=int(holds_left))
    return private_product(pair, low, first, bits) + private_product(pair, high, second, bits - shift).lifted(
        shift
    )
