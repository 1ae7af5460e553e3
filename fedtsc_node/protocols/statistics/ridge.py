"""A quick model that one party fits in the clear to its own rows, to guide a protocol."""

import numpy as np


class Ridge:
    """Weighted least squares of each class against the rest. `penalty` is in mean squared norms of a row."""

    def __init__(
        self, rows: np.ndarray, codes: np.ndarray, classes: int, weights: np.ndarray, penalty: float
    ) -> None:
        centre = rows.mean(axis=0)
        rows = rows - centre
        gram = rows @ rows.T
        # Adding the rows' mean squared norm to every product stands for an intercept.
        size = max(float(gram.diagonal().mean()), 1)
        self._system = gram + size + np.diag(penalty * size / weights)
        self._targets = 2 * np.eye(classes)[codes] - 1
        self._duals = np.linalg.solve(self._system, self._targets)
        self.weights = rows.T @ self._duals
        self.intercepts = size * self._duals.sum(axis=0) - centre @ self.weights

    def scores(self, rows: np.ndarray) -> np.ndarray:
        return rows @ self.weights + self.intercepts

    def held_out_scores(self) -> np.ndarray:
        """Of each training row, by the model of all the others (Allen, Technometrics 1974)."""
        return self._targets - self._duals / np.linalg.inv(self._system).diagonal()[:, None]
