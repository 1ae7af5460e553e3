"""Comparison with public thresholds, and the functions that follow from it.

Three or more parties open the value under a random mask and compare the result with the mask's
shared bits, as in Catrina and de Hoogh (SCN 2010) and Escudero et al. (CRYPTO 2020).
"""

from collections.abc import Sequence

import numpy as np

from fedtsc_node.mpc.group import Group
from fedtsc_node.mpc.masking import random_mask
from fedtsc_node.mpc.opening import open_masked
from fedtsc_node.mpc.pair_comparison import top_bit
from fedtsc_node.mpc.products import and_planes, select, to_integers
from fedtsc_node.mpc.shared import Shared, SharedBits, in_chunks, stack, to_ring, to_signed


def at_least(x: Shared, thresholds: Sequence[int] | np.ndarray) -> SharedBits:
    """[x ≥ t] for each threshold t, on a new first axis. Each x − t must fit the signed ring."""
    group, levels = x.group, to_ring(thresholds)
    if group.size > 2:
        cost = x.bits * (1 + len(levels))
        signs = in_chunks(group, cost, lambda chunk: _masked_signs(group, chunk, x.bits, levels), x.share)
        return ~SharedBits(group, signs)
    differences = (x - levels.reshape((-1,) + (1,) * x.share.ndim)).share
    if group.size == 2:
        return ~SharedBits(group, top_bit(group, differences, x.bits))
    return SharedBits(group, (to_signed(differences, x.bits) >= 0).astype(np.uint8))


def is_negative(x: Shared) -> SharedBits:
    return ~at_least(x, [0])[0]


def clip(x: Shared, limit: int, bits: int) -> Shared:
    """x held to ±limit, in a ring of `bits` bits that need only be wide enough for the result."""
    sides = at_least(x, [-limit, limit])
    excess = select(stack([~sides[0], sides[1]]), stack([x + limit, x - limit]).narrow(bits))
    return x - excess.sum(axis=0)


def step_function(x: Shared, thresholds: np.ndarray, values: np.ndarray, bits: int) -> Shared:
    """values[k], where k of the ascending thresholds are at most x. Further axes of `values` lead."""
    passed = to_integers(at_least(x, thresholds), bits)
    rises = to_ring(np.diff(values, axis=0))
    first = np.reshape(values[0], values.shape[1:] + (1,) * x.share.ndim)
    return passed.map(lambda share: np.tensordot(rises, share, axes=(0, 0))) + first


def _masked_signs(group: Group, share: np.ndarray, bits: int, levels: np.ndarray) -> np.ndarray:
    mask, planes, _ = random_mask(group, len(share), bits, bits)
    masked = open_masked(Shared(group, share, bits), mask) - levels[:, None]
    signs = planes[-1] ^ _borrows(group, masked, planes[:-1])
    return signs ^ ((masked >> np.uint64(bits - 1)).astype(np.uint8) & np.uint8(group.leads))


def _borrows(group: Group, public: np.ndarray, planes: np.ndarray) -> np.ndarray:
    """[public < mask] over the low bits that `planes` shares."""
    if len(planes) % 2:
        planes = np.concatenate([np.zeros_like(planes[:1]), planes])
        public = public << np.uint64(1)
    low, high = planes[0::2], planes[1::2]
    three = and_planes(group, low, high[None])[0]
    nonzero = low ^ high ^ three
    # For each two-bit digit of the mask, bit d says how it compares with the public digit d.
    greater_table = nonzero | high << 1 | three << 2
    equal_table = (nonzero ^ np.uint8(group.leads)) | (low ^ three) << 1 | (high ^ three) << 2 | three << 3
    digits = np.stack([(public >> np.uint64(2 * i)).astype(np.uint8) & 3 for i in range(len(low))])
    state = np.stack([greater_table, equal_table])[:, :, None] >> digits & 1

    while state.shape[1] > 1:
        paired = state.shape[1] // 2 * 2
        lower, upper = state[:, 0:paired:2], state[:, 1:paired:2]
        # The last merge has no use for equality.
        merged = and_planes(group, upper[1], lower[: 1 if state.shape[1] == 2 else 2])
        merged[0] ^= upper[0]
        state = np.concatenate([merged, state[: len(merged), paired:]], axis=1)
    return state[0, 0]
