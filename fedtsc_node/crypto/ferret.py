"""Silent random OT between two parties, in both directions at once.

The extension is Ferret (Yang, Weng, Lan, Zhang and Wang, CCS 2020, §6 and Figure 9) for semi-honest parties
with regular noise. Its single-point COT is that of Half-Tree (Guo et al., EUROCRYPT 2023, Figures 3 and 4).
Outputs pass through the hash π(x) ⊕ x of Guo, Katz, Wang and Yu (S&P 2020, §7.2), and the trees use the
circular one of their §7.3.

In a correlated OT (COT) the sender holds a block, and the chooser holds that block plus Δ times its choice.

1. Once: SoftSpokenOT gives k + t·h base COTs (`SilentOT.__init__`).
2. Multi-point COT: t·h of them give t single-point COTs, each from one tree of depth h (`_share_trees`,
   `_expand_trees`). The sender's n leaves are s. The chooser's are r = s + e·Δ, where e has one 1 in each
   tree.
3. LPN: the other k are v at the sender and w = v + u·Δ at the chooser. The sender's output is y = v·A + s,
   and the chooser's is z = w·A + r = y + x·Δ, with choices x = u·A + e (`_encode`).
4. The last outputs become the next iteration's base COTs (`_extend`).
5. Hashing y, y + Δ and z turns each other COT into a random OT (`take`).

======  ======================================================================
Paper   Here
======  ======================================================================
n       OUTPUTS
k       DIMENSION
t, h    TREES, DEPTH
A, d    `_Code`, with ROW_WEIGHT ones for each output
Δ       `_delta`. It is odd and a sender's blocks are even, so a chooser's
        block has its choice (u, e or x) in its lowest bit
v, w    `_base[:DIMENSION]`, in directions 0 and 1
s, r    `_leaves`, likewise, for one batch of trees at a time
======  ======================================================================
"""

import math
from typing import NamedTuple

import numpy as np

from fedtsc_node.crypto import _ot, softspoken
from fedtsc_node.crypto.generator import Generator, Permutation
from fedtsc_node.transport.link import Link

# The set `ferret_b9` of emp-ot's page "LPN security parameters". Its cheapest known attack, among
# information set decoding and the hybrid and algebraic attacks on regular LPN, costs 2^144.
TREES = 2400
DEPTH = 9
DIMENSION = 1 << 16
ROW_WEIGHT = 10

OUTPUTS = TREES << DEPTH
_BASE = DIMENSION + TREES * DEPTH
# Trees are expanded only when they are needed, a batch at a time, so that they stay in cache.
_BATCH_TREES = 16
_BATCH_ROWS = _BATCH_TREES << DEPTH
_BATCHES = TREES // _BATCH_TREES
# The last batches become the next extension's base OTs.
_USABLE = OUTPUTS - math.ceil(_BASE / _BATCH_ROWS) * _BATCH_ROWS

# What one end sends: for each OT that it takes, and to start with.
_BLOCK_BYTES = 16
_EXTENSION_BYTES = TREES * (DEPTH - 1) * _BLOCK_BYTES
BYTES_PER_OT = _EXTENSION_BYTES / _USABLE
SET_UP_BYTES = _BASE * softspoken.BYTES_PER_OT + _EXTENSION_BYTES


class RandomOTs(NamedTuple):
    """As the sender, we hold `zero` and `one`. As the chooser, we hold the peer's message `chosen`."""

    zero: np.ndarray
    one: np.ndarray
    choice: np.ndarray
    chosen: np.ndarray


class _Code:
    """The public sparse LPN matrix: for each output, the base OTs that it sums. It is AES on counters."""

    def __init__(self, key: bytes) -> None:
        self._blocks = _BATCH_ROWS * ROW_WEIGHT // 8
        self._aes = Permutation(key, self._blocks)
        self._counters = np.arange(2 * self._blocks, dtype=np.uint64).reshape(-1, 2)
        self.rows = self._aes.outputs[1:-1].view(np.uint16).reshape(_BATCH_ROWS, ROW_WEIGHT)

    def turn_to(self, batch: int) -> None:
        np.add(self._counters, np.uint64(batch * self._counters.size), out=self._aes.inputs[1:-1])
        self._aes(self._blocks)


def _aligned(*shape: int) -> np.ndarray:
    """Room in which no OT's two blocks straddle a cache line."""
    room = np.empty(math.prod(shape) + 8, np.uint64)
    return room[-room.ctypes.data % 64 // 8 :][: math.prod(shape)].reshape(shape)


class SilentOT:
    """Both ends must call `take` with the same counts, at the same places in their conversation.

    Arrays of blocks end in (direction, word): first our block as the sender, then as the chooser.
    """

    def __init__(self, link: Link, first: bool, secret: Generator, common: Generator) -> None:
        self._link, self._common = link, common
        self._delta = secret.draw(2) | np.array([1, 0], np.uint64)
        self._base, self._next_base = _aligned(2, OUTPUTS - _USABLE, 2, 2)
        self._base[:_BASE] = softspoken.correlated_ots(link, first, self._delta, _BASE, secret, common)
        self._nodes = _aligned(1 << DEPTH, 2 * _BATCH_TREES, 2)
        self._leaves = self._nodes.reshape(_BATCH_ROWS, 2, 2)
        self._tree_hash = Permutation(common.seed(), _BATCH_ROWS)
        self._hash = Permutation(common.seed(), 3 * _BATCH_ROWS)
        self._share_trees()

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
        batch, start = divmod(self._used, _BATCH_ROWS)
        if not start:
            # One guess at delta can be tried against all the OTs that share a key.
            self._hash.change_key(self._common.seed())
            self._code.turn_to(batch)
            self._expand_trees(self._roots[batch], self._offsets, self._sums[batch], self._sides[batch])
        rows = slice(start, min(start + most, _BATCH_ROWS))
        _ot.encode(self._code.rows[rows], self._base, self._leaves[rows], self._delta, self._hash.inputs)
        self._used += rows.stop - start
        return rows.stop - start

    def _extend(self) -> None:
        for kept in self._next_base.reshape(-1, _BATCH_ROWS, 2, 2):
            self._encode(_BATCH_ROWS)
            kept[:] = self._hash.inputs[1:-1].reshape(3, _BATCH_ROWS, 2)[::2].swapaxes(0, 1)
        self._base, self._next_base = self._next_base, self._base
        self._tree_hash.change_key(self._common.seed())
        self._share_trees()

    def _share_trees(self) -> None:
        """Send each level's sum of our trees, under a base OT, and learn one side's sum of the peer's."""
        # Each extension has a matrix of its own, so that no work on one helps against the next.
        self._code = _Code(self._common.seed())
        level_ots = self._base[DIMENSION:_BASE].reshape(_BATCHES, DEPTH, _BATCH_TREES, 2, 2)
        # The first level's message would be uniform, so a common coin stands in for it and fixes the root.
        self._roots = level_ots[:, 0] ^ self._common.draw((_BATCHES, _BATCH_TREES, 1, 2))
        self._sides = (level_ots[..., 1, 0] & 1).astype(np.uint8)
        own = np.zeros((_BATCHES // 2, DEPTH - 1, 2 * _BATCH_TREES, 2), np.uint64)
        for roots, sums in zip(self._roots[:, :, 0].reshape(len(own), -1, 2), own, strict=True):
            self._expand_trees(roots, self._delta, sums, None)
        by_batch = (
            own.reshape(len(own), DEPTH - 1, 2, _BATCH_TREES, 2)
            .swapaxes(1, 2)
            .reshape(_BATCHES, DEPTH - 1, -1, 2)
        )
        self._sums = level_ots[:, 1:].copy()
        self._sums[..., 1, :] ^= self._link.exchange(by_batch ^ level_ots[:, 1:, :, 0])
        # The peer's first two nodes are alike to us: one is true, and the other is off by its delta.
        self._offsets = np.tile([self._delta, np.zeros(2, np.uint64)], (_BATCH_TREES, 1))
        self._used = 0

    def _expand_trees(
        self, roots: np.ndarray, offsets: np.ndarray, sums: np.ndarray, sides: np.ndarray | None
    ) -> None:
        self._nodes[0] = roots.reshape(-1, 2)
        self._nodes[1] = self._nodes[0] ^ offsets
        _ot.expand_trees(self._nodes, sums.reshape(DEPTH - 1, -1, 2), sides, self._tree_hash)
