"""Shapelet candidates: their public shapes, and P0's private draw of their values."""

import math
from dataclasses import replace

import numpy as np

from fedtsc_client.features import shapelets as plain
from fedtsc_node.mpc.matrices import SplitMatrix
from fedtsc_node.protocols.distances import GAIN_BITS
from fedtsc_node.protocols.session import Session

_GROUPS = 32
_MOST_INDICATORS = 1 << 22
_NORMALISED_SHARE = 0.625


def plan_groups(session: Session) -> list[tuple[plain.WindowShape, int]]:
    """Shapes and numbers of candidates, from public values alone. Dilations spread evenly in log scale."""
    _, channels, series_length = session.series.shape
    parameters, rng = session.method.shapelets, session.public_rng
    count = min(parameters.candidates, max(_GROUPS, 2 * channels))
    turns = np.concatenate([rng.permutation(channels) for _ in range(math.ceil(count / channels))])
    groups = []
    for index in range(count):
        length = min(parameters.lengths[index % len(parameters.lengths)], math.ceil(0.75 * series_length))
        widest = max(1, (series_length - 1) / max(1, length - 1))
        dilation = int(widest ** ((index + rng.random_sample()) / count))
        normalised = length > 2 and (index * _NORMALISED_SHARE) % 1 < _NORMALISED_SHARE
        shape = plain.WindowShape(int(turns[index]), length, dilation, normalised)
        groups.append((shape, len(range(index, parameters.candidates, count))))
    return groups


def draw_candidates(
    session: Session, groups: list[tuple[plain.WindowShape, int]], centres: np.ndarray, spreads: np.ndarray
) -> tuple[plain.Shapelets, np.ndarray]:
    """Windows of P0's series, each class as often as any other, and P0's own distances to them."""
    rng, windows = session.private_rng, plain.Windows(session.series, centres, spreads)
    chances = 1 / np.bincount(session.codes)[session.codes]
    longest = max(shape.length for shape, _ in groups)
    shapes, values, origins = [], [], []
    for shape, count in groups:
        rows = rng.choice(len(chances), count, p=chances / chances.sum())
        for row, start in zip(
            rows, rng.integers(shape.count(windows.series_length), size=count), strict=True
        ):
            window = np.zeros(longest, np.int16)
            window[: shape.length] = windows.matrix(shape, slice(row, row + 1))[:-2, 0, start]
            shapes.append(shape)
            values.append(window)
            origins.append((row, start))
    unset = np.empty(0)
    bank = plain.Shapelets(
        centres, spreads, np.array(shapes), np.array(values), np.array(origins), unset, unset
    )
    distances = bank.distances(session.series)
    offsets, gains = _offsets_and_gains(distances / 2**plain.DISTANCE_SHIFT)
    return replace(bank, offsets=offsets, gains=gains), distances


def draw_thresholds(session: Session, features: SplitMatrix) -> np.ndarray:
    """A forest's thresholds, each halfway between two of P0's series. They are zeros on the partners."""
    indicators = features.shape[1] * session.one_hot.shape[1] * max(session.counts)
    shape = (features.shape[1], 2 if indicators <= _MOST_INDICATORS else 1)
    if not session.group.leads:
        return np.zeros(shape, np.int64)
    own, rng, codes = (
        features.own_share_of(session.spans[0]).view(np.int64),
        session.private_rng,
        session.codes,
    )
    first, second = rng.integers(len(own), size=(2, *shape))
    for _ in range(8):
        second = np.where(codes[first] == codes[second], rng.integers(len(own), size=shape), second)
    columns = np.arange(shape[0])[:, None]
    # Where the two are of one class, P0 has little else, and other classes may lie anywhere.
    anywhere = rng.integers(-plain.FEATURE_LIMIT, plain.FEATURE_LIMIT, shape) + 1
    return np.where(
        codes[first] == codes[second], anywhere, (own[first, columns] + own[second, columns] + 1) // 2
    )


def _offsets_and_gains(distances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    # A handful of series say little about the spread, so the floor on the deviation is higher for them.
    deviations = np.maximum(distances.std(axis=0), 512 / len(distances) ** 3)
    deviations = np.maximum(deviations, 0.1 * np.median(deviations))
    unit = plain.FEATURE_UNIT << plain.GAIN_SHIFT
    gains = np.minimum(unit / deviations, (1 << GAIN_BITS) - 1)
    return np.rint(distances.mean(axis=0)).astype(np.int32), np.rint(gains).astype(np.int32)
