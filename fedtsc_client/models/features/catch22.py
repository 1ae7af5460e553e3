"""The 22 statistics of Lubba et al. (2019), as aeon computes them."""

import os
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
lazy import numba
lazy from aeon.transformations.collection.feature_based import Catch22

from fedtsc_client.interruption import checkpoint

# In aeon's order.
CATCH22_NAMES = (
    "mode of a 5-bin histogram",
    "mode of a 10-bin histogram",
    "lag at which autocorrelation falls to 1/e",
    "lag of the first autocorrelation minimum",
    "mutual information at lag 2",
    "time-reversal asymmetry",
    "share of large steps",
    "longest stretch above the mean",
    "unevenness of transitions between three levels",
    "period",
    "departure of embedded distances from exponential",
    "lag of the first mutual information minimum",
    "change of correlation time on differencing",
    "timing of high outliers",
    "timing of low outliers",
    "power in the lowest fifth of frequencies",
    "longest decreasing stretch",
    "entropy of successive level pairs",
    "rescaled-range crossover",
    "detrended-fluctuation crossover",
    "spectral centroid",
    "error of a three-point forecast",
)


def catch22(pieces: np.ndarray) -> np.ndarray:
    """From (series, piece, time) to (series, piece, statistic)."""
    _compile()
    flat = np.ascontiguousarray(pieces).reshape(-1, 1, pieces.shape[2])
    # Catch22 means nothing for a flat piece. A stand-in keeps the time taken from showing how many are flat.
    varies = flat.std(axis=2, keepdims=True) > 1e-6
    values = Catch22().fit_transform(np.where(varies, flat, np.sin(np.arange(flat.shape[2]))))
    return (np.nan_to_num(values, posinf=0, neginf=0) * varies[:, 0]).reshape(*pieces.shape[:2], -1)


@cache
def _compile() -> None:
    """One statistic at a time, since all of them take most of a minute on a new installation."""
    _room_for_compiled_code()
    for statistic in range(len(CATCH22_NAMES)):
        checkpoint()
        Catch22(features=[statistic]).fit_transform(np.sin(np.arange(16))[None, None])


@cache
def _room_for_compiled_code() -> TemporaryDirectory[str] | None:
    """aeon cannot be imported unless Numba can write somewhere. The folder lasts as long as the process."""
    home = Path(os.path.expanduser("~"))
    if os.environ.get("NUMBA_CACHE_DIR") or (home.is_dir() and os.access(home, os.W_OK)):
        return None
    folder = TemporaryDirectory(prefix="fedtsc-numba-")
    os.environ["NUMBA_CACHE_DIR"] = folder.name
    numba.core.config.reload_config()
    return folder
