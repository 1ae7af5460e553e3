"""Generated series whose class is the shape of a pattern planted at a random place."""

import numpy as np

PATTERN_LENGTH = 12
_TIME = np.linspace(0, 1, PATTERN_LENGTH)
PATTERNS = 3 * np.array(
    [np.sin(np.pi * _TIME), np.sin(4 * np.pi * _TIME), -np.sin(np.pi * _TIME), 2 * _TIME - 1]
)
# Small enough for a job to take a second or two.
QUICK = {"n_candidates": 96, "n_steps": 12, "random_state": 0}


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


def levels(count, seed, length=30):
    """Temperatures near 20 whose class is how widely they swing, so that their units matter."""
    rng, y = np.random.default_rng(seed), np.arange(count) % 3
    swings = np.sin(np.arange(length) + rng.uniform(0, 7, (count, 1, 1))) + rng.normal(
        0, 0.1, (count, 1, length)
    )
    return 20 + swings * (2.0**y * rng.uniform(0.9, 1.1, count))[:, None, None], y


def waves(count, seed, length=20):
    """Two channels in their own units: a noisy sine, and its negative."""
    rng = np.random.default_rng(seed)
    sines = np.sin(np.arange(length) / 2 + rng.uniform(0, 7, (count, 1, 1)))
    return (sines * [[1], [-1]] + rng.normal(0, 0.05, (count, 2, length))) * [[2], [300]] + [[10], [-5000]]


CHAINS = [["open", "flow", "shut"], ["hot", "fan", "cool", "idle"]]


def alarms(count, seed, selection=((0.7, 0.3), (0.7, 0.3))):
    """Each of CHAINS moves on to its next state four times in five, and otherwise stays."""
    rng, places, chain, log = np.random.default_rng(seed), [0, 0], 0, []
    for turn, step in rng.random((count, 2)):
        chain = int(turn > selection[chain][0])
        places[chain] += int(step < 0.8)
        log.append(CHAINS[chain][places[chain] % len(CHAINS[chain])])
    return log


def dealt(X, y, parties):
    return list(zip(np.array_split(X, parties), np.array_split(y, parties), strict=True))
