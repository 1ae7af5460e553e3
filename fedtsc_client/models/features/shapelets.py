"""Dilated shapelets (Guillaume, Vrain and Elloumi, 2022) on windows of small integers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple, Self

import numpy as np

from fedtsc_client.data.flatness import steadied
from fedtsc_client.interruption import checkpoint
from fedtsc_client.models.features import _windows
from fedtsc_client.models.features.base import Features, Mark
from fedtsc_client.models.features.scaling import FLAT, scaled_channels

LONGEST_SHAPELET = 256
# Windows have at most this norm before rounding, so squared distances stay under 2^20.
WINDOW_NORM = 496
# The squared norm is two more rows of a window, so that every entry has at most ENTRY_BITS bits.
NORM_BASE = 512
ENTRY_BITS = 11
# Distances are counted in units of 2^DISTANCE_SHIFT.
DISTANCE_SHIFT = 7
# A feature is (distance − offset) · gain / 2^GAIN_SHIFT, held to this limit.
GAIN_SHIFT = 9
FEATURE_LIMIT = 96

# Unnormalised values are compressed by arcsinh, and held to this many interquartile ranges.
_REACH = 16
_DISTANCES_AT_ONCE = 1 << 18
_FOR_EACH_SHAPELET = ("shapes", "values", "origins", "offsets", "gains")


class WindowShape(NamedTuple):
    channel: int
    length: int
    dilation: int
    normalised: bool
    # Samples between the starts of two windows. Model file 1 has no such field.
    stride: int = 1

    @property
    def reach(self) -> int:
        """From a window's first sample to its last."""
        return (self.length - 1) * self.dilation

    def starts(self, series_length: int) -> np.ndarray:
        """The last window ends on the last sample, whatever the stride."""
        last = series_length - 1 - self.reach
        return np.append(np.arange(0, last, self.stride), last)

    def count(self, series_length: int) -> int:
        return len(self.starts(series_length))


class Windows:
    """The windows of some series, given each channel's median and interquartile range."""

    def __init__(self, series: np.ndarray, centres: np.ndarray, spreads: np.ndarray) -> None:
        self.centres, self.spreads = centres, spreads
        self.series_count, _, self.series_length = series.shape
        series = steadied(series, spreads)
        # Subtracting a sample keeps a constant series exactly constant, whatever its offset.
        moved = series - series[..., :1]
        moved /= _nonzero(np.abs(moved).max(axis=2, keepdims=True))
        self._shapes = moved / _nonzero(moved.std(axis=2, keepdims=True))
        self._levels = np.arcsinh(scaled_channels(series, centres, spreads, _REACH)) / np.arcsinh(_REACH)

    def matrix(self, shape: WindowShape, series: slice = slice(None)) -> np.ndarray:
        """Whole numbers in an array of (sample or norm digit, series, window)."""
        return _windows_of(self._values(shape)[series], shape)

    def pieces(self, shape: WindowShape, rows: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """The samples of one window of each of these series."""
        samples = starts[:, None] + shape.dilation * np.arange(shape.length)
        values = self._values(shape)[rows[:, None], samples]
        return _windows_of(values, shape._replace(dilation=1))[:-2, :, 0].T.astype(np.int16)

    def _values(self, shape: WindowShape) -> np.ndarray:
        return (self._shapes if shape.normalised else self._levels)[:, shape.channel]

    def least_distances(self, shape: WindowShape, shapelets: np.ndarray) -> np.ndarray:
        """The least squared distance for each (series, shapelet)."""
        left = distance_multipliers(shapelets).astype(np.float32)
        least = np.empty((self.series_count, len(left)), np.float32)
        step = max(1, _DISTANCES_AT_ONCE // (max(left.shape) * (self.series_length - shape.reach)))
        for start in range(0, self.series_count, step):
            checkpoint()
            block = slice(start, start + step)
            windows = self.matrix(shape, block)
            # Exact in float32: every partial sum is a whole number under 2^24.
            products = windows.reshape(len(windows), -1).T @ left.T
            _windows.least_over_windows(products.reshape(*windows.shape[1:], len(left)), least[block])
        return least + squared_norms(shapelets)


def _windows_of(values: np.ndarray, shape: WindowShape) -> np.ndarray:
    out = np.empty((shape.length + 2, len(values), values.shape[1] - shape.reach), np.float32)
    floor = FLAT if shape.normalised else 0
    _windows.fill(np.ascontiguousarray(values), shape.dilation, floor, WINDOW_NORM, NORM_BASE, out)
    return out if shape.stride == 1 else out.take(shape.starts(values.shape[1]), axis=2)


def distance_multipliers(shapelets: np.ndarray) -> np.ndarray:
    """Rows whose product with a window is the squared distance less the shapelet's squared norm."""
    return np.column_stack([-2 * shapelets.astype(np.int64), np.tile([NORM_BASE, 1], (len(shapelets), 1))])


def squared_norms(shapelets: np.ndarray) -> np.ndarray:
    return np.square(shapelets, dtype=np.int64).sum(axis=1)


def standardise(distances: np.ndarray, offsets: np.ndarray, gains: np.ndarray) -> np.ndarray:
    features = (distances / 2**DISTANCE_SHIFT - offsets) * (gains / 2**GAIN_SHIFT)
    return np.clip(np.rint(features), -FEATURE_LIMIT, FEATURE_LIMIT)


@dataclass(frozen=True, eq=False)
class Shapelets(Features):
    """Pieces of P0's series. A feature is a series' standardised distance to one of them."""

    kind = family = "shapelets"

    shapes: np.ndarray  # for each shapelet, the fields of WindowShape
    values: np.ndarray  # padded with zeros to the longest
    origins: np.ndarray  # P0's series, or −1 less the place of an unlabelled one; and first sample
    offsets: np.ndarray
    gains: np.ndarray

    def take(self, kept: np.ndarray) -> Self:
        return replace(self, **{name: getattr(self, name)[kept] for name in _FOR_EACH_SHAPELET})

    @classmethod
    def join(cls, banks: list[Self]) -> Self:
        joined = {
            name: np.concatenate([getattr(bank, name) for bank in banks]) for name in _FOR_EACH_SHAPELET
        }
        return replace(banks[0], **joined)

    @cached_property
    def groups(self) -> list[tuple[WindowShape, np.ndarray]]:
        """Runs of shapelets that have one shape, with their values."""
        groups, start = [], 0
        for fields, run in groupby(self.shapes.tolist()):
            shape, stop = WindowShape(*fields), start + len(list(run))
            groups.append((shape, self.values[start:stop, : shape.length]))
            start = stop
        return groups

    def shape_of(self, feature: int) -> WindowShape:
        return WindowShape(*self.shapes[feature].tolist())

    def names(self, channels: Sequence[str]) -> list[str]:
        names = []
        for fields, (series, start) in zip(self.shapes.tolist(), self.origins.tolist(), strict=True):
            shape = WindowShape(*fields)
            what, channel = "shape" if shape.normalised else "values", channels[shape.channel]
            steps = f" in steps of {shape.dilation}" if shape.dilation > 1 else ""
            samples = f"samples {start} to {start + shape.reach}{steps}"
            source = f"training series {series}" if series >= 0 else f"unlabelled series {-1 - series}"
            names.append(f"distance to the {what} of {source}, {channel}, {samples}")
        return names

    def __len__(self) -> int:
        return len(self.shapes)

    def readings(self, series: np.ndarray) -> np.ndarray:
        """0 is a perfect match, and 2 the opposite shape."""
        return np.sqrt(self.distances(series)[0]) / WINDOW_NORM

    def natural(self, feature: int, value: float) -> float:
        distance = (value * 2**GAIN_SHIFT / self.gains[feature] + self.offsets[feature]) * 2**DISTANCE_SHIFT
        return float(np.sqrt(max(distance, 0)) / WINDOW_NORM)

    def locate(self, series: np.ndarray, feature: int, value: float) -> list[Mark]:
        """The best match, unless it is worse than usual: a missing shape is nowhere."""
        if value > 0:
            return []
        shape = self.shape_of(feature)
        windows = Windows(series[None], self.centres, self.spreads).matrix(shape)[:, 0]
        best = (distance_multipliers(self.values[None, feature, : shape.length]) @ windows).argmin()
        start = shape.starts(series.shape[1])[best]
        return [Mark(shape.channel, start + shape.dilation * np.arange(shape.length))]

    def home(self, feature: int) -> tuple[int, slice]:
        shape, start = self.shape_of(feature), self.origins[feature, 1]
        return shape.channel, slice(start, start + shape.reach + 1)

    def outline(self, feature: int) -> np.ndarray:
        """In deviations if it is z-normalised, and otherwise in its channel's units."""
        shape = self.shape_of(feature)
        values = self.values[feature, : shape.length] * np.sqrt(shape.length) / WINDOW_NORM
        if shape.normalised:
            return values
        levels = np.sinh(values * np.arcsinh(_REACH))
        return levels * self.spreads[shape.channel] + self.centres[shape.channel]

    def outline_scale(self, feature: int) -> tuple[int, bool]:
        shape = self.shape_of(feature)
        return shape.dilation, not shape.normalised

    def export(self, feature: int) -> dict[str, Any]:
        shape = self.shape_of(feature)
        return shape._asdict() | {
            "values": self.values[feature, : shape.length].astype(float),
            "centre": self.centres[shape.channel],
            "spread": self.spreads[shape.channel],
            "offset": float(self.offsets[feature]) * 2**DISTANCE_SHIFT,
            "gain": self.gains[feature] / 2 ** (GAIN_SHIFT + DISTANCE_SHIFT),
        }

    def distances(self, series: np.ndarray) -> np.ndarray:
        windows = Windows(series, self.centres, self.spreads)
        return np.hstack([windows.least_distances(shape, values) for shape, values in self.groups])

    def transform(self, series: np.ndarray) -> np.ndarray:
        return standardise(self.distances(series), self.offsets, self.gains)


def _nonzero(scales: np.ndarray) -> np.ndarray:
    return np.where(scales > 0, scales, 1)
