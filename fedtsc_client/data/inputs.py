"""The forms in which a caller may give series, and the names and rate that come with them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, is_dataclass, replace
from typing import Any

import numpy as np

from fedtsc_client.data import frames, labels
from fedtsc_client.data.events import Events
from fedtsc_client.data.named import NamedList, NamedSeries
from fedtsc_client.data.rates import check_rate, rates_differ
from fedtsc_client.data.series import check_series, in_channel_order, lengths_vary, true_lengths
from fedtsc_client.errors import DataError


@dataclass(frozen=True, eq=False)
class Given:
    """Series as a plain array, table or list, which is yet to be checked."""

    X: Any
    # Empty if the input had no names.
    channels: Sequence[str] = ()
    rate: float | None = None
    # Whether the caller means the series to have lengths of their own.
    any_length: bool = False
    # The names that the input came with, if the caller gave it others.
    former_names: Sequence[str] = ()


def is_contents(X: Any) -> bool:
    """By its fields, since importing the readers would import pandas."""
    return is_dataclass(X) and all(hasattr(X, name) for name in ("X", "y", "channels", "groups"))


def labels_and_groups(X: Any, y: Any, groups: Any = None) -> tuple[Any, Any]:
    """Those of a file's contents, where the caller gave none."""
    if not is_contents(X):
        return y, groups
    return X.y if y is None else y, X.groups if groups is None else groups


def description_of(X: Any) -> str:
    """How a file's contents were read, as a data set and a model keep it."""
    return (
        json.dumps(X.description, default=lambda number: number.item())
        if is_contents(X) and X.description
        else ""
    )


def unpacked(X: Any, owner: str, wanted: Sequence[str] = (), former_names: Sequence[str] = ()) -> Given:
    """Named channels are put in the order of `wanted`, which were once called `former_names`."""

    def ordered(values: np.ndarray, names: Sequence[str], order: Sequence[str]) -> np.ndarray:
        is_former = former_names and _same_names(names, former_names)
        return in_channel_order(np.asarray(values), names, former_names if is_former else order, owner)

    def of_array(values: np.ndarray, names: Sequence[str], rate: float | None, any_length: bool) -> Given:
        return Given(ordered(values, names, wanted), names and (wanted or names), rate, any_length)

    if isinstance(X, Given):
        return X
    if is_contents(X):
        if isinstance(X.X, Events):
            return Given(X.X)
        values = check_series(X.X, owner)
        return of_array(values, list(X.channels), X.rate, lengths_vary(true_lengths(values)))
    if isinstance(X, NamedSeries) and X.ndim == 3:
        return of_array(X, X.channel_names, X.rate, False)
    any_length = X.ragged if isinstance(X, NamedList) else isinstance(X, Sequence)
    if frames.is_panel(X):
        X = frames.series_of_panel(X, owner)
        any_length = lengths_vary(np.array([one.shape[1] for one in X]))
    if not isinstance(X, Sequence):
        return Given(X)
    if not any(isinstance(one, NamedSeries) or frames.has_named_columns(one) for one in X):
        return Given(X, any_length=any_length)
    series = [
        frames.series_of_frame(one, f"{owner}, series {row}") if frames.has_named_columns(one) else one
        for row, one in enumerate(X)
    ]
    named = {row: one for row, one in enumerate(series) if isinstance(one, NamedSeries) and one.ndim == 2}
    names = next((wanted or one.channel_names for one in named.values() if one.channel_names), ())
    rate = next((one.rate for one in named.values() if one.rate), None)
    for row, one in named.items():
        if rates_differ(one.rate, rate):
            raise DataError(f"{owner}: series {row} is sampled at {one.rate:g} Hz, but others at {rate:g} Hz")
        series[row] = ordered(np.asarray(one)[None], one.channel_names, names)[0]
    return Given(series, names, rate, any_length)


def for_training(X: Any, owner: str, channels: Sequence[str] | None, rate: Any) -> Given:
    """What the caller states wins. Names that X already has put it in order, and others rename it."""
    given = unpacked(X, owner)
    if channels is not None and len(stated := [str(name) for name in channels]):
        if _same_names(stated, given.channels):
            given = unpacked(X, owner, stated)
        else:
            given = replace(given, channels=stated, former_names=given.channels)
    return replace(given, rate=check_rate(given.rate if rate is None else rate, owner))


def _same_names(names: Sequence[str], others: Sequence[str]) -> bool:
    return sorted(map(labels.fold, names)) == sorted(map(labels.fold, others))
