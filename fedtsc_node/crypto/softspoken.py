"""Correlated OTs from base OTs: SoftSpokenOT (Roy, CRYPTO 2022) for semi-honest parties, with k = 4.

It is the extension of Ishai, Kilian, Nissim and Petrank (CRYPTO 2003) for a k-th of the bytes. The sender's
Δ is cut into pieces of k bits. For each piece:

1. The chooser grows a tree of 2^k seeds. Through k base OTs, the sender learns all but seed Δ.
2. Seed x expands to a row rₓ, with a bit for each OT. The chooser has u = Σ rₓ and v = Σ x·rₓ. The sender has
   w = Σ (x − Δ)·rₓ = v − Δ·u, for which it needs no seed Δ (§3.1).
3. The chooser sends u plus its choices, which the missing row hides. The sender adds Δ times that to w, and
   is left with v plus Δ times the choices (§3.2, with the repetition code).

Base OTs on a curve are slow, so only one direction has them. Its first outputs, hashed, are the other's.
"""

import hashlib

import numpy as np

from fedtsc_node.crypto import _ot, base_ot
from fedtsc_node.crypto.generator import SEED_BYTES, Generator
from fedtsc_node.transport.link import Link

_K = 4
_DELTA_BITS = 128
_TREES = _DELTA_BITS // _K
BYTES_PER_OT = _TREES // 8


def correlated_ots(
    link: Link, first: bool, delta: np.ndarray, count: int, secret: Generator, common: Generator
) -> np.ndarray:
    """Random correlated OTs in both directions, as an array of (count, direction, word).

    Exactly one end is `first`. Direction 0 is our block q as the sender. Direction 1 is our block as the
    chooser: the peer's q, plus the peer's delta if our choice is 1. Deltas are odd and every q is even, so
    the lowest bit of a chooser's block is its choice.
    """
    delta_bits = np.unpackbits(delta.view(np.uint8), bitorder="little")
    choices = secret.draw(-(-count // 64))
    if first:
        sender = _send(link, delta_bits, base_ot.choose(link, delta_bits), len(delta) + len(choices), common)
        spare, sender = np.split(sender, [_DELTA_BITS])
        offered = np.stack([_hashed(spare), _hashed(spare ^ delta)], axis=1)
        chooser = _choose(link, choices, offered, secret, common)
    else:
        chooser = _choose(link, np.append(delta, choices), base_ot.offer(link, _DELTA_BITS), secret, common)
        spare, chooser = np.split(chooser, [_DELTA_BITS])
        sender = _send(link, delta_bits, _hashed(spare), len(choices), common)
    return np.stack([sender, chooser], axis=1)[:count]


def _choose(
    link: Link, choices: np.ndarray, offered: np.ndarray, secret: Generator, common: Generator
) -> np.ndarray:
    """A block for each bit of `choices`. `offered` has both seeds of each base OT."""
    salts, nodes = common.draw((_TREES, SEED_BYTES), np.uint8), secret.draw((_TREES, 1, SEED_BYTES), np.uint8)
    # The seed for a bit of Δ unlocks the sum of the other side's nodes.
    level_sums = offered.reshape(_TREES, _K, 2, SEED_BYTES)[:, :, ::-1].copy()
    for level in range(_K):
        sides = _children(nodes, salts)
        level_sums[:, level] ^= np.bitwise_xor.reduce(sides, axis=2)
        nodes = sides.reshape(_TREES, -1, SEED_BYTES)
    link.send(level_sums)
    sums = _row_sums(nodes, len(choices), common)
    link.send(sums[:, 0, 0] ^ sums[:, 0, 1] ^ choices)
    return _blocks(sums[:, :, 1], choices)


def _send(
    link: Link, delta_bits: np.ndarray, chosen: np.ndarray, words: int, common: Generator
) -> np.ndarray:
    """64 blocks for each word. `chosen` has the seed that each bit of Δ chose."""
    salts, nodes = common.draw((_TREES, SEED_BYTES), np.uint8), np.zeros((_TREES, 1, SEED_BYTES), np.uint8)
    bits, chosen = delta_bits.reshape(_TREES, _K), chosen.reshape(_TREES, _K, SEED_BYTES)
    level_sums = link.receive_like(np.empty((_TREES, _K, 2, SEED_BYTES), np.uint8))
    trees, unknown = np.arange(_TREES), np.zeros(_TREES, int)
    for level in range(_K):
        sides, other = _children(nodes, salts), 1 - bits[:, level]
        sides[trees, :, unknown] = 0
        known = np.bitwise_xor.reduce(sides[trees, other], axis=1)
        sides[trees, other, unknown] = level_sums[trees, level, other] ^ chosen[:, level] ^ known
        nodes = sides.reshape(_TREES, -1, SEED_BYTES)
        unknown += bits[:, level] << level
    w = _row_sums(nodes, words, common)[trees[:, None], np.arange(_K), 1 - bits]
    corrections = link.receive_like(w[:, 0])
    return _blocks(w ^ corrections[:, None] * bits[..., None], 0)


def _children(nodes: np.ndarray, salts: np.ndarray) -> np.ndarray:
    """The next level, as (tree, side, parent, byte). A level's side is thus that bit of a leaf's number."""
    both = b"".join(
        hashlib.blake2b(node.tobytes(), digest_size=2 * SEED_BYTES, salt=salt.tobytes()).digest()
        for tree, salt in zip(nodes, salts, strict=True)
        for node in tree
    )
    return np.frombuffer(both, np.uint8).reshape(_TREES, -1, 2, SEED_BYTES).swapaxes(1, 2).copy()


def _row_sums(seeds: np.ndarray, words: int, common: Generator) -> np.ndarray:
    """For each (tree, bit, value), the sum of the rows rₓ whose x has that value in that bit."""
    sums = np.empty((_TREES, _K, 2, words), np.uint64)
    for tree, own, nonces in zip(sums, seeds, common.draw(seeds.shape, np.uint8), strict=True):
        streams = map(Generator, map(bytes, own), map(bytes, nonces), strict=True)
        # Unlike stacking, joining does not pass the interpreter to the other links' threads at each row.
        rows = np.frombuffer(b"".join(stream.draw(words).data for stream in streams), np.uint64)
        for bit in range(_K):
            np.bitwise_xor.reduce(rows.reshape(-1, 2, 1 << bit, words), axis=(0, 2), out=tree[bit])
    return sums


def _blocks(planes: np.ndarray, lowest_bits: np.ndarray | int) -> np.ndarray:
    """One block for each OT, from one plane for each bit of Δ."""
    planes = planes.reshape(_DELTA_BITS, -1).copy()
    planes[0] = lowest_bits
    blocks = np.empty((64 * planes.shape[1], 2), np.uint64)
    _ot.transpose_bits(planes, blocks)
    return blocks


def _hashed(blocks: np.ndarray) -> np.ndarray:
    """Seeds of random OTs, from the blocks of correlated ones."""
    return np.array([base_ot.seed_of(bytes([index]), block.tobytes()) for index, block in enumerate(blocks)])
