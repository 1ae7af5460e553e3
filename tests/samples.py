"""Generated series whose class is the shape of a pattern planted at a random place."""

import numpy as np

PATTERN_LENGTH = 12
_TIME = np.linspace(0, 1, PATTERN_LENGTH)
PATTERNS = 3 * np.array(
    [np.sin(np.pi * _TIME), np.sin(4 * np.pi * _TIME), -np.sin(np.pi * _TIME), 2 * _TIME - 1]
)
# Small enough for a job to take a second or two.
QUICK = {"n_candidates": 96, "n_steps": 24, "random_state": 0}


def planted_at(count, seed, classes=(0, 1), length=40, channels=1):
    """(X, y, where each pattern starts). Only the last channel tells the classes apart."""
    rng = np.random.default_rng(seed)
    y = np.resize(classes, count)
    X = rng.normal(0, 0.3, (count, channels, length))
    starts = np.array([rng.integers(length - PATTERN_LENGTH + 1) for _ in y])
    for series, label, start in zip(X, y, starts, strict=True):
        series[-1, start : start + PATTERN_LENGTH] += PATTERNS[label]
    return X, y, starts


def planted(*arguments, **options):
    return planted_at(*arguments, **options)[:2]


def dealt(X, y, parties):
    return list(zip(np.array_split(X, parties), np.array_split(y, parties), strict=True))
