"""Random masks that are shared both as integers and bit by bit (daBits: Rotaru and Wood, 2019)."""

import math

import numpy as np

from fedtsc_node.mpc.group import Group
from fedtsc_node.mpc.products import bits_to_shares
from fedtsc_node.mpc.shared import Shared


def random_mask(group: Group, size: int, bits: int, ring_bits: int) -> tuple[Shared, np.ndarray, np.ndarray]:
    """A uniform value of `bits` bits in a ring of `ring_bits`, with XOR and additive shares of each bit.

    Bit i's additive shares are good modulo 2^(ring_bits - i).
    """
    planes = group.secret.bits((bits, size))
    shares = bits_to_shares(group, planes, ring_bits - np.arange(bits))
    places = np.arange(bits, dtype=np.uint64)[:, None]
    return Shared(group, (shares << places).sum(axis=0), ring_bits), planes, shares


def random_noise(group: Group, shape: tuple[int, ...], terms: int, bits: int, ring_bits: int) -> Shared:
    """Sums of `terms` values that are uniform in [0, 2^bits). No proper subset of the parties knows any."""
    values = random_mask(group, terms * math.prod(shape), bits, ring_bits)[0]
    return values.reshape(terms, *shape).sum(axis=0)
