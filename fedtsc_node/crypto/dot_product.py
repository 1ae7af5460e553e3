"""π_SDP, the secure dot product of Liang and Wang (PVLDB 15(12), 2022), as a private matrix product.

One party encrypts the right matrix under its own key. The other multiplies by its left matrix, adds a
uniform mask, sanitises the result and sends it back. They end with additive shares of the product.
"""

import math
from collections.abc import Iterator

import numpy as np

from fedtsc_client.errors import JobError
from fedtsc_node.crypto import ring, rlwe
from fedtsc_node.crypto.generator import SEED_BYTES, Generator
from fedtsc_node.crypto.layout import Layout
from fedtsc_node.crypto.packing import pack, packed_size, unpack
from fedtsc_node.crypto.ring import DEGREE
from fedtsc_node.transport.link import Link

# Digit rows in one BLAS call, and so ciphertexts in one message at most.
_ROWS_AT_ONCE = 32


class DotProduct:
    """One side calls `encrypt_right` while the other calls `multiply_left` with the same layout."""

    def __init__(self, link: Link, secret: Generator) -> None:
        self._link, self._secret = link, secret
        self._coefficients_returned = 0
        self._own_key = rlwe.SecretKey(secret)
        link.send(self._own_key.public_key())
        self._peer_key = rlwe.PublicKey(link.receive(rlwe.PUBLIC_KEY_BYTES), secret)

    def encrypt_right(self, right: np.ndarray, layout: Layout) -> np.ndarray:
        share = np.empty((layout.outputs, layout.row_pack, layout.shape.columns), np.uint64)
        blocks = list(_column_blocks(layout))
        self._send_encrypted(right[:, blocks[0]], layout)
        for index, block in enumerate(blocks):
            # Staying one block ahead keeps both sides busy and bounds what is in flight.
            if index + 1 < len(blocks):
                self._send_encrypted(right[:, blocks[index + 1]], layout)
            for batch in _batches(layout):
                self._receive_decrypted(share[batch, :, block], layout)
        return _finish(share, layout)

    def multiply_left(self, left: np.ndarray, layout: Layout) -> np.ndarray:
        """`left` holds signed integers of the layout's multiplier width."""
        self._coefficients_returned += layout.outputs * layout.row_pack * layout.shape.columns
        if self._coefficients_returned > rlwe.COEFFICIENTS_PER_LINK:
            raise JobError("the job is too large for the noise flooding to give 40-bit statistical security")
        masks = self._secret.draw((layout.outputs, layout.row_pack, layout.shape.columns))
        masks <<= np.uint64(64 - layout.shape.bits)
        for block in _column_blocks(layout):
            columns = block.stop - block.start
            slots = layout.output_slots[:, :columns]
            ciphertexts = self._receive_encrypted(columns, layout)
            for batch in _batches(layout):
                rows = left[batch.start * layout.row_pack : batch.stop * layout.row_pack]
                a = np.empty((batch.stop - batch.start, DEGREE), np.uint64)
                b = np.empty((len(a), *slots.shape), np.uint64)
                for index, total in enumerate(evaluate(rows, ciphertexts, layout)):
                    a[index], whole = self._peer_key.sanitise(total, layout.shape.bits)
                    b[index] = whole[slots]
                b -= masks[batch, :, block]
                self._link.send(
                    pack(_highest(a, layout.a_bits), layout.a_bits),
                    pack(_highest(b, layout.b_bits), layout.b_bits),
                )
        return _finish(masks, layout)

    def _send_encrypted(self, right: np.ndarray, layout: Layout) -> None:
        seed, halves = self._own_key.encrypt(encode_right(right, layout), layout.limbs)
        # Columns never mix, so those past the matrix's edge need not travel.
        self._link.send(seed, halves[..., _used_slots(right.shape[1], layout)])

    def _receive_encrypted(self, columns: int, layout: Layout) -> np.ndarray:
        count, limbs = layout.inputs, layout.limbs
        message = self._link.receive(SEED_BYTES + 4 * count * limbs * layout.period * columns)
        halves = np.zeros((count, 2, limbs, DEGREE), np.int32)
        halves[:, 0] = rlwe.uniform_half(message[:SEED_BYTES].tobytes(), count, limbs)
        halves[:, 1][..., _used_slots(columns, layout)] = (
            message[SEED_BYTES:].view(np.int32).reshape(count, limbs, -1)
        )
        return as_operand(halves, layout)

    def _receive_decrypted(self, out: np.ndarray, layout: Layout) -> None:
        a_shape = (len(out), DEGREE)
        split = packed_size(a_shape, layout.a_bits)
        message = self._link.receive(split + packed_size(out.shape, layout.b_bits))
        out[:] = unpack(message[split:], out.shape, layout.b_bits) << np.uint64(64 - layout.b_bits)
        slots = layout.output_slots[:, : out.shape[2]]
        for values, a in zip(out, unpack(message[:split], a_shape, layout.a_bits), strict=True):
            values -= self._own_key.pad(a, layout.a_bits)[slots]


def encode_right(right: np.ndarray, layout: Layout) -> np.ndarray:
    """One block of columns as message polynomials."""
    tiles = _padded(right.astype(np.uint64), layout.inputs * layout.inner_pack, right.shape[1])
    messages = np.zeros((layout.inputs, DEGREE), np.uint64)
    slots = layout.slots[: layout.inner_pack, : right.shape[1]]
    messages[:, slots.ravel()] = tiles.reshape(layout.inputs, -1) << np.uint64(64 - layout.shape.bits)
    return messages


def as_operand(halves: np.ndarray, layout: Layout) -> np.ndarray:
    """Ciphertexts of (input, half, limb, coefficient) as a matrix for each frequency of Y."""
    if layout.period == 1:
        return halves.reshape(1, len(halves), -1).astype(np.float64)
    by_power = halves.reshape(len(halves), 2 * layout.limbs, layout.period // 2, -1).transpose(2, 0, 1, 3)
    folded = by_power.astype(np.float64, order="C").view(np.complex128)
    return ring.transform(folded.reshape(layout.period // 2, len(halves), -1), axis=0)


def evaluate(left: np.ndarray, ciphertexts: np.ndarray, layout: Layout) -> Iterator[np.ndarray]:
    """The encrypted rows of the product, `row_pack` to a ciphertext, with uncarried limbs."""
    count = math.ceil(len(left) / layout.row_pack)
    product = _multipliers(left, count, layout) @ ciphertexts
    if layout.period > 1:
        product = ring.interpolate(product, axis=0).view(np.float64)
    by_output = product.reshape(len(product), count, layout.digits, 2, layout.limbs, -1)
    for digits in by_output.transpose(1, 2, 3, 4, 0, 5):
        total = np.zeros((2, layout.limbs, DEGREE), np.int64)
        for place, halves in enumerate(digits):
            for target, half in zip(total, halves, strict=True):
                values = np.ascontiguousarray(half).reshape(layout.limbs, DEGREE)
                ring.add_rounded(target, values, place * layout.digit_bits)
        yield total


def _multipliers(left: np.ndarray, count: int, layout: Layout) -> np.ndarray:
    """Tiles of signed digits, as a matrix of (output and digit, input) for each frequency of Y."""
    rest = _padded(left, count * layout.row_pack, layout.inputs * layout.inner_pack)
    tiles = rest.reshape(count, layout.row_pack, layout.inputs, layout.inner_pack)
    # Reversing the inner index makes a tile row's dot product land on one power of Y.
    rest = tiles[..., ::-1].transpose(1, 3, 0, 2).reshape(layout.period, count, layout.inputs)
    digits = np.empty((layout.period, count, layout.digits, layout.inputs))
    for place in range(layout.digits - 1):
        higher = (rest + (1 << (layout.digit_bits - 1))) >> layout.digit_bits
        digits[:, :, place] = rest - (higher << layout.digit_bits)
        rest = higher
    digits[:, :, -1] = rest
    matrices = digits.reshape(layout.period, -1, layout.inputs)
    if layout.period == 1:
        return matrices
    low, high = np.split(matrices, 2)
    return ring.transform(low + 1j * high, axis=0)


def _padded(matrix: np.ndarray, rows: int, columns: int) -> np.ndarray:
    padded = np.zeros((rows, columns), matrix.dtype)
    padded[: matrix.shape[0], : matrix.shape[1]] = matrix
    return padded


def _used_slots(columns: int, layout: Layout) -> np.ndarray | slice:
    return slice(None) if columns == layout.width else layout.slots[:, :columns].ravel()


def _column_blocks(layout: Layout) -> Iterator[slice]:
    return _slices(layout.shape.columns, layout.width)


def _batches(layout: Layout) -> Iterator[slice]:
    return _slices(layout.outputs, max(1, _ROWS_AT_ONCE // layout.digits))


def _slices(total: int, step: int) -> Iterator[slice]:
    return (slice(start, min(start + step, total)) for start in range(0, total, step))


def _highest(fractions: np.ndarray, bits: int) -> np.ndarray:
    """Round 64-bit fractions to `bits` bits, in place."""
    fractions += np.uint64((1 << (64 - bits)) >> 1)
    fractions >>= np.uint64(64 - bits)
    return fractions


def _finish(fractions: np.ndarray, layout: Layout) -> np.ndarray:
    shape = layout.shape
    return _highest(fractions.reshape(-1, shape.columns)[: shape.rows], shape.bits - shape.dropped)
