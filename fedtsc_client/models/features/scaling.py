"""Channels in units of their interquartile range, from their median."""

import numpy as np

# A window that varies less than this share of its series is scaled as if it varied that much.
FLAT = 0.01


def scaled_channels(
    series: np.ndarray, centres: np.ndarray, spreads: np.ndarray, reach: float = 2.0**20
) -> np.ndarray:
    """Values further out than `reach` are held there."""
    limits = reach * spreads[:, None]
    return np.clip(series - centres[:, None], -limits, limits) / spreads[:, None]
