"""A matrix product on ciphertexts, tile by tile as its layout says."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np

from fedtsc_node.crypto import ring
from fedtsc_node.crypto.layout import Layout
from fedtsc_node.crypto.ring import DEGREE, LIMB_BITS


def encode_right(right: np.ndarray, layout: Layout) -> np.ndarray:
    """Rows of one block of columns as message polynomials."""
    count = math.ceil(len(right) / layout.inner_pack)
    tiles = _padded(right.astype(np.uint64), count * layout.inner_pack, layout.width)
    tiles <<= np.uint64(64 - layout.shape.bits)
    return _padded(tiles.reshape(count, -1), count, DEGREE)


def evaluate(left: np.ndarray, ciphertexts: np.ndarray, layout: Layout) -> np.ndarray:
    """The encrypted rows of the product, `row_pack` to a ciphertext, as (output, half, limb, coefficient)."""
    count = math.ceil(len(left) / layout.row_pack)
    multipliers = _multipliers(left, count, layout)
    totals = np.zeros((count, 2, layout.limbs, DEGREE), np.int64)
    for half, limb in product(range(2), range(layout.limbs)):
        spectra = ring.column_spectra(ciphertexts[half, :, limb], layout.period)
        digits = multipliers @ spectra.reshape(len(spectra), -1, layout.width)
        digits = digits.reshape(*spectra.shape[:2], count, layout.digits, layout.width)
        ring.add_columns(totals[:, half], digits, limb * LIMB_BITS, layout.digit_bits)
    return totals


def _multipliers(left: np.ndarray, count: int, layout: Layout) -> np.ndarray:
    """Tiles of signed digits: for each frequency, a matrix of (part, output, digit) by (part, input)."""
    rest = _padded(left, count * layout.row_pack, layout.inputs * layout.inner_pack)
    tiles = rest.reshape(count, layout.row_pack, layout.inputs, layout.inner_pack)
    # Reversing the inner index makes a tile row's dot product land on one power of Y.
    rest = tiles[..., ::-1].transpose(1, 3, 0, 2).reshape(layout.period, count, layout.inputs)
    size = count * layout.digits * layout.inputs
    room = np.zeros((layout.period, math.ceil(size / layout.width) * layout.width), np.int32)
    digits = room[:, :size].reshape(layout.period, count, layout.digits, layout.inputs)
    for place in range(layout.digits - 1):
        higher = (rest + (1 << (layout.digit_bits - 1))) >> layout.digit_bits
        digits[:, :, place] = rest - (higher << layout.digit_bits)
        rest = higher
    digits[:, :, -1] = rest
    polynomials = room.reshape(layout.period, -1, layout.width).swapaxes(0, 1).reshape(-1, DEGREE)
    spectra = ring.column_spectra(polynomials, layout.period)
    parts = spectra.reshape(*spectra.shape[:2], -1)[..., :size].reshape(*spectra.shape[:2], -1, layout.inputs)
    if layout.period == 1:
        return parts[:, 0]
    real, imaginary = parts.swapaxes(0, 1)
    return np.block([[real, -imaginary], [imaginary, real]])


def _padded(matrix: np.ndarray, rows: int, columns: int) -> np.ndarray:
    padded = np.zeros((rows, columns), matrix.dtype)
    padded[: matrix.shape[0], : matrix.shape[1]] = matrix
    return padded


def output_slots(polynomial: np.ndarray, layout: Layout) -> np.ndarray:
    return polynomial.reshape(layout.row_pack, layout.inner_pack, layout.width)[:, -1]


def column_blocks(layout: Layout) -> Iterator[slice]:
    return slices(layout.shape.columns, layout.width)


def batches(layout: Layout) -> Iterator[slice]:
    return slices(layout.outputs, layout.batch)


def slices(total: int, step: int) -> Iterator[slice]:
    return (slice(start, min(start + step, total)) for start in range(0, total, step))


def highest(fractions: np.ndarray, bits: int) -> np.ndarray:
    """Round 64-bit fractions to `bits` bits, in place."""
    fractions += np.uint64((1 << (64 - bits)) >> 1)
    fractions >>= np.uint64(64 - bits)
    return fractions


def finish(fractions: np.ndarray, layout: Layout) -> np.ndarray:
    shape = layout.shape
    return highest(fractions.reshape(-1, shape.columns)[: shape.rows], shape.bits - shape.dropped)
