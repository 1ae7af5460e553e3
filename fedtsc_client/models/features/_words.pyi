import numpy as np
from numpy.typing import NDArray

def project(
    series: NDArray[np.float64],
    basis: NDArray[np.float64],
    dilation: int,
    floors: NDArray[np.float64] | None,
    out: NDArray[np.float64],
) -> None: ...
def count(
    spectra: NDArray[np.float64],
    breakpoints: NDArray[np.float64],
    lag: int,
    slots: int,
    largest: int,
    counts: NDArray[np.uint8],
) -> None: ...
