"""Interval features, which each party computes in the clear, and the F filter of π_TST."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise, product

import numpy as np

from fedtsc_client.features.intervals import CATCH22_NAMES, FEATURE_UNIT, Intervals, Spec, Statistic, View
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.limits import MOST_FEATURE_VALUES
from fedtsc_node.mpc.ledger import Disclosure
from fedtsc_node.mpc.opening import reveal
from fedtsc_node.mpc.ranking import top_k
from fedtsc_node.protocols.contract import Work
from fedtsc_node.protocols.f_statistic import SCORE_BITS, f_scores, local_moments, ranking_work
from fedtsc_node.protocols.quartiles import Lattice, pooled_quartiles
from fedtsc_node.protocols.session import Session

# A forest's thresholds: quarters of the interquartile range, up to one range from the median.
THRESHOLDS = np.arange(-4, 5) * (FEATURE_UNIT // 4)
_FOREST_LIMIT = FEATURE_UNIT + 1
# A linear head does better on features that saturate just outside their quartiles.
_LINEAR_LIMIT = 5 * FEATURE_UNIT // 8
_ENSEMBLE_NORM = 730

_DEPTH = 6
_SAMPLES_PER_QUANTILE = 4
_MOST_FEATURES = 6144
_MOST_CATCH22_FEATURES = 1536
_LATTICE = Lattice(exponent_bits=6, steps=20)
# A forest keeps the best of each neighbourhood of features, since the best overall are much alike.
_NEIGHBOURHOODS = 16
_LEAST_NEIGHBOURHOOD = 40


def interval_features(
    session: Session, centres: np.ndarray, spreads: np.ndarray, after: Callable[[int], Work], share: float
) -> tuple[np.ndarray, Intervals]:
    """The kept features of this party's series, and their description, which every party knows."""
    planned, keep = plan_features(session), session.method.intervals.keep
    for_forest, unset = session.method.HasField("forest"), np.empty(0)
    limit = np.array(_FOREST_LIMIT if for_forest else _LINEAR_LIMIT)
    columns, quartiles = [], []

    def rest(count: int) -> Work:
        return ranking_work(session, count) + after(math.ceil(keep * count))

    for batch in session.contract.batches(len(planned), lambda count: _work(session, count), rest, share):
        session.progress("interval features", batch.start / len(planned))
        session.group.ledger.record(Disclosure.INTERVALS, len(batch))
        part = Intervals(centres, spreads, np.array(planned[batch.start : batch.stop]), unset, unset, limit)
        columns.append(part.in_blocks(part.statistics, session.series))
        quartiles.append(
            pooled_quartiles(
                session.group, columns[-1], session.total, Disclosure.FEATURE_QUARTILES, _LATTICE
            )
        )
    statistics, (low, medians, high) = np.hstack(columns), np.hstack(quartiles)
    # A feature that is mostly one value becomes a sign: under it, at it or over it.
    ranges = np.maximum(high - low, np.abs(medians) * 2.0**-14 + 2.0**-20)
    part = Intervals(centres, spreads, np.array(planned[: len(medians)]), medians, ranges, limit)

    session.progress("interval selection", 0)
    alike = np.array(sorted(range(len(medians)), key=lambda column: _likeness(planned[column])))
    neighbourhoods = min(_NEIGHBOURHOODS, max(1, len(alike) // _LEAST_NEIGHBOURHOOD)) if for_forest else 1
    kept = alike[_best_features(session, part.quantise(statistics)[:, alike], keep, neighbourhoods)]
    part = part.take(kept)
    if session.method.HasField("words"):
        # In an ensemble, the family's rows get about the same spread as the others'.
        shrunk = np.array(min(int(limit), math.ceil(_ENSEMBLE_NORM / math.sqrt(len(kept)))))
        part = replace(part, ranges=part.ranges * limit / shrunk, limit=shrunk)
    return part.quantise(statistics[:, kept]).astype(np.int8), part


def least_work(session: Session) -> Work:
    return _work(session, 1) + ranking_work(session, 1)


def _work(session: Session, features: int) -> Work:
    local = 600 if session.method.intervals.statistics == pb.IntervalParameters.DRCIF else 1
    return Work(120, features * (900 + local * max(session.counts)))


def _likeness(spec: Spec) -> tuple[int, ...]:
    return (spec.channel, spec.view, -round(math.log2(spec.stop - spec.start)), *spec[2:])


def _best_features(session: Session, features: np.ndarray, share: float, neighbourhoods: int) -> np.ndarray:
    count = features.shape[1]
    if share == 1:
        session.group.ledger.record(Disclosure.KEPT_FEATURES, count)
        return np.ones(count, bool)
    size, scores = (
        math.ceil(count / neighbourhoods),
        f_scores(*local_moments(session, features), session.total),
    )
    # Padding scores 0, under every real feature.
    padded = scores.map(lambda own: np.pad(own, (0, neighbourhoods * size - count)).reshape(-1, size))
    return reveal(
        top_k(padded, max(1, round(share * size)), SCORE_BITS).reshape(-1)[:count], Disclosure.KEPT_FEATURES
    )


def most_features(parameters: pb.IntervalParameters, total: int) -> int:
    most = _MOST_CATCH22_FEATURES if parameters.statistics == pb.IntervalParameters.DRCIF else _MOST_FEATURES
    return min(most, MOST_FEATURE_VALUES // total)


def plan_features(session: Session) -> list[Spec]:
    """From public values alone, interval by interval in a random order, until there are enough."""
    _, channels, length = session.series.shape
    kind, budget = session.method.intervals.statistics, most_features(session.method.intervals, session.total)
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
