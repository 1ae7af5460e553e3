"""Silent random OT between two parties, in both directions at once.

The extension is Ferret (Yang, Weng, Lan, Zhang and Wang, CCS 2020) for semi-honest parties with
regular noise, on the correlated trees of Half-Tree (Guo et al., EUROCRYPT 2023). Outputs pass through
the correlation-robust hash π(x) ⊕ x of Guo, Katz, Wang and Yu (S&P 2020).
"""

from functools import cache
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
# Working sets of these sizes stay in the second-level cache.
_TREES_AT_ONCE = 32
_ROWS_AT_ONCE = 4096


class RandomOTs(NamedTuple):
    """As the sender, we hold `zero` and `one`. As the chooser, we hold the peer's message `chosen`."""

    zero: np.ndarray
    one: np.ndarray
    choice: np.ndarray
    chosen: np.ndarray


@cache
def _code() -> np.ndarray:
    """The public sparse LPN matrix: for each output, the base OTs that it sums."""
    return Generator(b"FedTSC LPN code.").draw((OUTPUTS, ROW_WEIGHT), np.uint16)


def _aligned_bases() -> np.ndarray:
    """Room for two sets of base OTs, placed so that no OT's two blocks straddle a cache line."""
    room = np.empty(8 * _BASE + 4, np.uint64)
    return room[-room.ctypes.data % 32 // 8 :][: 8 * _BASE].reshape(2, _BASE, 2, 2)


class SilentOT:
    """Both ends must call `take` with the same counts, at the same places in their conversation."""

    def __init__(self, link: Link, secret: Generator, common: Generator) -> None:
        self._link, self._secret, self._common = link, secret, common
        self._delta = secret.draw(2) | np.array([1, 0], np.uint64)
        self._base, self._next_base = _aligned_bases()
        self._next_base[:] = correlated_ots(link, self._delta, _BASE, secret)
        self._leaves = np.empty((2, OUTPUTS, 2), np.uint64)
        self._blocks = np.empty((_ROWS_AT_ONCE, 3, 2), np.uint64)
        self._used = OUTPUTS

    def take(self, shape: tuple[int, ...]) -> RandomOTs:
        """Fresh OTs of 64-bit messages."""
        zero, one, chosen = (np.empty(shape, np.uint64) for _ in range(3))
        ots = RandomOTs(zero, one, np.empty(shape, np.uint8), chosen)
        flat = [array.reshape(-1) for array in ots]
        done = 0
        while done < zero.size:
            if self._used == OUTPUTS:
                self._extend()
            blocks = self._encode(min(_ROWS_AT_ONCE, zero.size - done, OUTPUTS - self._used))
            _ot.finish_hash(blocks, self._hash(blocks), done, *flat)
            done += len(blocks)
        return ots

    def _encode(self, count: int) -> np.ndarray:
        """The next correlated OTs, each as (q, q ⊕ delta, chooser's block)."""
        blocks = self._blocks[:count]
        _ot.encode(_code(), self._base, self._leaves, self._delta, self._used, blocks)
        self._used += count
        return blocks

    def _extend(self) -> None:
        self._base, self._next_base = self._next_base, self._base
        # New keys keep an attacker's guesses from applying to all of a job's OTs at once.
        self._hash = Permutation(self._common.seed(), 3 * _ROWS_AT_ONCE)
        permutation = Permutation(self._common.seed(), _TREES_AT_ONCE << DEPTH)
        level_ots = self._base[DIMENSION:].reshape(-1, DEPTH, _TREES_AT_ONCE, 2, 2)
        forests = self._leaves.reshape(2, len(level_ots), -1, 2)

        sums = np.stack([self._grow_own(nodes, permutation) for nodes in forests[0]])
        known = self._link.exchange(sums ^ level_ots[..., 0, :]) ^ level_ots[..., 1, :]
        sides = (level_ots[..., 1, 0] & 1).astype(np.uint8)
        for nodes, known_sums, known_sides in zip(forests[1], known, sides, strict=True):
            _grow_punctured(nodes, permutation, known_sums, known_sides)

        self._used = 0
        while self._used < _BASE:
            start = self._used
            blocks = self._encode(min(_ROWS_AT_ONCE, _BASE - start))
            self._next_base[start : self._used] = blocks[:, ::2]

    def _grow_own(self, nodes: np.ndarray, permutation: Permutation) -> np.ndarray:
        """Fill `nodes` with the leaves of some trees. Returns each level's sum of left children."""
        sums = np.zeros((DEPTH, _TREES_AT_ONCE, 2), np.uint64)
        sums[0] = nodes[:_TREES_AT_ONCE] = self._secret.draw((_TREES_AT_ONCE, 2))
        nodes[_TREES_AT_ONCE : 2 * _TREES_AT_ONCE] = sums[0] ^ self._delta
        for level in range(1, DEPTH):
            _branch(nodes, level, permutation, sums[level])
        return sums


def _grow_punctured(nodes: np.ndarray, permutation: Permutation, sums: np.ndarray, sides: np.ndarray) -> None:
    """Rebuild the peer's trees from one side's sum at each level. One leaf of each is off by its delta."""
    nodes[:_TREES_AT_ONCE] = nodes[_TREES_AT_ONCE : 2 * _TREES_AT_ONCE] = sums[0]
    punctured = np.arange(_TREES_AT_ONCE) + _TREES_AT_ONCE * (1 - sides[0].astype(np.intp))
    for level in range(1, DEPTH):
        _branch(nodes, level, permutation, sums[level])
        _ot.mend(nodes, _TREES_AT_ONCE << level, sums[level], sides[level], punctured, level == DEPTH - 1)


def _branch(nodes: np.ndarray, level: int, permutation: Permutation, sums: np.ndarray) -> None:
    """Replace each node x by H(x) and append x ⊕ H(x), adding the left children to `sums`."""
    parents = _TREES_AT_ONCE << level
    # The right children's room holds the hash's input until they are written.
    _ot.mix(nodes, parents)
    _ot.branch(nodes, permutation(nodes[parents : 2 * parents]), sums, level == DEPTH - 1)
