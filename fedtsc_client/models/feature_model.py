"""Fitted families of features, and the head over them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fedtsc_client.data.series import completed, padded, true_lengths
from fedtsc_client.models.features.base import Features, in_blocks
from fedtsc_client.models.heads.base import Head
from fedtsc_client.models.schema import Schema


@dataclass(frozen=True, eq=False)
class FeatureModel:
    families: Sequence[Features]
    head: Head
    schema: Schema

    @cached_property
    def feature_names(self) -> list[str]:
        return [name for family in self.families for name in family.names(self.schema.channel_names)]

    @cached_property
    def places(self) -> list[tuple[Features, int]]:
        """Each feature's family, and its index there."""
        return [(family, index) for family in self.families for index in range(len(family))]

    def complete(self, series: np.ndarray) -> np.ndarray:
        """Series of one length, with no gaps. A short one is extended, and a longer one keeps its length."""
        length = max(self.schema.length, true_lengths(series).max())
        return completed(padded(series, length), self.families[0].centres)

    def features(self, complete: np.ndarray) -> np.ndarray:
        return np.hstack([family.transform(self._seen_by(family, complete)) for family in self.families])

    def readings(self, complete: np.ndarray) -> np.ndarray:
        """Of a batch of one series."""
        return np.concatenate([family.readings(self._seen_by(family, complete)) for family in self.families])

    def apply(self, of_features: Callable[[np.ndarray], np.ndarray], series: np.ndarray) -> np.ndarray:
        """A function of the features, such as the head's scores, for checked series of any lengths."""
        lengths = np.maximum(true_lengths(series), self.schema.length)
        order, results = np.argsort(lengths, kind="stable"), []
        for length in np.unique(lengths):
            alike = padded(series[lengths == length], length)
            results.append(in_blocks(lambda block: of_features(self.features(self.complete(block))), alike))
        return np.vstack(results)[np.argsort(order)]

    def _seen_by(self, family: Features, series: np.ndarray) -> np.ndarray:
        return series[..., : self.schema.length] if family.has_fixed_length else series
