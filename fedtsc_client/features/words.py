"""Bags of symbolic Fourier words: WEASEL (Schäfer and Leser, 2017), with the dilation and first
differences of WEASEL 2.0 (Schäfer and Leser, 2023)."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from fedtsc_client.features import _words
from fedtsc_client.features.scaling import scaled_channels
from fedtsc_client.parts import Features

# The public lattice of breakpoints, finer near zero. The small shift keeps exact zeros off a breakpoint.
BREAKPOINTS = 0.7 * np.sinh(np.linspace(-1, 1, 31) * np.arcsinh(16)) / 16 - 1e-7
LARGEST_COUNT = 127
# A series' row of square-rooted counts is scaled to this norm.
ROW_NORM = 1024

_FLAT = 0.01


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
        levels = np.ascontiguousarray(scaled_channels(series, centres, spreads).swapaxes(0, 1))
        self._views = (levels, np.diff(levels))
        self._floors = [_FLAT * view.std(axis=2) + 1e-6 if view.size else view for view in self._views]
        self._length = series.shape[2]

    def of(self, window: Window, coefficients: np.ndarray) -> np.ndarray:
        """An array of (series, coefficient, position)."""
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

    kind = "words"

    centres: np.ndarray  # for each channel
    spreads: np.ndarray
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

    def names(self) -> list[str]:
        letters, alphabet = self.breakpoints.shape[1], self.breakpoints.shape[2] + 1
        names = []
        for index, word in np.argwhere(self.kept).tolist():
            channel, length, dilation, differenced, _ = self.windows[index]
            spelling = "".join(chr(ord("a") + word // alphabet**place % alphabet) for place in range(letters))
            what = (
                f"word {spelling}" if word < alphabet**letters else f"bigram slot {word - alphabet**letters}"
            )
            steps, view = f" in steps of {dilation}" * int(dilation > 1), "the differences of " * differenced
            names.append(f"{what} in window {index} ({length} samples{steps} of {view}channel {channel})")
        return names
