import numpy as np
from numpy.typing import NDArray

def count_left(
    goes_left: NDArray[np.uint8],
    codes: NDArray[np.int64],
    groups: NDArray[np.int64],
    rows: NDArray[np.int64],
    nodes: NDArray[np.int64],
    splits: NDArray[np.int64],
    counts: NDArray[np.uint64],
    repeats: NDArray[np.uint64],
) -> None: ...
def count_repeated_votes(
    codes: NDArray[np.int64],
    groups: NDArray[np.int64],
    rows: NDArray[np.int64],
    nodes: NDArray[np.int64],
    repeats: NDArray[np.uint64],
) -> None: ...
