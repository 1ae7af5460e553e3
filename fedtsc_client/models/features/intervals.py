"""Statistics of fixed intervals of a series, its differences and its spectrum.

The sets are those of time series forest (Deng et al., 2013), DrCIF (Middlehurst et al., 2021) and
QUANT (Dempster, Schmidt and Webb, 2024), all on QUANT's dyadic intervals.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fedtsc_client.data.flatness import steadied
from fedtsc_client.interruption import checkpoint
from fedtsc_client.models.features.base import Features, Mark
from fedtsc_client.models.features.catch22 import CATCH22_NAMES, catch22
from fedtsc_client.models.features.scaling import scaled_channels

# A feature is counted in 1/96 of its interquartile range, from its median.
FEATURE_UNIT = 96
_SMOOTHING = 5


class View(IntEnum):
    SERIES = 0
    DIFFERENCES = 1
    SECOND_DIFFERENCES = 2
    SPECTRUM = 3

    def length(self, series_length: int) -> int:
        return series_length // 2 + 1 if self == View.SPECTRUM else max(0, series_length - self)


class Statistic(IntEnum):
    QUANTILE = 0
    QUANTILE_LESS_MEAN = 1
    MEAN = 2
    DEVIATION = 3
    SLOPE = 4
    INTERQUARTILE_RANGE = 5
    CATCH22 = 6


class Spec(NamedTuple):
    channel: int
    view: int
    start: int
    stop: int
    statistic: int
    # A quantile's level is `index / divisions`. For catch22, `index` picks the feature.
    index_: int = 0
    divisions: int = 1


def view_of(series: np.ndarray, view: int) -> np.ndarray:
    if view == View.SPECTRUM:
        return np.abs(np.fft.rfft(series))
    differences = np.diff(series, view)
    if view != View.DIFFERENCES:
        return differences
    padded = np.pad(differences, [(0, 0), (0, 0), (_SMOOTHING // 2,) * 2], mode="edge")
    return sliding_window_view(padded, _SMOOTHING, axis=2).mean(axis=3)


class _Batch(NamedTuple):
    """The features on one view's intervals of one length, which are computed together."""

    view: int
    length: int
    channels: np.ndarray
    starts: np.ndarray
    # For each statistic: the features' columns, intervals, indices and divisions.
    wanted: dict[int, np.ndarray]


@dataclass(frozen=True, eq=False)
class IntervalStatistics(Features):
    """A subclass says how a statistic becomes a small whole number."""

    family = "intervals"
    has_fixed_length = True

    specs: np.ndarray  # for each feature, the fields of Spec

    def transform(self, series: np.ndarray) -> np.ndarray:
        return self.quantise(self.statistics(series))

    def quantise(self, statistics: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def statistics(self, series: np.ndarray) -> np.ndarray:
        """On channels that are centred and scaled by their quartiles."""
        scaled = scaled_channels(steadied(series, self.spreads), self.centres, self.spreads)
        views = {view: view_of(scaled, view) for view in {batch.view for batch in self._batches}}
        values = np.empty((len(series), len(self.specs)))
        for view, length, channels, starts, wanted in self._batches:
            checkpoint()
            pieces = sliding_window_view(views[view], length, axis=2)[:, channels, starts]
            ordered = np.sort(pieces)
            for statistic, (columns, *choice) in wanted.items():
                values[:, columns] = _statistic(statistic, pieces, ordered, *choice)
        return values

    def names(self, channels: Sequence[str]) -> list[str]:
        return [_name(Spec(*spec), channels) for spec in self.specs.tolist()]

    def __len__(self) -> int:
        return len(self.specs)

    def readings(self, series: np.ndarray) -> np.ndarray:
        scales, origins = self._units
        return self.statistics(series)[0] * scales + origins

    def in_units(self, feature: int, statistic: float) -> float:
        scales, origins = self._units
        return float(statistic * scales[feature] + origins[feature])

    def locate(self, series: np.ndarray, feature: int, value: float) -> list[Mark]:
        channel, samples = self.home(feature)
        return [] if samples.stop is None else [Mark(channel, np.arange(samples.start, samples.stop))]

    def home(self, feature: int) -> tuple[int, slice]:
        channel, view, start, stop = self.specs[feature, :4].tolist()
        # A difference reaches one sample further, and a second difference two.
        return channel, slice(None) if view == View.SPECTRUM else slice(start, stop + view)

    def when(self, feature: int, length: int, rate: float) -> str:
        spec = Spec(*self.specs[feature].tolist())
        if spec.view == View.SPECTRUM:
            return f"{spec.start * rate / length:.4g} to {(spec.stop - 1) * rate / length:.4g} Hz"
        return f"{spec.start / rate:.4g} to {(spec.stop - 1 + spec.view) / rate:.4g} s"

    @cached_property
    def _units(self) -> tuple[np.ndarray, np.ndarray]:
        """The scale and origin that take each statistic back to its channel's units."""
        channels, views, _, _, statistics = self.specs.T[:5]
        is_level = (views == View.SERIES) & np.isin(statistics, [Statistic.QUANTILE, Statistic.MEAN])
        return np.where(statistics == Statistic.CATCH22, 1, self.spreads[channels]), self.centres[
            channels
        ] * is_level

    @cached_property
    def _batches(self) -> list[_Batch]:
        members = defaultdict(list)
        for column, spec in enumerate(Spec(*fields) for fields in self.specs.tolist()):
            members[spec.view, spec.stop - spec.start].append((column, spec))
        batches = []
        for (view, length), features in members.items():
            places: dict[tuple[int, int], int] = {}
            wanted = defaultdict(list)
            for column, spec in features:
                place = places.setdefault((spec.channel, spec.start), len(places))
                wanted[spec.statistic].append((column, place, spec.index_, spec.divisions))
            channels, starts = np.array(list(places)).T
            batches.append(
                _Batch(view, length, channels, starts, {s: np.array(w).T for s, w in wanted.items()})
            )
        return batches


@dataclass(frozen=True, eq=False)
class Intervals(IntervalStatistics):
    """Statistics scaled by their own quartiles."""

    kind = "intervals"

    medians: np.ndarray
    ranges: np.ndarray
    limit: np.ndarray  # features are held to ± this

    def take(self, kept: np.ndarray) -> Self:
        return replace(self, specs=self.specs[kept], medians=self.medians[kept], ranges=self.ranges[kept])

    def shrunk(self, limit: int) -> Self:
        return replace(self, ranges=self.ranges * self.limit / limit, limit=np.array(limit))

    def quantise(self, statistics: np.ndarray) -> np.ndarray:
        return np.rint(
            np.clip((statistics - self.medians) * (FEATURE_UNIT / self.ranges), -self.limit, self.limit)
        )

    def natural(self, feature: int, value: float) -> float:
        return self.in_units(feature, value * self.ranges[feature] / FEATURE_UNIT + self.medians[feature])


def _statistic(
    statistic: int,
    pieces: np.ndarray,
    ordered: np.ndarray,
    places: np.ndarray,
    index: np.ndarray,
    divisions: np.ndarray,
) -> np.ndarray:
    length = pieces.shape[2]

    def quantile(levels: np.ndarray | float) -> np.ndarray:
        positions = np.broadcast_to(levels, places.shape) * (length - 1)
        below = positions.astype(np.intp)
        low, high = ordered[:, places, below], ordered[:, places, np.minimum(below + 1, length - 1)]
        return low + (high - low) * (positions - below)

    match statistic:
        case Statistic.QUANTILE:
            return quantile(index / divisions)
        case Statistic.QUANTILE_LESS_MEAN:
            return quantile(index / divisions) - pieces.mean(axis=2)[:, places]
        case Statistic.INTERQUARTILE_RANGE:
            return quantile(0.75) - quantile(0.25)
        case Statistic.MEAN:
            return pieces.mean(axis=2)[:, places]
        case Statistic.DEVIATION:
            return pieces.std(axis=2)[:, places]
        case Statistic.SLOPE:
            time = np.arange(length) - (length - 1) / 2
            return (pieces @ time)[:, places] / (time @ time)
    return catch22(pieces)[:, places, index]


def _name(spec: Spec, channels: Sequence[str]) -> str:
    statistic = Statistic(spec.statistic)
    if statistic == Statistic.CATCH22:
        what = CATCH22_NAMES[spec.index_]
    elif statistic <= Statistic.QUANTILE_LESS_MEAN:
        level = spec.index_ / spec.divisions
        what = {0: "minimum", 0.5: "median", 1: "maximum"}.get(level, f"{100 * level:.3g}% quantile")
        what += " less mean" if statistic == Statistic.QUANTILE_LESS_MEAN else ""
    else:
        what = statistic.name.lower().replace("_", " ")
    view = ("", "the smoothed differences of ", "the second differences of ", "the spectrum of ")[spec.view]
    unit = "frequency bins" if spec.view == View.SPECTRUM else "samples"
    return f"{what} of {view}{channels[spec.channel]}, {unit} {spec.start} to {spec.stop - 1}"
