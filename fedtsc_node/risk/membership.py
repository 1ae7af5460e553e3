"""Tests of membership. Each gives every candidate a score, which is high if it seems a member."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_ndtr, log_softmax, logsumexp, softmax
from sklearn.metrics import roc_auc_score, roc_curve

from fedtsc_node.protocols.labels.answers import NOISE_DEVIATION
from fedtsc_node.risk.shadows import Shadows

FALSE_POSITIVES = 0.01
# Softmax at this temperature is close to the chances of the noisy arg-max.
TEMPERATURE = 0.85 * NOISE_DEVIATION


class Power(NamedTuple):
    # The share of the members that are found, at FALSE_POSITIVES.
    found: float
    auc: float


def power(scores: np.ndarray, is_member: np.ndarray) -> Power:
    false, true, _ = roc_curve(is_member, scores)
    return Power(float(true[false <= FALSE_POSITIVES].max()), float(roc_auc_score(is_member, scores)))


def by_weights(rows: np.ndarray, codes: np.ndarray, known: int, weights: np.ndarray) -> np.ndarray:
    """Weights of (feature, class) are a combination of the training rows, which regression finds."""
    rows = rows - rows.mean(axis=0)
    gram = rows @ rows.T
    inverse = np.linalg.inv(gram + 1e-4 * max(gram.diagonal().mean(), 1) * np.eye(len(gram)))
    shares = inverse @ (rows @ weights) / np.sqrt(inverse.diagonal())[:, None]
    return (shares[np.arange(len(codes)), codes] - shares.mean(axis=1))[known:]


def by_own_label(shadows: Shadows, candidates: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """Each candidate by itself: the log-likelihood ratio of the labels given to that very series."""
    rows = shadows.known + candidates
    scores, is_own = (
        shadows.scores(shadows.gram[rows]),
        np.eye(shadows.classes, dtype=bool)[shadows.codes[rows]],
    )
    margins = scores[:, is_own] - np.where(is_own, -np.inf, scores).max(axis=2)
    signs = np.where(answers == shadows.codes[rows], 1, -1)
    likelihoods = np.zeros((len(shadows.codes) - shadows.known, len(margins)))
    np.add.at(likelihoods, candidates, log_ndtr(signs * margins / (np.sqrt(2) * NOISE_DEVIATION)).T)
    return _ratio(likelihoods.T, shadows.members[:, shadows.known :])


class Posterior:
    """All the labels against the whole list, given the kernel's rows for the series asked about.

    The shadows give each dual variable a normal prior, and the labels a posterior by Laplace's method.
    """

    def __init__(self, shadows: Shadows, asked: np.ndarray, answers: np.ndarray) -> None:
        self._shadows, self._design = shadows, _with_intercepts(asked) / TEMPERATURE
        # The intercepts are one more row of unknowns.
        unknowns = np.concatenate([shadows.duals, shadows.intercepts[:, None]], axis=1)
        self._means, self._deviations = unknowns.mean(axis=0), unknowns.std(axis=0)
        self._deviations[:-1] = self._deviations[:-1].clip(0.1 * self._deviations[:-1].mean() + 1e-30)
        self._said = np.eye(shadows.classes)[answers]
        start, options = np.zeros(self._means.size), {"maxiter": 200}
        self._mode = minimize(self._loss, start, jac=True, method="L-BFGS-B", options=options).x

    def scores(self, kernel: np.ndarray) -> np.ndarray:
        """The likeliest scores of the joint model."""
        return _with_intercepts(kernel) @ self._unknowns(self._mode)

    def membership(self) -> np.ndarray:
        """The log-likelihood ratio of each candidate's duals in the shadows with it, and in those without."""
        shadows, mode = self._shadows, self._mode.reshape(self._means.shape)
        chances = softmax(self._design @ self._unknowns(mode), axis=1)
        # With two classes, the second's scores mirror the first's and say as much again.
        curvatures = chances * (1 - chances) * (2 if shadows.classes == 2 else 1)
        likelihoods = np.zeros(shadows.members.shape)
        for code in range(shadows.classes):
            design = self._design * self._deviations[:, code] * np.sqrt(curvatures[:, code, None])
            rows = np.flatnonzero(shadows.codes == code)
            variances = np.linalg.inv(np.eye(len(mode)) + design.T @ design).diagonal()[rows]
            # The posterior over the prior is what the labels say of one dual, whatever the others are.
            duals = (shadows.duals[:, rows, code] - self._means[rows, code]) / self._deviations[rows, code]
            likelihoods[:, rows] = duals * mode[rows, code] / variances - (1 / variances - 1) * duals**2 / 2
        return _ratio(likelihoods[:, shadows.known :], shadows.members[:, shadows.known :])

    def _unknowns(self, standardised: np.ndarray) -> np.ndarray:
        return self._means + self._deviations * standardised.reshape(self._means.shape)

    def _loss(self, standardised: np.ndarray) -> tuple[float, np.ndarray]:
        logarithms = log_softmax(self._design @ self._unknowns(standardised), axis=1)
        slopes = self._deviations * (self._design.T @ (np.exp(logarithms) - self._said))
        return standardised @ standardised / 2 - (
            logarithms * self._said
        ).sum(), standardised + slopes.ravel()


def _with_intercepts(kernel: np.ndarray) -> np.ndarray:
    return np.column_stack([kernel, np.ones(len(kernel))])


def _ratio(log_likelihoods: np.ndarray, members: np.ndarray) -> np.ndarray:
    return logsumexp(log_likelihoods, axis=0, b=members) - logsumexp(log_likelihoods, axis=0, b=~members)
