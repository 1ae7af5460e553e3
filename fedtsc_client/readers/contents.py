"""What every reader gives."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np


class Places(NamedTuple):
    """Where each series lies in its file, as text. What the file does not say is empty."""

    ids: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    # Whether it is the next window after the series before it, with no outage between.
    follows: np.ndarray

    @classmethod
    def of_rows(cls, ids: np.ndarray) -> Places:
        blank = np.full(len(ids), "", object)
        return cls(ids, blank, blank, np.zeros(len(ids), bool))


@dataclass(frozen=True, eq=False)
class Contents:
    """Unpacks as `X, y, channels`, the first arguments of `fit`."""

    X: Any
    y: np.ndarray | None
    channels: Sequence[str] = ()
    # One for each series, or None if each is its own group.
    groups: np.ndarray | None = None
    # Samples a second, if the file says.
    rate: float | None = None
    places: Places | None = None
    # The options that read the file again in the same way, and under "columns" those that they need.
    description: Mapping[str, Any] = field(default_factory=dict)
    # In words: which columns were taken for what, and all that was left out or changed.
    notes: Sequence[str] = ()
    # Labels of runs that were too short for a window.
    short_labels: frozenset[Any] = frozenset()

    def __iter__(self) -> Iterator[Any]:
        return iter((self.X, self.y, self.channels))

    def __getitem__(self, index: int | slice) -> Any:
        return tuple(self)[index]

    def summary(self) -> str:
        """What was understood, for a person to check."""
        if not isinstance(self.X, np.ndarray):
            return f"An event log of {len(self.X):,} sequence(s)"
        count, channels, length = self.X.shape
        longest = "up to " * bool(np.isnan(self.X[..., -1]).all(axis=1).any())
        lines = [
            f"Layout: {self.description.get('layout', 'arrays')}, with {count:,} series of "
            f"{longest}{length:,} samples",
            f"Channels: {', '.join(self.channels) or f'{channels} with no name'}",
            f"Sampling rate: {f'{self.rate:g} Hz' if self.rate else 'not known'}",
        ]
        if gaps := np.isnan(self.X).mean() * (not longest):
            lines.append(f"Gaps: {100 * gaps:.2g}% of the values")
        if self.y is not None:
            classes = zip(*np.unique(self.y, return_counts=True), strict=True)
            lines.append(f"Classes: {', '.join(f'{name} ({size:,})' for name, size in classes)}")
        if self.groups is not None:
            lines.append(f"Groups: {len(np.unique(self.groups)):,}")
        return "\n".join([*lines, *self.notes])
