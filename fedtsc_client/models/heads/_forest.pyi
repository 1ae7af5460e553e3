import numpy as np
from numpy.typing import NDArray

def vote(
    values: NDArray[np.float64],
    features: NDArray[np.int32],
    thresholds: NDArray[np.float64],
    targets: NDArray[np.int32],
    roots: NDArray[np.int32],
    votes: NDArray[np.float64],
) -> None: ...
