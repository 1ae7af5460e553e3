"""Bringing a partner's series to P0's sampling rate."""

import math
from fractions import Fraction

import numpy as np
lazy from scipy.signal import resample_poly

from fedtsc_client.data.rates import TOLERANCE, rates_differ
from fedtsc_client.data.series import completed
from fedtsc_client.errors import DataError
from fedtsc_client.wire import fedtsc_pb2 as pb

# Both bound the filter's length.
_WIDEST_RATIO = 1000
_LARGEST_TERM = 4000
_MOST_SAMPLES = 1 << 31


def declare_at_offered_rate(own: pb.Declaration, offer: pb.Offer) -> None:
    """Change a schema to that of the resampled series, or raise if they would not be like P0's.

    It reads only the schema: true lengths would let P0 search for the longest by offering many rates.
    """
    if not (own.series and rates_differ(own.rate, offer.rate)):
        return
    first, ratio = offer.members[0].name, offer.rate / own.rate
    both = f"{own.party} samples at {own.rate:g} Hz and {first} at {offer.rate:g} Hz"
    if not 1 / _WIDEST_RATIO <= ratio <= _WIDEST_RATIO or own.length * ratio > _MOST_SAMPLES:
        raise DataError(f"{both}, which is too far apart to resample. Check the units of time")
    length = math.ceil(own.length * ratio)
    if offer.length and not own.ragged:
        # A window is a whole number of samples at either rate.
        if abs(own.length * ratio - offer.length) > max(TOLERANCE * offer.length, ratio / 2, 0.5):
            raise DataError(
                f"{both}, and their series last {own.length / own.rate:g} s and "
                f"{offer.length / offer.rate:g} s. {own.party} needs a window of "
                f"{max(1, round(offer.length / ratio))} samples (--window), or {first} one of "
                f"{max(1, round(own.length * ratio))}"
            )
        length = offer.length
    own.length, own.rate = length, offer.rate


def resampled(series: np.ndarray, ratio: float, length: int | None = None) -> np.ndarray:
    """With `ratio` times as many samples a second, cut or extended to `length`.

    A new sample is a gap if all the old ones that it stands for are.
    """
    larger = max(ratio, 1 / ratio)
    terms = Fraction(larger).limit_denominator(int(_LARGEST_TERM / larger)).as_integer_ratio()
    up, down = terms if ratio > 1 else terms[::-1]
    whole = completed(series, np.zeros(series.shape[1]))
    # The filter's phases differ slightly in gain, which would turn a high level into a ripple.
    levels = np.median(whole, axis=2, keepdims=True)
    values = resample_poly(whole - levels, up, down, axis=2, padtype="edge") + levels
    places = np.arange(length or values.shape[2]).clip(max=values.shape[2] - 1)
    values = values[..., places]

    last, reach = series.shape[2] - 1, max(down / up, 1) / 2
    starts = np.ceil(places * down / up - reach).clip(0, last).astype(int)
    ends = np.floor(places * down / up + reach).clip(0, last).astype(int)
    ends[-1] = last
    known = np.pad(np.cumsum(~np.isnan(series), axis=2, dtype=np.int32), [(0, 0), (0, 0), (1, 0)])
    values[known[..., ends + 1] == known[..., starts]] = np.nan
    return np.ascontiguousarray(values)
