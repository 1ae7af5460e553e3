"""Interval features, which each party computes in the clear, and the F filter of π_TST."""

import math
from dataclasses import replace

import numpy as np

from fedtsc_client.methods.disclosures import Disclosure
from fedtsc_client.models.features.base import in_blocks
from fedtsc_client.models.features.intervals import FEATURE_UNIT, Intervals, Spec
from fedtsc_node.mpc.opening import reveal, reveal_public
from fedtsc_node.mpc.ranking import top_k
from fedtsc_node.protocols.features import FeatureBlock, Purpose, held_in_the_clear
from fedtsc_node.protocols.intervals.plan import plan_features
from fedtsc_node.protocols.session import Session
from fedtsc_node.protocols.statistics.f_statistic import SCORE_BITS, f_scores, local_moments
from fedtsc_node.protocols.statistics.quartiles import Lattice, Scales, pooled_quartiles

# A forest's thresholds: quarters of the interquartile range, up to one range from the median.
_THRESHOLDS = np.arange(-4, 5) * (FEATURE_UNIT // 4)
_FOREST_LIMIT = FEATURE_UNIT + 1
# A linear head does better on features that saturate just outside their quartiles.
_LINEAR_LIMIT = 5 * FEATURE_UNIT // 8
_ENSEMBLE_NORM = 730

_LATTICE = Lattice(exponent_bits=6, steps=20)
# A forest keeps the best of each neighbourhood of features, since the best overall are much alike.
_NEIGHBOURHOODS = 16
_LEAST_NEIGHBOURHOOD = 40


def interval_features(session: Session, scales: Scales, purpose: Purpose) -> FeatureBlock:
    """The kept features of each party's series, and their description, which every party knows."""
    planned, keep, unset = plan_features(session), session.method.intervals.keep, np.empty(0)
    limit = np.array(_FOREST_LIMIT if purpose.for_trees else _LINEAR_LIMIT)
    columns, quartiles = [], []
    for batch in session.pace.batches(len(planned)):
        session.progress("interval features", batch.start / len(planned))
        reveal_public(session.group.ledger, Disclosure.INTERVALS, len(batch))
        part = Intervals(*scales, np.array(planned[batch.start : batch.stop]), unset, unset, limit)
        columns.append(in_blocks(part.statistics, session.series))
        quartiles.append(
            pooled_quartiles(
                session.group, columns[-1], session.total, Disclosure.FEATURE_QUARTILES, _LATTICE
            )
        )
    statistics, (low, medians, high) = np.hstack(columns), np.hstack(quartiles)
    # A feature that is mostly one value becomes a sign: under it, at it or over it.
    ranges = np.maximum(high - low, np.abs(medians) * 2.0**-14 + 2.0**-20)
    part = Intervals(*scales, np.array(planned[: len(medians)]), medians, ranges, limit)

    session.progress("interval selection", 0)
    alike = np.array(sorted(range(len(medians)), key=lambda column: _likeness(planned[column])))
    neighbourhoods = (
        min(_NEIGHBOURHOODS, max(1, len(alike) // _LEAST_NEIGHBOURHOOD)) if purpose.for_trees else 1
    )
    kept = alike[_best_features(session, part.quantise(statistics)[:, alike], keep, neighbourhoods)]
    part = part.take(kept)
    if purpose.in_ensemble:
        # The family's rows get about the same spread as the others'.
        shrunk = np.array(min(int(limit), math.ceil(_ENSEMBLE_NORM / math.sqrt(len(kept)))))
        part = replace(part, ranges=part.ranges * limit / shrunk, limit=shrunk)
    matrix = held_in_the_clear(session, part.quantise(statistics[:, kept]).astype(np.int8))
    norm = int(part.limit) * math.sqrt(len(kept))
    return FeatureBlock(matrix, part, norm, thresholds=lambda: np.tile(_THRESHOLDS, (len(kept), 1)))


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
