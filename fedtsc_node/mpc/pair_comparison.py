"""The sign of a value shared between two parties.

The carry into the top bit is found digit by digit with 1-out-of-16 OTs, as in the millionaires'
protocol of CrypTFlow2 (Rathee et al., CCS 2020), each made from four random OTs (Naor and Pinkas,
STOC 1999). The chooser's index includes its share of the previous carry, so no AND gate is needed.
The two parties swap roles at each digit, and each digit costs one message.
"""

import math

import numpy as np

from fedtsc_node.crypto.packing import pack, packed_size, unpack
from fedtsc_node.mpc import _shares
from fedtsc_node.mpc.group import Group
from fedtsc_node.mpc.shared import in_chunks

_FIRST_DIGIT_BITS = 4
_DIGIT_BITS = 3
_SENT_ENTRIES = 15


def stage_count(bits: int) -> int:
    """The digits below the top bit."""
    return 1 + max(0, math.ceil((bits - 1 - _FIRST_DIGIT_BITS) / _DIGIT_BITS))


def top_bit(group: Group, share: np.ndarray, bits: int) -> np.ndarray:
    """This party's XOR share of bit `bits - 1` of the sum of the two shares."""
    stages = stage_count(bits)
    return in_chunks(
        group, 4 * math.ceil(stages / 2), lambda chunk: _top_bit(group, chunk, bits, stages), share
    )


def _top_bit(group: Group, share: np.ndarray, bits: int, stages: int) -> np.ndarray:
    peer, size = group.peers[1 - group.me], len(share)
    ots = peer.ot.take((math.ceil(stages / 2), 4, size), 16)
    own_top = (share >> np.uint64(bits - 1)).astype(np.uint8) & 1
    # Zeros appended below the lowest bit fill the digits and never carry.
    low_bits = _FIRST_DIGIT_BITS + _DIGIT_BITS * (stages - 1)
    share = share << np.uint64(low_bits - (bits - 1))

    carry, indices = np.zeros(size, np.uint8), np.empty(0, np.uint8)
    unsent: list[np.ndarray] = []
    flip_bytes, table_bytes = (size + 1) // 2, packed_size((size,), _SENT_ENTRIES)
    for stage in range(stages + 1):
        choosing = stage % 2 == group.me
        # One message holds the previous stage's tables and this stage's choices.
        if not choosing:
            message = peer.link.receive(table_bytes * (stage > 0) + flip_bytes * (stage < stages))
            if stage > 0:
                tables = unpack(message[:table_bytes], (size,), _SENT_ENTRIES).astype(np.uint16) * np.uint16(
                    2
                )
                _shares.unseal_entries(tables, indices, ots.chosen[(stage - 1) // 2], carry)
        if stage == stages:
            if choosing:
                peer.link.send(*unsent)
            break
        digit = _digit(share, stage)
        if choosing:
            indices = digit | carry * np.uint8(1 << _DIGIT_BITS)
            flips = indices ^ _join_planes(ots.choice[stage // 2])
            peer.link.send(*unsent, _pack_nibbles(flips))
        else:
            tables = _carry_tables(digit, carry, stage)
            flips = _unpack_nibbles(message[len(message) - flip_bytes :], size)
            _shares.seal_tables(tables, flips, ots.zero[stage // 2], ots.one[stage // 2])
            # The padded first entry is a random bit that serves as our share, so it need not be sent.
            carry = (tables & 1).astype(np.uint8)
            unsent = [pack(((tables >> 1) ^ carry * np.uint16(0x7FFF)).astype(np.uint64), _SENT_ENTRIES)]
    return carry ^ own_top


def _digit(share: np.ndarray, stage: int) -> np.ndarray:
    if stage == 0:
        return share.astype(np.uint8) & 15
    return (share >> np.uint64(_FIRST_DIGIT_BITS + _DIGIT_BITS * (stage - 1))).astype(np.uint8) & 7


def _carry_tables(digit: np.ndarray, carry: np.ndarray, stage: int) -> np.ndarray:
    """Bit j is the carry out if the chooser's index is j."""
    if stage == 0:
        return ~(np.uint16(0xFFFF) >> digit)
    full = np.uint8(0xFF)
    agreeing, differing = ~(full >> (digit + carry)), ~(full >> (digit + (carry ^ 1)))
    return agreeing | differing * np.uint16(256)


def _join_planes(planes: np.ndarray) -> np.ndarray:
    return planes[0] | planes[1] * np.uint8(2) | planes[2] * np.uint8(4) | planes[3] * np.uint8(8)


def _pack_nibbles(nibbles: np.ndarray) -> np.ndarray:
    half = (len(nibbles) + 1) // 2
    packed = nibbles[:half].copy()
    packed[: len(nibbles) - half] |= nibbles[half:] * np.uint8(16)
    return packed


def _unpack_nibbles(packed: np.ndarray, size: int) -> np.ndarray:
    return np.concatenate([packed & 15, packed >> 4])[:size]
