"""Pooled quartiles by bisection on a public lattice (Aggarwal, Mishra and Pinkas, EUROCRYPT 2004).

Every opened bit follows from the rounded result.
"""

from typing import NamedTuple

import numpy as np

from fedtsc_client.methods.disclosures import Disclosure
from fedtsc_node.mpc.comparison import at_least
from fedtsc_node.mpc.group import Group
from fedtsc_node.mpc.opening import reveal
from fedtsc_node.mpc.products import both
from fedtsc_node.mpc.shared import Shared, SharedBits
from fedtsc_node.protocols.session import Session

# Bisection stops when the outer quartiles are this many cells apart, or after the last step.
_CELLS_APART = 8
_STEPS = 48
# Values from 2^-512 up to 2^512 are found.
_EXPONENT_BITS = 10
# Classes count alike down to this size. Below it, single series would set the scale.
_LEAST_CLASS = 5


class Scales(NamedTuple):
    """What each channel is shifted and divided by."""

    centres: np.ndarray
    spreads: np.ndarray


def class_weights(codes: np.ndarray) -> np.ndarray:
    """For each series, so that the classes count alike."""
    weights: np.ndarray = 1 / np.maximum(np.bincount(codes), _LEAST_CLASS)[codes]
    return weights


def pooled_quartiles(group: Group, values: np.ndarray, most_rows: int, disclosure: Disclosure) -> np.ndarray:
    """The middles of the cells that hold each column's three quartiles. NaN is left out."""
    present = np.count_nonzero(~np.isnan(values), axis=0)
    columns = np.arange(values.shape[1])

    def lies_below(quartiles: list[int], limits: np.ndarray, active: np.ndarray) -> SharedBits:
        subset = values if len(active) == len(columns) else values[:, active]
        below = np.array([np.count_nonzero(subset < limit, axis=0) for limit in limits])
        excess = 4 * below - np.outer(quartiles, present[active])
        return at_least(Shared.sum_of(group, excess, most_rows.bit_length() + 3), [0])[0]

    # The greatest exponent e for which the quartiles do not all lie within ±2^e.
    exponents = np.full(len(columns), -(1 << (_EXPONENT_BITS - 1)))
    for bit in reversed(range(_EXPONENT_BITS)):
        bound = np.ldexp(1.0, exponents + (1 << bit))
        below = lies_below([1, 3], np.array([-bound, bound]), columns)
        exponents += ~reveal(both(~below[:1], below[1:]), disclosure)[0] << bit

    widths = np.ldexp(4.0, exponents)
    starts = np.tile(-widths / 2, (3, 1))
    for _ in range(_STEPS):
        active = np.flatnonzero(starts[2] - starts[0] < _CELLS_APART * widths)
        if not len(active):
            break
        widths[active] /= 2
        middles = starts[:, active] + widths[active]
        below_middle = reveal(lies_below([1, 2, 3], middles, active), disclosure)
        starts[:, active] = np.where(below_middle, starts[:, active], middles)
    return starts + widths / 2


def channel_scales(session: Session) -> Scales:
    """Each channel's pooled median and interquartile range, which make its units irrelevant.

    A channel whose quartiles coincide has no range, and gets the median size of its moves away from that
    value.
    """
    session.progress("channel scales", 0)
    _, channels, length = session.series.shape
    samples = session.series.copy()
    # A run of equal samples counts once, or a channel that mostly rests would have no range.
    samples[..., 1:][session.series[..., 1:] == session.series[..., :-1]] = np.nan
    columns = samples.transpose(1, 0, 2).reshape(channels, -1).T
    low, median, high = pooled_quartiles(
        session.group, columns, session.total * length, Disclosure.CHANNEL_QUARTILES
    )
    spreads, resting = np.where(high > low, high - low, np.abs(median)), high == low
    if resting.any():
        resolution = np.abs(median[resting]) * 2.0**-40 + 2.0**-500
        moves = np.abs(columns[:, resting] - median[resting])
        moves[moves <= resolution] = np.nan
        _, usual, _ = pooled_quartiles(
            session.group, moves, session.total * length, Disclosure.CHANNEL_QUARTILES
        )
        # The quartiles of no values are negative.
        spreads[resting] = np.maximum(usual, resolution)
    return Scales(median, spreads)
