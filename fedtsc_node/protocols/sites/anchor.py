"""The model is for P0's site, so P0's series alone set each channel's scale."""

import numpy as np

from fedtsc_client.methods.disclosures import Disclosure
from fedtsc_node.mpc.opening import reveal
from fedtsc_node.mpc.shared import Shared
from fedtsc_node.protocols.session import Session
from fedtsc_node.protocols.statistics.quartiles import Scales, class_weights

_MOST_SAMPLES = 1 << 18
# A range under this share of the median is rounding error.
_RESOLUTION = 2.0**-40
# What is opened is rounded to this many steps: in each octave of a spread, and of a centre within a spread.
_STEPS = 8
# Sites plainly differ if a channel's spreads differ by this factor, or its centres by so many spreads.
_PLAIN_RATIO = 4
_PLAIN_DISTANCE = 2


def p0_scales(session: Session) -> Scales:
    """P0's rounded median and interquartile range of each channel, on every party."""
    own = np.zeros((2, session.sizes.channels))
    if session.group.leads:
        own = rounded(own_scales(session.series, session.codes))
    bits = Shared.sum_of(session.group, own.view(np.uint64), 64)
    return Scales(*reveal(bits, Disclosure.P0_SCALES).view(np.float64))


def rounded(scales: Scales) -> np.ndarray:
    """A row of centres, and one of spreads."""
    cells = np.ldexp(1 / _STEPS, np.frexp(scales.spreads)[1] - 1)
    # Adding zero removes the sign of a negative zero, which would say more than the rounding does.
    return np.asarray(np.rint(np.array(scales) / cells) * cells + 0.0)


def own_scales(series: np.ndarray, codes: np.ndarray) -> Scales:
    """Medians and interquartile ranges with the classes weighed alike, so that their shares do not matter."""
    weights = class_weights(codes)
    low, median, high = np.transpose([_quartiles(channel, weights) for channel in series.swapaxes(0, 1)])
    stand_in = np.where(median == 0, 1, np.abs(median))
    return Scales(median, np.where(high - low > _RESOLUTION * np.abs(median), high - low, stand_in))


def realigned(series: np.ndarray, own: Scales, anchor: Scales) -> np.ndarray:
    return (series - own.centres[:, None]) / own.spreads[:, None] * anchor.spreads[:, None] + anchor.centres[
        :, None
    ]


def plainly_differ(own: Scales, anchor: Scales) -> bool:
    narrower, wider = np.sort([own.spreads, anchor.spreads], axis=0)
    apart = np.abs(own.centres - anchor.centres) > _PLAIN_DISTANCE * wider
    return bool((apart | (wider > _PLAIN_RATIO * narrower)).any())


def is_dead(series: np.ndarray) -> bool:
    """Whether no channel has two different values anywhere."""
    least, most = np.fmin.reduce(series, axis=(0, 2)), np.fmax.reduce(series, axis=(0, 2))
    return not (most - least > _RESOLUTION * np.abs(most)).any()


def _quartiles(channel: np.ndarray, weights: np.ndarray) -> np.ndarray:
    # A run of equal samples counts once, or a channel that mostly rests would have no range.
    counted = ~np.isnan(channel)
    counted[:, 1:] &= channel[:, 1:] != channel[:, :-1]
    places = np.flatnonzero(counted)
    if not len(places):
        return np.zeros(3)
    if len(places) > _MOST_SAMPLES:
        # At random, since a fixed stride could keep step with a period.
        places = np.random.default_rng(0).choice(places, _MOST_SAMPLES)
    rows, times = np.divmod(places, channel.shape[1])
    return np.quantile(channel[rows, times], [0.25, 0.5, 0.75], weights=weights[rows], method="inverted_cdf")
