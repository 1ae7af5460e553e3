"""A party's choice of the series to ask about. Only that party runs this, and nothing here is sent.

Its unlabelled series come first, and variations of its own fill the rest. Where there is a choice, it asks
where a quick model of the labels so far is least sure (Lewis and Gale, SIGIR 1994).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fedtsc_client.methods.recipe import Recipe
from fedtsc_client.methods.release import unlabelled_count
from fedtsc_client.models.features.base import Features, in_blocks
from fedtsc_node.protocols.labels.variations import variations
from fedtsc_node.protocols.session import Session
from fedtsc_node.protocols.statistics.ridge import Ridge

MADE_UP = -1
# How much a label counts, beside one of the party's own.
_UNLABELLED_WEIGHT = 1 / 3
_MADE_UP_WEIGHT = 1 / 20
# Trees would split on what sets made-up series apart from real ones.
_STRENGTH_FOR_TREES = 1 / 3
# Each question is the best of this many, as far as the series looked at in a round fit in so many values.
CHOICE = 10
_MOST_VALUES_LOOKED_AT = 1 << 20
_MOST_ROWS_OF_THE_QUICK_MODEL = 1024
_PENALTY = 0.1


class Examples(NamedTuple):
    series: np.ndarray
    features: np.ndarray
    # Each one's place among the unlabelled series, or MADE_UP.
    origins: np.ndarray

    def take(self, rows: np.ndarray) -> Examples:
        return Examples(*(array[rows] for array in self))


class Questions:
    def __init__(
        self, session: Session, families: Sequence[Features], own_features: np.ndarray, unlabelled: np.ndarray
    ) -> None:
        head = Recipe(session.sizes.job.offer.method).head
        self.for_trees = bool(head and head.splits)
        self._session, self._families, self._unlabelled = session, families, unlabelled
        self._own_features, self._rng = own_features.astype(np.float32), session.private_rng
        self._waiting, self._real_to_ask = (
            np.arange(len(unlabelled)),
            unlabelled_count(session.sizes.job, session.group.me),
        )
        self.asked = Examples(session.series[:0], self._own_features[:0], np.empty(0, int))
        self.answers = np.empty(0, int)

    @property
    def codes(self) -> np.ndarray:
        """Of the party's own series, and then of those asked about."""
        return np.concatenate([self._session.codes, self.answers])

    @property
    def weights(self) -> np.ndarray:
        asked = np.where(self.asked.origins == MADE_UP, _MADE_UP_WEIGHT, _UNLABELLED_WEIGHT)
        return np.concatenate([np.ones(len(self._own_features)), asked])

    def next(self, count: int, choice: int = CHOICE) -> np.ndarray:
        """The features of `count` more series."""
        session, real, batches = self._session, min(count, self._real_to_ask), []
        pool = max(count, min(choice * count, _MOST_VALUES_LOOKED_AT // session.series[0].size))
        if real:
            places = self._rng.permutation(self._waiting)[:pool]
            batches.append(self._least_sure(self._unlabelled[places], places, real))
            self._waiting = np.setdiff1d(self._waiting, batches[0].origins)
            self._real_to_ask -= real
        if real < count:
            strength = _STRENGTH_FOR_TREES if self.for_trees else 1
            made_up = variations(session.series, session.codes, pool, self._rng, strength)
            batches.append(self._least_sure(made_up, np.full(pool, MADE_UP), count - real))
        self.asked = Examples(*map(np.concatenate, zip(self.asked, *batches, strict=True)))
        return self.asked.features[-count:].astype(np.int64)

    def hear(self, answers: np.ndarray) -> None:
        self.answers = np.concatenate([self.answers, answers])

    def _least_sure(self, series: np.ndarray, origins: np.ndarray, count: int) -> Examples:
        features = np.hstack(
            [np.empty((len(series), 0)), *(in_blocks(family.transform, series) for family in self._families)],
            dtype=np.float32,
        )
        pool = Examples(series, features, origins)
        # The first questions are left to chance, which also reaches what its own series do not show.
        if len(series) <= count or not len(self.answers):
            return pool.take(np.arange(len(series))[:count])
        known = self._rng.permutation(len(self.codes))[:_MOST_ROWS_OF_THE_QUICK_MODEL]
        rows = np.concatenate([self._own_features, self.asked.features])[known]
        quick = Ridge(rows, self.codes[known], self._session.sizes.classes, self.weights[known], _PENALTY)
        ranked = np.sort(quick.scores(features), axis=1)
        return pool.take(np.argsort(ranked[:, -1] - ranked[:, -2])[:count])
