"""Made-up series near P0's real ones, for the joint model to label.

They are warped and shifted in time, mixed (Zhang et al., ICLR 2018) or spliced in pairs, slowly rescaled,
and moved as series of one class differ from each other.
"""

import numpy as np

# Usual sizes: of a shift, as a share of the length; of a change of scale, in its logarithm; of a move, as
# a share of the difference between two series; and of noise, as a share of a step from sample to sample.
_SHIFT = 0.035
_RESCALING = 0.12
_MOVE = 0.4
_NOISE = 0.25
_KNOTS = 5
# A splice passes from one series to the other over about a tenth of the length.
_SPLICE_STEEPNESS = 20


def variations(
    series: np.ndarray, codes: np.ndarray, count: int, rng: np.random.Generator, strength: float = 1
) -> np.ndarray:
    """From real series of (series, channels, time) with no gaps, and their classes.

    `strength` scales the changes that no real series need show: warping, rescaling and noise.
    """
    # Each class is varied as often as any other.
    chances = 1 / np.bincount(codes)[codes]
    first, second, mover = rng.choice(len(series), (3, count), p=chances / chances.sum())
    shift = strength * _SHIFT
    made = _blended(_warped(series[first], shift, rng), _warped(series[second], shift, rng), rng)

    levels = made.mean(axis=2, keepdims=True)
    made = levels + (made - levels) * np.exp(strength * _RESCALING * _slow_curves(made, rng))
    made += _MOVE * rng.normal(size=(count, 1, 1)) * (series[mover] - series[_classmates(codes, mover, rng)])
    steps = np.diff(series[first], prepend=series[first, :, :1]).std(axis=2, keepdims=True)
    return made + strength**2 * _NOISE * steps * rng.uniform(0, 2, (count, 1, 1)) * rng.normal(
        size=made.shape
    )


def _slow_curves(series: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One for each series, through a few random knots. Some are nearly flat, and others twice the usual."""
    count, _, length = series.shape
    nearness = (1 - np.abs(np.linspace(0, _KNOTS - 1, length) - np.arange(_KNOTS)[:, None])).clip(0)
    knots = (rng.normal(size=(count, 1, _KNOTS)) + rng.normal(size=(count, 1, 1))) / np.sqrt(2)
    return rng.uniform(0, 2, (count, 1, 1)) * knots @ np.sin(nearness * np.pi / 2) ** 2


def _warped(series: np.ndarray, shift: float, rng: np.random.Generator) -> np.ndarray:
    last = series.shape[2] - 1
    times = (np.arange(last + 1) + shift * last * _slow_curves(series, rng)).clip(0, last)
    before = times.astype(int)
    earlier, later = (np.take_along_axis(series, at, 2) for at in (before, np.minimum(before + 1, last)))
    return earlier + (later - earlier) * (times - before)


def _blended(first: np.ndarray, second: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Half are mixed throughout, and half spliced at a random time."""
    shape = (len(first), 1, 1)
    times = np.linspace(0, 1, first.shape[2]) - rng.uniform(0.15, 0.85, shape)
    spliced = (1 + np.tanh(_SPLICE_STEEPNESS * times)) / 2
    weights = np.where(rng.random(shape) < 0.5, rng.uniform(0, 0.5, shape), spliced)
    blend = first + (second - first) * weights

    # Unlike series partly cancel, so the blend is brought back to their size.
    share, levels = weights.mean(axis=2, keepdims=True), blend.mean(axis=2, keepdims=True)
    sizes = [one.std(axis=2, keepdims=True) for one in (first, second, blend)]
    wanted = sizes[0] + (sizes[1] - sizes[0]) * share
    return levels + (blend - levels) * np.divide(
        wanted, sizes[2], np.ones_like(wanted), where=sizes[2] > wanted / 4
    )


def _classmates(codes: np.ndarray, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    sizes = np.bincount(codes)
    starts = sizes.cumsum() - sizes
    return np.argsort(codes, kind="stable")[starts[codes[rows]] + rng.integers(sizes[codes[rows]])]
