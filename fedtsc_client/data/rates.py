"""Sampling rates, in hertz."""

import math
import numbers
from typing import Any

from fedtsc_client.errors import DataError

# Rates found from time stamps are never exact.
TOLERANCE = 0.02


def check_rate(rate: Any, owner: str) -> float | None:
    if rate is None:
        return None
    if isinstance(rate, bool) or not isinstance(rate, numbers.Real) or not 0 < float(rate) < math.inf:
        raise DataError(f"{owner}: the sampling rate must be a positive number of hertz, not {rate!r}")
    return float(rate)


def rates_differ(rate: float | None, wanted: float | None) -> bool:
    """An unknown rate, which is None or on the wire 0, agrees with any."""
    return bool(rate and wanted and abs(rate - wanted) > TOLERANCE * wanted)
