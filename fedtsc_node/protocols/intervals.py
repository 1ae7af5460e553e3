"""Interval features, which each party computes in the clear, and the F filter of π_TST."""

import math
from dataclasses import replace
from itertools import pairwise, product

import numpy as np

from fedtsc_client.features.intervals import CATCH22_NAMES, FEATURE_UNIT, Intervals, Spec, Statistic, View
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.limits import MOST_FEATURE_VALUES
from fedtsc_node.mpc.ledger import Disclosure
from fedtsc_node.mpc.opening import reveal
from fedtsc_node.mpc.ranking import top_k
from fedtsc_node.mpc.shared import Shared
from fedtsc_node.protocols.f_statistic import SCORE_BITS, local_f_scores
from fedtsc_node.protocols.quartiles import Lattice, pooled_quartiles
from fedtsc_node.protocols.session import Session

# A forest's thresholds: quarters of the interquartile range, up to one range from the median.
THRESHOLDS = np.arange(-4, 5) * (FEATURE_UNIT // 4)
_FOREST_LIMIT = FEATURE_UNIT + 1
# A linear head does better on features that saturate just outside their quartiles.
_LINEAR_LIMIT = 5 * FEATURE_UNIT // 8

_DEPTH = 6
_SAMPLES_PER_QUANTILE = 4
_MOST_FEATURES = 6144
_MOST_CATCH22_FEATURES = 1536
_LATTICE = Lattice(exponent_bits=6, steps=20)
# A forest keeps the best of each neighbourhood of features, since the best overall are much alike.
_NEIGHBOURHOODS = 16
_LEAST_NEIGHBOURHOOD = 40


def interval_features(
    session: Session, centres: np.ndarray, spreads: np.ndarray
) -> tuple[np.ndarray, Intervals]:
    """The kept features of this party's series, and their description, which every party knows."""
    session.progress("interval features", 0)
    specs = np.array(plan_features(session))
    session.group.ledger.record(Disclosure.INTERVALS, len(specs))
    for_forest, unset = session.method.HasField("forest"), np.empty(0)
    part = Intervals(
        centres, spreads, specs, unset, unset, np.array(_FOREST_LIMIT if for_forest else _LINEAR_LIMIT)
    )
    statistics = part.in_blocks(part.statistics, session.series)
    low, medians, high = pooled_quartiles(
        session.group, statistics, session.total, Disclosure.FEATURE_QUARTILES, _LATTICE
    )
    # A feature that is mostly one value becomes a sign: under it, at it or over it.
    part = replace(
        part, medians=medians, ranges=np.maximum(high - low, np.abs(medians) * 2.0**-14 + 2.0**-20)
    )
    features = part.quantise(statistics).astype(np.int8)

    session.progress("interval selection", 0)
    neighbourhoods = min(_NEIGHBOURHOODS, max(1, len(specs) // _LEAST_NEIGHBOURHOOD)) if for_forest else 1
    kept = _best_features(session, features, session.method.intervals.keep, neighbourhoods)
    return features[:, kept], part.take(kept)


def _best_features(session: Session, features: np.ndarray, share: float, neighbourhoods: int) -> np.ndarray:
    count = features.shape[1]
    size = math.ceil(count / neighbourhoods)
    best = np.ones(count, bool)
    if share < 1:
        scores = local_f_scores(session, features, session.one_hot, session.total)
        # Padding scores 0, under every real feature.
        padded: Shared = scores.map(
            lambda own: np.pad(own, (0, neighbourhoods * size - count)).reshape(-1, size)
        )
        marks = top_k(padded, max(1, round(share * size)), SCORE_BITS).reshape(-1)[:count]
        return reveal(marks, Disclosure.KEPT_FEATURES)
    session.group.ledger.record(Disclosure.KEPT_FEATURES, count)
    return best


def plan_features(session: Session) -> list[Spec]:
    """From public values alone. If there are too many, a random choice of the intervals is used."""
    _, channels, length = session.series.shape
    kind = session.method.intervals.statistics
    shortest = 3 if kind == pb.IntervalParameters.DRCIF else 1
    places = [
        (channel, view, *interval)
        for channel, view in product(range(channels), View)
        for interval in _dyadic_intervals(view.length(length))
        if interval[1] - interval[0] >= min(shortest, length)
    ]
    budget = _MOST_CATCH22_FEATURES if kind == pb.IntervalParameters.DRCIF else _MOST_FEATURES
    budget = min(budget, MOST_FEATURE_VALUES // session.total)
    # Each channel's whole series goes first, so that every sample is looked at.
    order = sorted(
        session.public_rng.permutation(len(places)), key=lambda i: places[i][1:] != (View.SERIES, 0, length)
    )
    specs: list[Spec] = []
    for channel, view, start, stop in (places[index] for index in order):
        group = [
            Spec(channel, view, start, stop, *statistic) for statistic in _statistics(kind, stop - start)
        ]
        specs += group[: budget - len(specs)]
    return sorted(specs, key=lambda spec: (*spec[:2], -round(math.log2(spec.stop - spec.start)), *spec[2:]))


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


def _statistics(kind: int, length: int) -> list[tuple[int, ...]]:
    if kind == pb.IntervalParameters.QUANTILES:
        parts = min((length - 1) // _SAMPLES_PER_QUANTILE, 64)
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
