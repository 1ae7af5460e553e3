"""What an initiator can work out beforehand, from a list of candidates that holds its partners' series.

It imitates the joint training many times, each on its own series and a random half of the candidates: the
shadow models of Shokri et al. (S&P 2017), as used by Carlini et al. (S&P 2022).
"""

import numpy as np

from fedtsc_client.methods.heads import linear
from fedtsc_node.protocols.linear import intercepts, least_squares, whitening

_SHADOWS = 96


class Shadows:
    """The first `known` rows are the initiator's. A model's scores are kernel(rows)·duals + intercepts."""

    def __init__(
        self,
        rows: np.ndarray,
        codes: np.ndarray,
        known: int,
        rng: np.random.Generator,
        steps: int = least_squares.STEPS,
    ) -> None:
        self._steps = steps
        self.codes, self.known, self.classes = codes, known, int(codes.max()) + 1
        self._centre = rows.mean(axis=0)
        self.rows = rows - self._centre
        damping = whitening.damping(rows[:known], linear.parameters().damped)
        self._damped = self.rows - self.rows @ damping @ damping.T
        self.gram = self.kernel(rows)

        # Each candidate is in exactly half of the shadows.
        halves = np.tile(np.arange(_SHADOWS)[:, None] % 2 == 0, len(rows) - known)
        self.members = np.hstack([np.ones((_SHADOWS, known), bool), rng.permuted(halves, axis=0)])
        # Of (shadow, row, class) and (shadow, class).
        self.duals, self.intercepts = map(np.array, zip(*map(self.imitate, self.members), strict=True))

    def kernel(self, rows: np.ndarray) -> np.ndarray:
        return (rows - self._centre) @ self._damped.T

    def scores(self, kernel: np.ndarray) -> np.ndarray:
        """Of (shadow, row, class)."""
        return kernel @ self.duals + self.intercepts[:, None]

    def imitate(self, members: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The steps of the joint model under default parameters, in floating point."""
        gram = self.gram[np.ix_(members, members)]
        gram = gram - gram.mean(axis=0)
        gram -= gram.mean(axis=1, keepdims=True)
        step, targets = 4 / max(float(np.linalg.norm(gram)), 1), np.eye(self.classes)[self.codes[members]]
        # Which partner has which series is not known, so the partners count as one site.
        sites = intercepts.kernel([self.known, len(gram) - self.known])
        kernel, targets = step * gram + sites, least_squares.TARGET * (2 * targets - 1)
        move = duals = 0 * targets
        for turn in range(self._steps):
            momentum, rate, decay = least_squares.coefficients(turn, linear.LEAST_PENALTY)
            move = momentum * move + rate * (targets - kernel @ duals) + decay * duals
            duals = duals + move
        scaled = np.zeros((len(members), self.classes))
        scaled[members] = step * (duals - duals.mean(axis=0))
        return scaled, sites[0] @ duals - self.gram[members].mean(axis=0) @ scaled
