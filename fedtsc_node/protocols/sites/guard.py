"""P0's last check of a model, on its own labelled series. Nothing here is sent."""

import numpy as np

# Of balanced accuracy, and in deviations of its chance error.
_CLEAR_GAP = 0.05
_CLEAR_DEVIATIONS = 2


def clearly_worse(codes: np.ndarray, given: np.ndarray, rival: np.ndarray) -> bool:
    """Whether the classes `given` to some series are right clearly less often than the rival's.

    Classes count alike, and only the series on which the two differ add to the error (McNemar, 1947).
    """
    sizes = np.bincount(codes)
    leads = ((rival == codes).astype(float) - (given == codes)) / sizes[codes] / np.count_nonzero(sizes)
    return bool(leads.sum() > max(_CLEAR_GAP, _CLEAR_DEVIATIONS * np.linalg.norm(leads)))
