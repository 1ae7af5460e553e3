"""Telling the caller that series are not like P0's own, or that those have no signal."""

import inspect
import warnings
from collections.abc import Sequence

import numpy as np

from fedtsc_client.data.inputs import Given
from fedtsc_client.data.rates import rates_differ
from fedtsc_client.errors import DataError, InputWarning
from fedtsc_client.models.profile import Profile, Sign

_ROWS_SHOWN = 3
_FEWEST_SWAPPED_SAMPLES = 10
_FILLED = "The model takes such a channel to be at its usual level, which can hide a fault"
_ADVICE = {
    Sign.MISSING: _FILLED,
    Sign.EMPTY: _FILLED,
    Sign.STUCK: "Check the sensor",
    Sign.SCALE: "Check its units",
    Sign.LEVEL: "Check its units and the operating point",
}


def check_input(
    profile: Profile, series: np.ndarray, channels: Sequence[str], only_empty: bool, may_refuse: bool
) -> None:
    found = list(profile.departures(series))
    if may_refuse and (missing := [channels[each.channel] for each in found if each.sign == Sign.MISSING]):
        raise DataError(
            f"X has no values for {', '.join(map(repr, missing))} in any of its {len(series):,} series, but "
            "the model was trained with them. Supply the values, or train a model without them"
        )
    for sign, channel, rows in found:
        if not only_empty or sign in (Sign.MISSING, Sign.EMPTY):
            shown = ", ".join(map(str, rows[:_ROWS_SHOWN])) + ", …" * (len(rows) > _ROWS_SHOWN)
            which = f" (series {shown})" * (len(rows) < len(series))
            _warn(
                f"{channels[channel]!r} {sign.value} in {len(rows):,} of {len(series):,} series{which}. "
                f"{_ADVICE[sign]}"
            )


def check_signal(profile: Profile) -> None:
    if profile.all_flat or profile.all_identical:
        state = "flat" if profile.all_flat else "identical"
        _warn(f"P0's series are all {state}, so they have no pattern to learn. Check the columns and sensors")


def check_same_rate(rate: float | None, trained: float | None, owner: str) -> None:
    if rates_differ(rate, trained):
        _warn(
            f"{owner} is sampled at {rate:g} Hz, but the model's series at {trained:g} Hz, so its patterns "
            "will seem stretched or squeezed. Resample it"
        )


def check_axes(given: Given) -> None:
    """Other libraries take (series, time, channels). A name for each channel settles the matter."""
    first = given.X[0] if isinstance(given.X, list | tuple) and given.X else None
    shape: Sequence[int] = getattr(given.X, "shape", ())[1:] or getattr(first, "shape", ())
    if len(shape) != 2 or len(given.channels) == shape[0]:
        return
    if shape[0] > shape[1] and shape[0] >= _FEWEST_SWAPPED_SAMPLES:
        _warn(
            f"X has {shape[0]} channels of only {shape[1]} sample(s), so its axes look swapped. "
            "X.transpose(0, 2, 1) turns (series, time, channels) into (series, channels, time). "
            "If the shape is right, name the channels"
        )


def _warn(message: str) -> None:
    """From the caller's own line, however deep in this package the check was made."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("fedtsc_client."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, InputWarning, stacklevel=level)
