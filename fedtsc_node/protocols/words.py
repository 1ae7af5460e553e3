"""π_DB, federated WEASEL (Liang and Wang, PVLDB 15(12), 2022).

Fourier transforms and word counts are local. The word space is public and fixed beforehand, since the list
of words that a party has would be a leak.
"""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from fedtsc_client.errors import DataError
from fedtsc_client.features.words import BREAKPOINTS, Spectra, Window, Words, weigh
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.mpc.comparison import at_least
from fedtsc_node.mpc.ledger import Disclosure
from fedtsc_node.mpc.opening import reveal
from fedtsc_node.mpc.products import both, select
from fedtsc_node.mpc.ranking import top_k
from fedtsc_node.mpc.shared import Shared
from fedtsc_node.protocols import alphabets
from fedtsc_node.protocols.contract import Work
from fedtsc_node.protocols.f_statistic import chi_squared_scores, local_moments
from fedtsc_node.protocols.session import Session

if TYPE_CHECKING:
    from scipy import sparse

# Windows sampled from each series to choose an alphabet, and from all of them at most.
_SAMPLES_PER_SERIES = 32
_MOST_SAMPLES = 1 << 17
_MOST_QUANTILES = 3


class Variant:
    """The public settings of "dilated" or "paper"."""

    def __init__(self, parameters: pb.WordParameters, channels: int) -> None:
        self.supervised = parameters.variant == pb.WordParameters.PAPER
        self.letters, self.candidates, self.alphabet, self.bigram_slots = (
            (4, 12, 4, 256) if self.supervised else (6, 6, 2, 0)
        )
        self.words = self.alphabet**self.letters + self.bigram_slots
        default = max(16, 2 * channels) if self.supervised else max(64, min(4 * channels, 256), channels)
        self.windows = parameters.windows or default
        self._levels: defaultdict[Window, list[np.ndarray]] = defaultdict(list)

    def quantile_levels(self, session: Session, window: Window) -> np.ndarray:
        """Random levels between the quartiles. Many quantiles of a coefficient would give it away."""
        fresh = session.public_rng.randint(alphabets.LEVELS // 4, 3 * alphabets.LEVELS // 4 + 1, self.letters)
        earlier = self._levels[window]
        earlier.append(fresh if len(earlier) < _MOST_QUANTILES else earlier[-_MOST_QUANTILES])
        return earlier[-1]


def word_features(
    session: Session, centres: np.ndarray, spreads: np.ndarray, after: Callable[[int], Work], share: float
) -> tuple[np.ndarray, Words]:
    """The kept words' features in this party's series, and their description, which every party knows."""
    from scipy import sparse

    variant = Variant(session.method.words, session.series.shape[1])
    planned, spectra = plan_windows(session, variant), Spectra(session.series, centres, spreads)
    parts, tables = [], []

    def rest(windows: int) -> Work:
        return selection_work(session, variant, windows) + after(
            min(windows * variant.words, session.method.words.most)
        )

    for batch in session.contract.batches(
        len(planned), lambda count: window_work(session, variant, count), rest, share
    ):
        session.progress("words", batch.start / len(planned))
        windows = planned[batch.start : batch.stop]
        session.group.ledger.record(Disclosure.WINDOWS, len(windows))
        parts.append((np.array(windows), *_alphabets(session, variant, spectra, windows)))
        batch_words = Words(centres, spreads, *parts[-1], np.array(variant.bigram_slots), np.empty(0))
        tables.append(sparse.csc_array(batch_words.in_blocks(batch_words.counts, session.series)))

    session.progress("word selection", 0)
    counts = sparse.hstack(tables, format="csc")
    # A word that only one of a party's series has would point to that series.
    series_with = np.diff(counts.indptr)
    counts.data[np.repeat(series_with == 1, series_with)] = 0
    counts.eliminate_zeros()
    kept = choose_words(session, counts)
    if not (kept.any() or session.method.HasField("shapelets") or session.method.HasField("intervals")):
        raise DataError(
            f"no word occurs in {session.method.words.min_support} series; more series are needed"
        )
    shapes, coefficients, breakpoints = map(np.concatenate, zip(*parts, strict=True))
    part = Words(
        centres,
        spreads,
        shapes,
        coefficients,
        breakpoints,
        np.array(variant.bigram_slots),
        kept.reshape(len(shapes), -1),
    )
    return weigh(counts[:, kept].toarray()).astype(np.int8), part


def plan_windows(session: Session, variant: Variant) -> list[Window]:
    """From public values alone, in an order of which any beginning is varied."""
    (_, channels, series_length), rng = session.series.shape, session.public_rng
    windows = []
    for index, (spread, channel) in enumerate(session.varied_turns(variant.windows, channels)):
        if variant.supervised:
            length = min(series_length, round(6 * (max(6, min(series_length, 512) // 2) / 6) ** spread))
            windows.append(Window(channel, length, 1, False, length > 2 and index % 4 != 3))
            continue
        differenced = series_length > 3 and rng.random_sample() < 0.375
        room = series_length - differenced
        length = min(rng.randint(6, 21), math.ceil(0.75 * room))
        dilation = int(max(1, (room - 1) / max(1, length - 1)) ** spread)
        windows.append(
            Window(channel, length, dilation, differenced, length > 2 and rng.random_sample() < 0.5)
        )
    return windows


def choose_words(session: Session, counts: "sparse.csc_array") -> np.ndarray:
    """The words in enough pooled series and, if those could pass the cap, the best of them by chi-squared."""
    group, parameters = session.group, session.method.words
    support = Shared.sum_of(
        group, np.diff(counts.indptr), max(session.total, parameters.min_support).bit_length() + 1
    )
    kept = at_least(support, [parameters.min_support])[0]
    if counts.shape[1] > parameters.most:
        scores = chi_squared_scores(*local_moments(session, counts)[:2], session.total)
        kept = both(kept, top_k(select(kept, scores), parameters.most, scores.bits - 1))
    return reveal(kept, Disclosure.KEPT_WORDS)


def _alphabets(
    session: Session, variant: Variant, spectra: Spectra, windows: list[Window]
) -> tuple[np.ndarray, np.ndarray]:
    """Each window's coefficients, and their breakpoints."""
    samples = max(1, min(_SAMPLES_PER_SERIES, _MOST_SAMPLES // session.total))
    total, classes = samples * session.total, session.one_hot.shape[1]
    # A window too short for a whole word uses some of its coefficients twice.
    coefficients = np.array([np.arange(variant.candidates) % window.length for window in windows])
    tables = []
    for window, own in zip(windows, coefficients, strict=True):
        positions = ((np.arange(samples) + 0.5) * window.count(session.series.shape[2]) / samples).astype(int)
        tables.append(alphabets.histograms(spectra.of(window, own)[..., positions], session.codes, classes))
    counts = np.array(tables)
    if variant.supervised:
        eligible = np.array([np.arange(variant.candidates) < max(w.length, variant.letters) for w in windows])
        best = alphabets.choose_coefficients(
            session, counts, total, variant.letters, eligible.astype(np.int64)
        )
        chosen = (np.arange(len(windows))[:, None], best)
        coefficients, counts = coefficients[chosen], counts[chosen].reshape(-1, *counts.shape[2:])
        # A series gives `samples` windows, so each side of a cut then holds at least this many series.
        least = samples * session.method.words.min_side
        cuts = alphabets.information_cuts(session, counts, total, least)
    else:
        session.group.ledger.record(Disclosure.COEFFICIENTS, coefficients.size)
        levels = np.concatenate([variant.quantile_levels(session, window) for window in windows])
        cuts = alphabets.quantile_cuts(session, counts.reshape(-1, *counts.shape[2:]), total, levels)
    breakpoints = np.where(cuts < 0, -np.inf, BREAKPOINTS[cuts])
    return coefficients, breakpoints.reshape(len(windows), variant.letters, -1)


def window_work(session: Session, variant: Variant, windows: int) -> Work:
    local = 0.15 * max(session.counts) * session.series.shape[2] * variant.candidates
    if not variant.supervised:
        return Work(16, windows * (local + 10_000))
    return Work(480, windows * (local + 400_000 * (session.one_hot.shape[1] + 1)))


def selection_work(session: Session, variant: Variant, windows: int) -> Work:
    words = windows * variant.words
    if words <= session.method.words.most:
        return Work(10, 30 * words)
    return Work(240, words * (1400 + 110 * session.one_hot.shape[1]))


def least_work(session: Session) -> Work:
    variant = Variant(session.method.words, session.series.shape[1])
    return window_work(session, variant, 1) + selection_work(session, variant, 1)
