"""Silent random OT between two parties, in both directions at once.

The extension is Ferret (Yang, Weng, Lan, Zhang and Wang, CCS 2020) for semi-honest parties with
regular noise, on the correlated trees of Half-Tree (Guo et al., EUROCRYPT 2023). Outputs pass through
the correlation-robust hash π(x) ⊕ x of Guo, Katz, Wang and Yu (S&P 2020).
"""

import math
from typing import NamedTuple

import numpy as np

from fedtsc_node.crypto import _ot
from fedtsc_node.crypto.generator import Generator, Permutation
from fedtsc_node.crypto.iknp import correlated_ots
from fedtsc_node.transport.link import Link

# The set `ferret_b9` of emp-ot's page "LPN security parameters". Its cheapest known attack, among
# information set decoding and the hybrid and algebraic attacks on regular LPN, costs 2^144.
TREES = 2400
DEPTH = 9
DIMENSION = 1 << 16
ROW_WEIGHT = 10

OUTPUTS = TREES << DEPTH
_BASE = DIMENSION + TREES * DEPTH
# Leaves are grown only when they are needed, a grove at a time, so that they stay in cache.
_GROVE_TREES = 16
_GROVE_ROWS = _GROVE_TREES << DEPTH
_GROVES = TREES // _GROVE_TREES
# The last groves become the next extension's base OTs.
_USABLE = OUTPUTS - math.ceil(_BASE / _GROVE_ROWS) * _GROVE_ROWS

# What one end sends: for each OT that it takes, and to start with.
_BLOCK_BYTES = 16
_EXTENSION_BYTES = TREES * (DEPTH - 1) * _BLOCK_BYTES
BYTES_PER_OT = _EXTENSION_BYTES / _USABLE
SET_UP_BYTES = _BASE * _BLOCK_BYTES + _EXTENSION_BYTES


class RandomOTs(NamedTuple):
    """As the sender, we hold `zero` and `one`. As the chooser, we hold the peer's message `chosen`."""

    zero: np.ndarray
    one: np.ndarray
    choice: np.ndarray
    chosen: np.ndarray


class _Code:
    """The public sparse LPN matrix: for each output, the base OTs that it sums. It is AES on counters."""

    def __init__(self, key: bytes) -> None:
        self._blocks = _GROVE_ROWS * ROW_WEIGHT // 8
        self._aes = Permutation(key, self._blocks)
        self._counters = np.arange(2 * self._blocks, dtype=np.uint64).reshape(-1, 2)
        self.rows = self._aes.outputs[1:-1].view(np.uint16).reshape(_GROVE_ROWS, ROW_WEIGHT)

    def turn_to(self, grove: int) -> None:
        np.add(self._counters, np.uint64(grove * self._counters.size), out=self._aes.inputs[1:-1])
        self._aes(self._blocks)


def _aligned(*shape: int) -> np.ndarray:
    """Room in which no OT's two blocks straddle a cache line."""
    room = np.empty(math.prod(shape) + 8, np.uint64)
    return room[-room.ctypes.data % 64 // 8 :][: math.prod(shape)].reshape(shape)


class SilentOT:
    """Both ends must call `take` with the same counts, at the same places in their conversation.

    Arrays of blocks end in (direction, word): first our block as the sender, then as the chooser.
    """

    def __init__(self, link: Link, secret: Generator, common: Generator) -> None:
        self._link, self._common = link, common
        self._delta = secret.draw(2) | np.array([1, 0], np.uint64)
        self._base, self._next_base = _aligned(2, OUTPUTS - _USABLE, 2, 2)
        self._base[:_BASE] = correlated_ots(link, self._delta, _BASE, secret, common)
        self._nodes = _aligned(1 << DEPTH, 2 * _GROVE_TREES, 2)
        self._leaves = self._nodes.reshape(_GROVE_ROWS, 2, 2)
        self._tree_hash = Permutation(common.seed(), _GROVE_ROWS)
        self._hash = Permutation(common.seed(), 3 * _GROVE_ROWS)
        self._plant()

    def take(self, shape: tuple[int, ...], bits: int = 64) -> RandomOTs:
        """Fresh OTs, with messages of the narrowest unsigned type that has `bits` bits."""
        size, done = math.prod(shape), 0
        messages, choice = np.empty((3, size), np.min_scalar_type((1 << bits) - 1)), np.empty(size, np.uint8)
        while done < size:
            if self._used == _USABLE:
                self._extend()
            count = self._encode(size - done)
            self._hash(3 * count)
            _ot.finish_hash(messages, choice, done, count, self._hash.inputs, self._hash.outputs)
            done += count
        zero, one, chosen = messages.reshape(3, *shape)
        return RandomOTs(zero, one, choice.reshape(shape), chosen)

    def _encode(self, most: int) -> int:
        """Put some of the next correlated OTs in the hash's inputs, and return their number."""
        grove, start = divmod(self._used, _GROVE_ROWS)
        if not start:
            # One guess at delta can be tried against all the OTs that share a key.
            self._hash.change_key(self._common.seed())
            self._code.turn_to(grove)
            self._grow(self._roots[grove], self._offsets, self._sums[grove], self._sides[grove])
        rows = slice(start, min(start + most, _GROVE_ROWS))
        _ot.encode(self._code.rows[rows], self._base, self._leaves[rows], self._delta, self._hash.inputs)
        self._used += rows.stop - start
        return rows.stop - start

    def _extend(self) -> None:
        for kept in self._next_base.reshape(-1, _GROVE_ROWS, 2, 2):
            self._encode(_GROVE_ROWS)
            kept[:] = self._hash.inputs[1:-1].reshape(3, _GROVE_ROWS, 2)[::2].swapaxes(0, 1)
        self._base, self._next_base = self._next_base, self._base
        self._tree_hash.change_key(self._common.seed())
        self._plant()

    def _plant(self) -> None:
        """Send each level's sum of our trees, under a base OT, and learn one side's sum of the peer's."""
        # Each extension has a matrix of its own, so that no work on one helps against the next.
        self._code = _Code(self._common.seed())
        level_ots = self._base[DIMENSION:_BASE].reshape(_GROVES, DEPTH, _GROVE_TREES, 2, 2)
        # The first level's message would be uniform, so a common coin stands in for it and fixes the root.
        self._roots = level_ots[:, 0] ^ self._common.draw((_GROVES, _GROVE_TREES, 1, 2))
        self._sides = (level_ots[..., 1, 0] & 1).astype(np.uint8)
        own = np.zeros((_GROVES // 2, DEPTH - 1, 2 * _GROVE_TREES, 2), np.uint64)
        for roots, sums in zip(self._roots[:, :, 0].reshape(len(own), -1, 2), own, strict=True):
            self._grow(roots, self._delta, sums, None)
        by_grove = (
            own.reshape(len(own), DEPTH - 1, 2, _GROVE_TREES, 2)
            .swapaxes(1, 2)
            .reshape(_GROVES, DEPTH - 1, -1, 2)
        )
        self._sums = level_ots[:, 1:].copy()
        self._sums[..., 1, :] ^= self._link.exchange(by_grove ^ level_ots[:, 1:, :, 0])
        # The peer's first two nodes are alike to us: one is true, and the other is off by its delta.
        self._offsets = np.tile([self._delta, np.zeros(2, np.uint64)], (_GROVE_TREES, 1))
        self._used = 0

    def _grow(
        self, roots: np.ndarray, offsets: np.ndarray, sums: np.ndarray, sides: np.ndarray | None
    ) -> None:
        self._nodes[0] = roots.reshape(-1, 2)
        self._nodes[1] = self._nodes[0] ^ offsets
        _ot.grow(self._nodes, sums.reshape(DEPTH - 1, -1, 2), sides, self._tree_hash)
