"""π_ST, the federated shapelet transform of Liang and Wang (PVLDB 15(12), 2022)."""

import math
from collections.abc import Callable

import numpy as np

from fedtsc_client.features import shapelets as plain
from fedtsc_node.mpc.group import Group
from fedtsc_node.mpc.ledger import Disclosure
from fedtsc_node.mpc.matrices import SplitMatrix
from fedtsc_node.mpc.opening import reveal
from fedtsc_node.mpc.products import square
from fedtsc_node.mpc.ranking import top_k
from fedtsc_node.mpc.shared import Shared, to_ring
from fedtsc_node.protocols import distances
from fedtsc_node.protocols.candidates import draw_candidates, plan_groups
from fedtsc_node.protocols.contract import Work
from fedtsc_node.protocols.f_statistic import SCORE_BITS, f_scores, moment_bits, ranking_work
from fedtsc_node.protocols.logistic import RING_BITS
from fedtsc_node.protocols.session import Session


def shapelet_transform(
    session: Session, centres: np.ndarray, spreads: np.ndarray, after: Callable[[int], Work], share: float
) -> tuple[SplitMatrix, plain.Shapelets | None]:
    """The kept features of every series, and on P0 their shapelets."""
    features, bank = candidate_features(session, centres, spreads, after, share)
    session.progress("shapelet selection", 0)
    best = top_k(feature_scores(session, features), _kept_of(session, features.shape[1]), SCORE_BITS)
    kept = reveal(best, Disclosure.KEPT_CANDIDATES)
    return _split(session, features.block[:, kept]), bank.take(kept) if bank else None


def candidate_features(
    session: Session, centres: np.ndarray, spreads: np.ndarray, after: Callable[[int], Work], share: float
) -> tuple[SplitMatrix, plain.Shapelets | None]:
    """P0 holds its own rows in the clear, and shares each partner's rows with that partner alone."""
    session.progress("distances", 0)
    groups, windows = plan_groups(session), plain.Windows(session.series, centres, spreads)
    ends = np.cumsum([0, *(count for _, count in groups)]).tolist()
    banks, blocks = [], []

    def rest(done: int) -> Work:
        return _selection_work(session, ends[done]) + after(_kept_of(session, ends[done]))

    for batch in session.contract.batches(
        len(groups), lambda count: _distance_work(session, ends[count]), rest, share
    ):
        session.group.ledger.record(Disclosure.CANDIDATE_SHAPES, ends[batch.stop] - ends[batch.start])
        progress = np.array([batch.start, batch.stop]) / len(groups)
        block, bank = _batch_features(session, groups[batch.start : batch.stop], windows, progress)
        blocks.append(block)
        banks += [bank] if bank else []
    return _split(session, np.hstack(blocks)), plain.Shapelets.join(banks) if banks else None


def least_work(session: Session) -> Work:
    candidates = math.ceil(session.method.shapelets.candidates / 16)
    return _distance_work(session, candidates) + _selection_work(session, candidates)


def _batch_features(
    session: Session,
    groups: list[tuple[plain.WindowShape, int]],
    windows: plain.Windows,
    progress: np.ndarray,
) -> tuple[np.ndarray, plain.Shapelets | None]:
    bank, shapelets, blocks = None, None, []
    if session.group.leads:
        bank, shapelets, own = draw_candidates(session, groups, windows)
        blocks.append(to_ring(plain.standardise(own, bank.offsets, bank.gains).astype(np.int64)))
    done = np.zeros(session.group.size)

    def partner_rows(pair: Group, partner: int) -> np.ndarray:
        def report(fraction: float) -> None:
            done[partner] = fraction
            session.progress("distances", float(np.interp(done[1:].mean(), [0, 1], progress)))

        size = (session.counts[partner], session.series.shape[2])
        least = distances.least_distances(
            pair, groups, size, shapelets, None if bank else windows, report, session.group.size - 1
        )
        return distances.standardise(least, bank, RING_BITS).share

    return np.vstack([*blocks, *session.group.with_p0(partner_rows).values()]), bank


def _kept_of(session: Session, candidates: int) -> int:
    return math.ceil(session.method.shapelets.kept * candidates / session.method.shapelets.candidates)


def _distance_work(session: Session, candidates: int) -> Work:
    series = max(session.counts[1:] or session.counts)
    return Work(50 + candidates / 16, candidates * (8000 + series * (40 + 4 * session.series.shape[2])))


def _selection_work(session: Session, candidates: int) -> Work:
    return ranking_work(session, candidates) + Work(10, 15 * candidates * max(session.counts))


def feature_scores(session: Session, features: SplitMatrix) -> Shared:
    group, bits = session.group, moment_bits(session.total)

    def moments(holders: Group, party: int) -> np.ndarray:
        """Shares of one party's class sums, and below them its sums of squares."""
        rows, classes = (
            Shared(holders, features.own_share_of(session.spans[party]), bits),
            session.one_hot.shape[1],
        )
        members = SplitMatrix.private(
            holders, holders.size - 1, session.one_hot.T, (classes, len(rows)), entry_bits=2
        )
        return np.vstack([(members @ rows).share, square(rows).sum(axis=0).share])

    parts = list(group.with_p0(moments).values())
    if group.leads:
        parts.append(moments(group.alone(), 0))
    pooled = Shared(group, np.sum(parts, axis=0), bits)
    class_sizes = Shared.sum_of(group, session.one_hot.sum(axis=0), bits)
    return f_scores(pooled[:-1], class_sizes, pooled[-1], session.total)


def _split(session: Session, block: np.ndarray) -> SplitMatrix:
    return SplitMatrix.by_rows(session.group, block, [slice(0, session.total), *session.spans[1:]], RING_BITS)
