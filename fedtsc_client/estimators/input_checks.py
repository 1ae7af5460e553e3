"""Telling the caller that series are not like P0's own, or that those have no signal."""

import inspect
import warnings
from collections.abc import Sequence

import numpy as np

from fedtsc_client.errors import DataError, InputWarning
from fedtsc_client.models.profile import Profile, Sign

_ROWS_SHOWN = 3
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


def _warn(message: str) -> None:
    """From the caller's own line, however deep in this package the check was made."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("fedtsc_client."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, InputWarning, stacklevel=level)
