"""Interval features, which each party computes in the clear, and the F filter of π_TST."""

import math

import numpy as np

from fedtsc_client.methods.disclosures import Disclosure
from fedtsc_client.models.features.base import in_blocks
from fedtsc_client.models.features.interval_waves import IntervalWaves
from fedtsc_client.models.features.intervals import (
    FEATURE_UNIT,
    Intervals,
    IntervalStatistics,
    Spec,
    Statistic,
)
from fedtsc_node.mpc.opening import reveal, reveal_public
from fedtsc_node.mpc.ranking import top_k
from fedtsc_node.protocols.features import FeatureBlock, Purpose, held_in_the_clear
from fedtsc_node.protocols.intervals.plan import plan_features
from fedtsc_node.protocols.session import Session
from fedtsc_node.protocols.statistics.f_statistic import SCORE_BITS, f_scores, local_moments
from fedtsc_node.protocols.statistics.quartiles import Scales, class_weights
from fedtsc_node.protocols.statistics.spreads import pooled_spreads

# A linear head does better on features that saturate just outside their quartiles.
_LINEAR_LIMIT = 5 * FEATURE_UNIT // 8
_FOREST_LIMIT = FEATURE_UNIT + 1
# A wave's period, in spreads of its kind of feature.
_PERIOD = 14
# In a released model of intervals alone, each party holds a statistic to so many spreads from its own
# median. A far value, as of a severe fault, would otherwise pass for a usual one a period away.
_REACH = 2.5
_MOST_KINDS = 256
# For each form of feature: a forest's thresholds, and the bound on a row's norm that gives the family about
# the same spread as the others in an ensemble.
_THRESHOLDS = {
    Intervals: np.arange(-4, 5) * (FEATURE_UNIT // 4),
    IntervalWaves: np.arange(-7, 8) * (FEATURE_UNIT // 8),
}
_ENSEMBLE_NORMS = {Intervals: 730, IntervalWaves: 1400}
# A forest keeps the best of each neighbourhood of features, since the best overall are much alike.
_NEIGHBOURHOODS = 16
_LEAST_NEIGHBOURHOOD = 40


def interval_features(session: Session, scales: Scales, purpose: Purpose) -> FeatureBlock:
    """The kept features of each party's series, and their description."""
    planned, columns = np.array(plan_features(session, session.method.intervals)), []
    for batch in session.pace.batches(len(planned)):
        session.progress("interval features", batch.start / len(planned))
        reveal_public(session.group.ledger, Disclosure.INTERVALS, len(batch))
        wanted = IntervalStatistics(*scales, planned[batch.start : batch.stop])
        columns.append(in_blocks(wanted.statistics, session.series))
    statistics = np.hstack(columns)
    unscaled = IntervalStatistics(*scales, planned[: statistics.shape[1]])
    limit = np.array(_FOREST_LIMIT if purpose.for_trees else _LINEAR_LIMIT)
    part = (
        _as_waves(session, unscaled, statistics, limit, purpose)
        if session.group.peers
        else _by_quartiles(unscaled, statistics, limit)
    )

    if not purpose.blind:
        session.progress("interval selection", 0)
        alike = np.array(sorted(range(len(part)), key=lambda column: _likeness(Spec(*planned[column]))))
        neighbourhoods = (
            min(_NEIGHBOURHOODS, max(1, len(part) // _LEAST_NEIGHBOURHOOD)) if purpose.for_trees else 1
        )
        features, keep = part.quantise(statistics)[:, alike], session.method.intervals.keep
        kept = alike[_best_features(session, features, keep, neighbourhoods)]
        part, statistics = part.take(kept), statistics[:, kept]
    if purpose.in_ensemble:
        part = part.shrunk(min(int(limit), math.ceil(_ENSEMBLE_NORMS[type(part)] / math.sqrt(len(part)))))
    matrix = held_in_the_clear(session, part.quantise(statistics).astype(np.int8))
    norm = int(part.limit) * math.sqrt(len(part))
    return FeatureBlock(
        matrix, part, norm, thresholds=lambda: np.tile(_THRESHOLDS[type(part)], (len(part), 1))
    )


def _by_quartiles(unscaled: IntervalStatistics, statistics: np.ndarray, limit: np.ndarray) -> Intervals:
    """For a party by itself, which opens them to nobody."""
    low, medians, high = np.quantile(statistics, [0.25, 0.5, 0.75], axis=0)
    # A feature that is mostly one value becomes a sign: under it, at it or over it.
    ranges = np.maximum(high - low, np.abs(medians) * 2.0**-14 + 2.0**-20)
    return Intervals(unscaled.centres, unscaled.spreads, unscaled.specs, medians, ranges, limit)


def _as_waves(
    session: Session,
    unscaled: IntervalStatistics,
    statistics: np.ndarray,
    limit: np.ndarray,
    purpose: Purpose,
) -> IntervalWaves:
    kinds = kinds_of(unscaled.specs, by_length=not purpose.blind)
    periods = _PERIOD * pooled_spreads(session, statistics, kinds)[kinds]
    phases, weights = session.public_rng.random_sample(len(kinds)), class_weights(session.codes)
    medians = np.quantile(statistics, 0.5, axis=0, weights=weights, method="inverted_cdf")
    reach = np.array(_REACH / _PERIOD if not (purpose.blind or purpose.in_ensemble) else np.inf)
    return IntervalWaves(
        unscaled.centres, unscaled.spreads, unscaled.specs, periods, phases, medians, limit, reach
    )


def kinds_of(specs: np.ndarray, by_length: bool) -> np.ndarray:
    """Features of one statistic and view are of a kind, and of one channel while that leaves few kinds.

    Octaves of length suit a released model better, but show more of who was in the data.
    """
    channels, views, starts, stops, statistics, indices, _ = specs.T
    traits = [views, statistics, indices * (statistics == Statistic.CATCH22)]
    for finer in (np.rint(np.log2(stops - starts)) * by_length, channels):
        if len(np.unique(np.column_stack([*traits, finer]), axis=0)) <= _MOST_KINDS:
            traits.append(finer)
    return np.unique(np.column_stack(traits), axis=0, return_inverse=True)[1].ravel()


def _likeness(spec: Spec) -> tuple[int, ...]:
    return (spec.channel, spec.view, -round(math.log2(spec.stop - spec.start)), *spec[2:])


def _best_features(session: Session, features: np.ndarray, share: float, neighbourhoods: int) -> np.ndarray:
    count = features.shape[1]
    if share == 1:
        reveal_public(session.group.ledger, Disclosure.KEPT_FEATURES, count)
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
