"""Which statistics of which intervals a job computes."""

import math
from itertools import pairwise, product

import numpy as np

from fedtsc_client.methods.families.intervals import most_features
from fedtsc_client.models.features.catch22 import CATCH22_NAMES
from fedtsc_client.models.features.intervals import (
    Spec,
    Statistic,
    View,
)
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.protocols.session import Session

_DEPTH = 6
_SAMPLES_PER_QUANTILE = 4


def plan_features(session: Session, parameters: pb.IntervalParameters) -> list[Spec]:
    """From public values alone, interval by interval in a random order, until there are enough."""
    _, channels, length = session.series.shape
    kind, budget = parameters.statistics, most_features(parameters, session.sizes)
    shortest = 3 if kind == pb.IntervalParameters.DRCIF else 1
    places = [
        (channel, view, *interval)
        for channel, view in product(range(channels), View)
        for interval in _dyadic_intervals(view.length(length))
        if interval[1] - interval[0] >= min(shortest, length)
    ]
    # Each channel's whole series goes first, so that every sample is looked at.
    order = sorted(
        session.public_rng.permutation(len(places)), key=lambda i: places[i][1:] != (View.SERIES, 0, length)
    )
    most_each = max(1, budget // (2 * channels))
    specs: list[Spec] = []
    for channel, view, start, stop in (places[index] for index in order):
        statistics = _statistics(kind, stop - start, most_each)[: min(most_each, budget - len(specs))]
        specs += [Spec(channel, view, start, stop, *statistic) for statistic in statistics]
    return specs


def _dyadic_intervals(length: int) -> list[tuple[int, int]]:
    """Halves, quarters and so on, each also shifted by half its length."""
    intervals = []
    for depth in range(min(_DEPTH, length.bit_length())):
        ends = np.linspace(0, length, 2**depth + 1).astype(int).tolist()
        shift = math.ceil(length / 2 ** (depth + 1))
        intervals += [
            *pairwise(ends),
            *((start + shift, stop + shift) for start, stop in pairwise(ends[:-1])),
        ]
    return sorted(set(intervals))


def _statistics(kind: int, length: int, most: int) -> list[tuple[int, ...]]:
    if kind == pb.IntervalParameters.QUANTILES:
        parts = min((length - 1) // _SAMPLES_PER_QUANTILE, 64, most - 1)
        if not parts:
            return [(Statistic.QUANTILE, 1, 2)]
        return [
            ((Statistic.QUANTILE, Statistic.QUANTILE_LESS_MEAN)[i % 2], i, parts) for i in range(parts + 1)
        ]
    summary: list[tuple[int, ...]] = [(Statistic.MEAN,), (Statistic.DEVIATION,), (Statistic.SLOPE,)]
    if kind == pb.IntervalParameters.TSF or length < 3:
        return summary if length > 1 else summary[:1]
    order = [(Statistic.INTERQUARTILE_RANGE,), *((Statistic.QUANTILE, index, 2) for index in range(3))]
    return [*summary, *order, *((Statistic.CATCH22, index) for index in range(len(CATCH22_NAMES)))]
