import numpy as np
from numpy.typing import NDArray

def fill(
    series: NDArray[np.float64],
    dilation: int,
    floor: float,
    norm: float,
    base: float,
    out: NDArray[np.float32],
) -> None: ...
def least_over_windows(products: NDArray[np.float32], least: NDArray[np.float32]) -> None: ...
