"""Bags of symbolic Fourier words: WEASEL (Schäfer and Leser, 2017), with the dilation and first
differences of WEASEL 2.0 (Schäfer and Leser, 2023)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from fedtsc_client.data.flatness import steadied
from fedtsc_client.interruption import checkpoint
from fedtsc_client.models.features import _words
from fedtsc_client.models.features.base import Features, Mark
from fedtsc_client.models.features.scaling import FLAT, scaled_channels

# The public lattice of breakpoints, finer near zero. The small shift keeps exact zeros off a breakpoint.
BREAKPOINTS = 0.7 * np.sinh(np.linspace(-1, 1, 31) * np.arcsinh(16)) / 16 - 1e-7
LARGEST_COUNT = 127
# A series' row of square-rooted counts is scaled to this norm.
ROW_NORM = 1024


class Window(NamedTuple):
    channel: int
    length: int
    dilation: int
    differenced: bool
    normalised: bool

    def count(self, series_length: int) -> int:
        return series_length - self.differenced - (self.length - 1) * self.dilation


@cache
def fourier_basis(length: int) -> np.ndarray:
    """Rows for the mean, then the cosine and sine of each frequency in turn."""
    order = np.arange(length)[:, None]
    angles = 2 * np.pi * ((order + 1) // 2) * np.arange(length) / length
    return np.where((order % 2 == 0) & (order > 0), np.sin(angles), np.cos(angles)) / length


class Spectra:
    """The Fourier coefficients of some series' windows."""

    def __init__(self, series: np.ndarray, centres: np.ndarray, spreads: np.ndarray) -> None:
        series = steadied(series, spreads)
        levels = np.ascontiguousarray(scaled_channels(series, centres, spreads).swapaxes(0, 1))
        self._views = (levels, np.diff(levels))
        self._floors = [FLAT * view.std(axis=2) + 1e-6 if view.size else view for view in self._views]
        self._length = series.shape[2]

    def of(self, window: Window, coefficients: np.ndarray) -> np.ndarray:
        """An array of (series, coefficient, position)."""
        checkpoint()
        values = self._views[window.differenced][window.channel]
        floors = self._floors[window.differenced][window.channel] if window.normalised else None
        out = np.empty((len(values), len(coefficients), window.count(self._length)))
        _words.project(values, fourier_basis(window.length)[coefficients], window.dilation, floors, out)
        return out


def count_words(
    spectra: np.ndarray, window: Window, breakpoints: np.ndarray, bigram_slots: int
) -> np.ndarray:
    """Each series' count of every word, then of every slot for hashed bigrams, up to LARGEST_COUNT."""
    letters, cuts = breakpoints.shape
    counts = np.zeros((len(spectra), (cuts + 1) ** letters + bigram_slots), np.uint8)
    _words.count(spectra, breakpoints, window.length * window.dilation, bigram_slots, LARGEST_COUNT, counts)
    return counts


def weigh(counts: np.ndarray) -> np.ndarray:
    totals = np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return np.minimum(np.floor(np.sqrt(counts * (ROW_NORM**2 / totals)) + 0.5), LARGEST_COUNT)


@dataclass(frozen=True, eq=False)
class Words(Features):
    """A word has one letter for each chosen coefficient: the number of its breakpoints that it reaches."""

    kind = family = "words"

    windows: np.ndarray  # for each window, the fields of Window
    coefficients: np.ndarray  # window, letter
    breakpoints: np.ndarray  # window, letter, cut
    bigram_slots: np.ndarray
    kept: np.ndarray  # window, word or bigram slot

    def counts(self, series: np.ndarray) -> np.ndarray:
        """Of every word, kept or not."""
        spectra, tables = Spectra(series, self.centres, self.spreads), []
        for fields, coefficients, cuts in zip(
            self.windows.tolist(), self.coefficients, self.breakpoints, strict=True
        ):
            window = Window(*fields)
            tables.append(count_words(spectra.of(window, coefficients), window, cuts, int(self.bigram_slots)))
        return np.hstack(tables)

    def transform(self, series: np.ndarray) -> np.ndarray:
        return weigh(self.counts(series)[:, self.kept.ravel()])

    def __len__(self) -> int:
        return len(self._places)

    def readings(self, series: np.ndarray) -> np.ndarray:
        return self.counts(series)[0, self.kept.ravel()].astype(float)

    def locate(self, series: np.ndarray, feature: int, value: float) -> list[Mark]:
        """The middle one of the windows that spell a word. Bigram slots have no one spelling."""
        index, letters = self._spelling(feature)
        if not (value and len(letters)):
            return []
        window = Window(*self.windows[index].tolist())
        spectra = Spectra(series[None], self.centres, self.spreads).of(window, self.coefficients[index])[0]
        spelled = (spectra[:, None] >= self.breakpoints[index][..., None]).sum(axis=1)
        starts = np.flatnonzero((spelled == letters[:, None]).all(axis=0))
        return [Mark(window.channel, starts[len(starts) // 2] + window.dilation * np.arange(window.length))]

    def home(self, feature: int) -> tuple[int, slice]:
        return self.windows[self._places[feature, 0], 0], slice(None)

    def outline(self, feature: int) -> np.ndarray:
        """A window whose coefficients lie amid the word's letters. Differences are summed up again."""
        index, letters = self._spelling(feature)
        if not len(letters):
            return np.empty(0)
        cuts, rows = self.breakpoints[index].clip(BREAKPOINTS[0]), np.arange(len(letters))
        margins = 0.05 + np.abs(cuts).max(axis=1, keepdims=True)
        edges = np.hstack([cuts[:, :1] - margins, cuts, cuts[:, -1:] + margins])
        basis = fourier_basis(self.windows[index, 1])[self.coefficients[index]]
        values = np.linalg.pinv(basis) @ ((edges[rows, letters] + edges[rows, letters + 1]) / 2)
        return values.cumsum() if self.windows[index, 3] else values

    def outline_scale(self, feature: int) -> tuple[int, bool]:
        return Window(*self.windows[self._places[feature, 0]].tolist()).dilation, False

    @cached_property
    def _places(self) -> np.ndarray:
        return np.argwhere(self.kept)

    def _spelling(self, feature: int) -> tuple[int, np.ndarray]:
        """A feature's window and letters. A bigram slot has none."""
        (index, word), (length, cuts) = self._places[feature], self.breakpoints.shape[1:]
        return index, word // (cuts + 1) ** np.arange(length if word < (cuts + 1) ** length else 0) % (
            cuts + 1
        )

    def names(self, channels: Sequence[str]) -> list[str]:
        letters, alphabet = self.breakpoints.shape[1], self.breakpoints.shape[2] + 1
        names = []
        for index, word in np.argwhere(self.kept).tolist():
            channel, length, dilation, differenced, _ = self.windows[index]
            spelling = "".join(chr(ord("a") + word // alphabet**place % alphabet) for place in range(letters))
            what = (
                f"word {spelling}" if word < alphabet**letters else f"bigram slot {word - alphabet**letters}"
            )
            steps, view = f" in steps of {dilation}" * int(dilation > 1), "the differences of " * differenced
            names.append(f"{what} in window {index} ({length} samples{steps} of {view}{channels[channel]})")
        return names
