"""Inputs of the two-party comparisons. SPU's runner imports this too, so it needs only NumPy."""

import numpy as np

SHAPELETS, SHAPELET_LENGTH, SERIES_LENGTH = 20, 30, 150
WINDOWS = SERIES_LENGTH - SHAPELET_LENGTH + 1


def walks(count, seed):
    steps = np.random.default_rng(seed).standard_normal((count, SERIES_LENGTH))
    paths = np.cumsum(steps, axis=1)
    return (paths - paths.mean(axis=1, keepdims=True)) / paths.std(axis=1, keepdims=True)


def fixed_point_kernel(series):
    """Shapelets, windows of (window and series, sample), and least distances, with 8 fractional bits."""
    shapelets = np.rint(256 * walks(SHAPELETS, 0)[:, :SHAPELET_LENGTH]).astype(np.int64)
    values = np.rint(256 * walks(series, 1)).astype(np.int64)
    windows = np.concatenate([values[:, start : start + SHAPELET_LENGTH] for start in range(WINDOWS)])
    distances = (windows**2).sum(axis=1)[:, None] - 2 * windows @ shapelets.T + (shapelets**2).sum(axis=1)
    return shapelets, windows, distances.reshape(WINDOWS, series, SHAPELETS).min(axis=0)


def operands(count, bits):
    return np.random.default_rng(bits).integers(-(2 ** (bits - 1)), 2 ** (bits - 1), (2, count))
