"""Checks on one parameter each. An error names the parameter as its user wrote it."""

import numbers
from typing import Any

import numpy as np

from fedtsc_client.errors import DataError


def whole(name: str, value: Any, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not low <= int(value) <= high:
        raise DataError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}")
    return int(value)


def real(name: str, value: Any, low: float, high: float) -> float:
    if not isinstance(value, numbers.Real) or not low <= float(value) <= high:
        raise DataError(f"{name} must be a number from {low} to {high}, not {value!r}")
    return float(value)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise DataError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def job_count(value: Any) -> int | None:
    """As joblib counts: −1 is every core, and None is one unless `parallel_config` says otherwise."""
    if value is not None and (
        isinstance(value, bool) or not isinstance(value, numbers.Integral) or not value
    ):
        raise DataError(f"n_jobs must be None or a whole number other than 0, not {value!r}")
    return None if value is None else int(value)


def one_of(name: str, value: Any, choices: Any) -> Any:
    """The member of a protobuf enumeration, given its number or its name in lower case."""
    for choice, number in choices.items():
        if value in (choice.lower(), number):
            return number
    raise DataError(
        f"{name} must be one of {[choice.lower() for choice, _ in choices.items()]}, not {value!r}"
    )
