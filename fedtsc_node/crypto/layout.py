"""How a matrix product is packed into polynomials, chosen from public sizes alone.

The ring is read as `width` columns, each a polynomial in Y = X^width with `period` coefficients.
A ciphertext packs `inner_pack` rows of the right matrix, and a multiplier packs a tile of `row_pack`
by `inner_pack` entries of the left one, as in Cheetah (Huang, Lu, Hong and Ding, USENIX Security
2022). With a period of 1 this is the plain matrix product on coefficients of Bae, Cheon, Hanrot,
Park and Stehlé (CRYPTO 2024).
"""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

from fedtsc_node.crypto import rlwe
from fedtsc_node.crypto.ring import DEGREE, LEAST_WIDTH

# The evaluator holds this many ciphertexts at once, at up to 0.4 MB each.
_MOST_CIPHERTEXTS = 128
# Limbs are uniform in 32 bits, so a float sum of their products has a deviation of at most 2^(30.2 + room).
# With no transform, such a sum is exact while under 2^51, which is thirteen deviations.
_PLAIN_ROOM_BITS = 17
# A transform rounds, and constant multipliers give its error a heavier tail than a Gaussian's. This room
# keeps the worst error that structured inputs have shown under an eighth, where a half would be wrong.
_FLOAT_ROOM_BITS = 13
# A product that drops low bits need not decrypt exactly: rounding a then errs by σ = 0.08 units.
_SPARED_BITS = 2
# Weights of the cost model, in bytes that take as long on a link of about 1 Gbit/s.
_COST_PER_TRANSFORM = 0.25 * DEGREE
_COST_PER_MULTIPLY_ADD = 0.006


@dataclass(frozen=True)
class Shape:
    """A product of (rows × inner) by (inner × columns) modulo 2^bits, less its lowest `dropped` bits."""

    rows: int
    inner: int
    columns: int
    bits: int
    multiplier_bits: int
    dropped: int
    # How many parties hold a share of the key: more than one in a collective product.
    keyholders: int = 1

    @property
    def summed_bits(self) -> int:
        """The bits by which a sum over the keyholders is larger than one of its terms."""
        return (self.keyholders - 1).bit_length()


@dataclass(frozen=True)
class Layout:
    shape: Shape
    row_pack: int
    inner_pack: int

    @property
    def period(self) -> int:
        return self.row_pack * self.inner_pack

    @property
    def width(self) -> int:
        return DEGREE // self.period

    @property
    def inputs(self) -> int:
        """Ciphertexts sent for each block of `width` columns."""
        return math.ceil(self.shape.inner / self.inner_pack)

    @property
    def outputs(self) -> int:
        """Ciphertexts returned for each block of `width` columns."""
        return math.ceil(self.shape.rows / self.row_pack)

    @property
    def multiplier_sum(self) -> int:
        return self.shape.inner * self.row_pack << (self.shape.multiplier_bits - 1)

    @cached_property
    def limbs(self) -> int:
        return rlwe.limbs_needed(
            self.shape.bits + self.shape.summed_bits, self.multiplier_sum, self.shape.keyholders
        )

    @property
    def digit_bits(self) -> int:
        """Multipliers are split into signed digits of this size."""
        room = _PLAIN_ROOM_BITS if self.period == 1 else _FLOAT_ROOM_BITS
        return room + 1 - math.ceil(math.log2(self.shape.inner * self.row_pack) / 2)

    @property
    def digits(self) -> int:
        return math.ceil(self.shape.multiplier_bits / max(self.digit_bits, 1))

    @property
    def a_bits(self) -> int:
        return (
            self.shape.bits - self.shape.dropped + rlwe.A_EXTRA_BITS - _SPARED_BITS * (self.shape.dropped > 0)
        )

    @property
    def b_bits(self) -> int:
        return self.shape.bits - self.shape.dropped + rlwe.B_EXTRA_BITS + self.shape.summed_bits

    @property
    def batch(self) -> int:
        """Outputs made together. More spread the cost of transforming the inputs, and fewer stay in cache."""
        return min(32, max(8, self.inputs // 2))

    @property
    def blocks(self) -> int:
        return math.ceil(self.shape.columns / self.width)

    @property
    def traffic(self) -> int:
        """Bytes in both directions, without the seeds. In a collective product, of each party on average."""
        columns, parties = self.shape.columns, self.shape.keyholders
        inputs = 4 * self.limbs * self.inputs * self.period * columns
        first_halves = self.outputs * self.blocks * DEGREE
        second_bytes = self.outputs * self.row_pack * columns * self.b_bits // 8
        if parties == 1:
            return inputs + first_halves * self.a_bits // 8 + second_bytes
        return (2 * (inputs + 4 * self.limbs * first_halves) + second_bytes) * (parties - 1) // parties

    @property
    def cost(self) -> float:
        parts, tiles = min(2, self.period), self.inputs * self.outputs * self.digits
        passes = self.inputs * math.ceil(self.outputs / self.batch) + self.outputs * self.digits
        work = _COST_PER_TRANSFORM * self.limbs * (3 * self.inputs + 4 * self.outputs + passes * parts / 2)
        work += _COST_PER_TRANSFORM * tiles * self.period / DEGREE * 4
        work += _COST_PER_MULTIPLY_ADD * tiles * 2 * self.limbs * DEGREE * parts
        return self.traffic + self.blocks * work


@lru_cache(maxsize=256)
def best_layout(shape: Shape) -> Layout | None:
    """None if the multipliers are too wide, or the inner size too long, for one product."""
    log = (DEGREE // LEAST_WIDTH).bit_length()
    layouts = (Layout(shape, 1 << rows, 1 << inner) for rows in range(log) for inner in range(log - rows))
    usable = [
        layout
        for layout in layouts
        if layout.limbs <= rlwe.MOST_LIMBS and layout.inputs <= _MOST_CIPHERTEXTS and layout.digit_bits >= 4
    ]
    return min(usable, key=lambda layout: layout.cost, default=None)
