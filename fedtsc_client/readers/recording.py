"""Samples in order of time, from a table or a file of signals, before they are cut into series."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from fedtsc_client.data.series import MOST_DATA_BYTES
from fedtsc_client.errors import DataError

# A pause of more than this many usual steps is an outage.
_OUTAGE_STEPS = 5
_SIGNIFICANT_DIGITS = 4


@dataclass(frozen=True, eq=False)
class Recording:
    # Of (row, channel), with one id's rows together.
    values: np.ndarray
    channels: Sequence[str]
    # The first row of each id, and then the number of rows.
    bounds: np.ndarray
    ids: np.ndarray
    # Rising within an id. They are seconds only if `in_seconds`.
    times: np.ndarray
    in_seconds: bool
    # Gives some rows' stamps as the file has them.
    stamps: Callable[[np.ndarray], np.ndarray]
    labels: np.ndarray | None = None
    groups: np.ndarray | None = None
    # Each row's line, or its place before resampling.
    sources: np.ndarray | None = None

    def steps(self) -> np.ndarray:
        """From each row to the next of the same id."""
        return np.delete(np.diff(self.times), self.bounds[1:-1] - 1)

    def usual_step(self) -> float:
        return usual_step(self.steps())

    def rate(self) -> float | None:
        """Samples a second, outages and missing rows aside."""
        steps = self.steps()
        if not (self.in_seconds and steps.any()):
            return None
        # Where stamps are coarser than the samples, every step but an outage counts.
        longest = usual_step(steps) * (_OUTAGE_STEPS if np.mean(steps == 0) > 0.1 else 1.5)
        return float(f"{1 / steps[steps <= longest].mean():.{_SIGNIFICANT_DIGITS}g}")

    def is_irregular(self) -> bool:
        """Whether over a quarter of its steps are off by over a half. Coarse stamps do not count."""
        steps = self.steps()
        steps = steps[steps > 0] if self.in_seconds else steps[:0]
        return bool(len(steps) and np.mean(np.abs(steps / usual_step(steps) - 1) > 0.5) > 0.25)

    def outages(self, least_step: float = 0) -> np.ndarray:
        """The rows that follow one."""
        after = np.flatnonzero(np.diff(self.times) > _OUTAGE_STEPS * max(self.usual_step(), least_step)) + 1
        return np.setdiff1d(after, self.bounds)

    def resampled(self, rate: float, delays: np.ndarray | None = None) -> Self:
        """On an even grid from each id's first row, or so many seconds later. No outage is bridged."""
        ends = np.union1d(self.bounds, self.outages(1 / rate))
        firsts = self.times[ends[:-1]].astype(float)
        if delays is not None:
            firsts[np.searchsorted(ends, self.bounds[:-1])] += delays
        counts = np.floor((self.times[ends[1:] - 1] - firsts) * rate + 1e-6).astype(int) + 1
        if counts.sum() * len(self.channels) > MOST_DATA_BYTES // 8:
            raise DataError(
                f"at a rate of {rate:g} Hz it would have {counts.sum():,} rows, which is too many"
            )

        values, grids, sources = [], [], []
        for (start, stop), first, count in zip(pairwise(ends), firsts, counts, strict=True):
            times, grid = self.times[start:stop], first + np.arange(count) / rate
            values.append(
                np.column_stack([on_grid(times, one, grid, rate) for one in self.values[start:stop].T])
            )
            grids.append(grid)
            sources.append(start + np.searchsorted(times, grid + 1e-6 / rate, side="right") - 1)
        rows = np.concatenate(sources)
        return replace(
            self,
            values=np.vstack(values),
            bounds=np.append(0, counts.cumsum())[np.searchsorted(ends, self.bounds)],
            times=np.concatenate(grids),
            stamps=lambda some: self.stamps(rows[some]),
            labels=None if self.labels is None else self.labels[rows],
            groups=None if self.groups is None else self.groups[rows],
            sources=rows,
        )


def usual_step(steps: np.ndarray) -> float:
    forward = steps[steps > 0]
    # The lower middle, so that one step and one outage are told apart.
    return float(np.quantile(forward, 0.5, method="lower")) if len(forward) else np.inf


def on_grid(times: np.ndarray, values: np.ndarray, grid: np.ndarray, rate: float) -> np.ndarray:
    """One channel by straight lines or, where there are two samples or more for each point, by their mean."""
    known = ~np.isnan(values)
    times, values = times[known], values[known]
    if not len(times):
        return np.full(len(grid), np.nan)
    result = np.interp(grid, times, values)
    step = usual_step(np.diff(times))
    if 2 * step * rate <= 1 + 1e-6:
        first, last = (np.searchsorted(times, grid + (shift - 1e-6) / rate) for shift in (0, 1))
        sums = np.append(0, np.cumsum(values - values[0]))
        result = np.where(
            last > first, values[0] + (sums[last] - sums[first]) / (last - first).clip(1), result
        )
    # A channel's own outage stays a gap.
    later = np.searchsorted(times, grid).clip(0, len(times) - 1)
    nearest = np.minimum(np.abs(times[later] - grid), np.abs(grid - times[(later - 1).clip(0)]))
    return np.where(nearest > _OUTAGE_STEPS * max(step, 1 / rate) / 2, np.nan, result)
