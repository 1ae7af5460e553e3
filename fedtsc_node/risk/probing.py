"""An initiator that spends its labels on finding members, by its choice of unlabelled series."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from fedtsc_client.models.features.base import Features, in_blocks
from fedtsc_node.protocols.labels.variations import variations
from fedtsc_node.risk.membership import TEMPERATURE, Posterior
from fedtsc_node.risk.shadows import Shadows

_MIXTURES = 1400
_VARIATIONS = 400


def features_of(families: Sequence[Features], series: np.ndarray) -> np.ndarray:
    return np.hstack([in_blocks(family.transform, series) for family in families])


class Probes:
    """Series to ask about: the candidates, then mixtures and variations of them."""

    def __init__(
        self, shadows: Shadows, families: Sequence[Features], series: np.ndarray, rng: np.random.Generator
    ) -> None:
        """`series` are those of the shadows' rows."""
        candidates, codes = series[shadows.known :], shadows.codes[shadows.known :]
        # A candidate that moves the model more is worth more questions.
        pulls = np.abs(shadows.duals[:, shadows.known :]).max(axis=2).mean(axis=0) + 1e-30
        first = rng.choice(len(candidates), _MIXTURES, p=pulls / pulls.sum())
        shares = rng.uniform(0.05, 0.6, (_MIXTURES, 1, 1))
        mixtures = (1 - shares) * candidates[first] + shares * series[
            rng.integers(len(series), size=_MIXTURES)
        ]
        self.series = np.concatenate([candidates, mixtures, variations(candidates, codes, _VARIATIONS, rng)])
        self.shadows, self.candidates = shadows, len(candidates)
        self.kernel = shadows.kernel(features_of(families, self.series))


class Prober:
    """Chooses each job's questions among the probes, in the light of the earlier jobs' labels."""

    def __init__(self, probes: Probes, only_candidates: bool = False) -> None:
        shadows = self._shadows = probes.shadows
        self._kernel = probes.kernel[: probes.candidates if only_candidates else None]
        scores = shadows.scores(self._kernel)
        self._departures = scores - scores.mean(axis=0)
        # How each probe's score moves with each candidate, as rows of unit norm.
        effects = (self._kernel * shadows.duals.std(axis=0).max(axis=1))[:, shadows.known :]
        effects = effects - effects.mean(axis=0)
        self._effects = effects / np.linalg.norm(effects, axis=1, keepdims=True).clip(1e-30)
        # What is still unknown, of the candidates and of each probe's score.
        self._covariance, self._unsettled = np.eye(probes.candidates), np.ones(len(effects))
        self.asked, self.answers = np.empty(0, int), np.empty(0, int)

    def ask(self, count: int) -> np.ndarray:
        """Each in turn is the probe whose label would say most, after those before it. Some may repeat."""
        departures = self._departures * np.sqrt(self._unsettled.clip(0))[:, None]
        chances = softmax((self.posterior().scores(self._kernel) + departures) / TEMPERATURE, axis=2)
        signal, noise = chances.var(axis=0).sum(axis=1), (chances * (1 - chances)).sum(axis=2).mean(axis=0)
        precisions = signal / (noise + 1e-3) / self._unsettled.clip(1e-6)
        chosen = []
        for _ in range(count):
            chosen.append(best := int((precisions * self._unsettled).argmax()))
            settled = self._covariance @ self._effects[best]
            settled *= np.sqrt(precisions[best] / (1 + precisions[best] * self._unsettled[best]))
            self._covariance -= np.outer(settled, settled)
            self._unsettled -= (self._effects @ settled) ** 2
        self.asked = np.concatenate([self.asked, chosen])
        return np.array(chosen)

    def hear(self, answers: np.ndarray) -> None:
        self.answers = np.concatenate([self.answers, answers])

    def posterior(self) -> Posterior:
        return Posterior(self._shadows, self._kernel[self.asked], self.answers)
