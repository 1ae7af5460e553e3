"""π_ST, the federated shapelet transform of Liang and Wang (PVLDB 15(12), 2022)."""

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
from fedtsc_node.protocols.f_statistic import SCORE_BITS, f_scores, moment_bits
from fedtsc_node.protocols.logistic import RING_BITS
from fedtsc_node.protocols.session import Session


def shapelet_transform(
    session: Session, centres: np.ndarray, spreads: np.ndarray
) -> tuple[SplitMatrix, plain.Shapelets | None]:
    """The kept features of every series, and on P0 their shapelets."""
    features, bank = candidate_features(session, centres, spreads)
    session.progress("shapelet selection", 0)
    best = top_k(feature_scores(session, features), session.method.shapelets.kept, SCORE_BITS)
    kept = reveal(best, Disclosure.KEPT_CANDIDATES)
    return _split(session, features.block[:, kept]), bank.take(kept) if bank else None


def candidate_features(
    session: Session, centres: np.ndarray, spreads: np.ndarray
) -> tuple[SplitMatrix, plain.Shapelets | None]:
    """P0 holds its own rows in the clear, and shares each partner's rows with that partner alone."""
    group, groups = session.group, plan_groups(session)
    group.ledger.record(Disclosure.CANDIDATE_SHAPES, session.method.shapelets.candidates)
    progress = np.zeros(group.size)
    session.progress("distances", 0)

    bank, shapelets, windows, blocks = None, None, None, []
    if group.leads:
        bank, own = draw_candidates(session, groups, centres, spreads)
        blocks.append(to_ring(plain.standardise(own, bank.offsets, bank.gains).astype(np.int64)))
        ends = np.cumsum([count for _, count in groups])
        shapelets = [
            rows[:, : g[0].length] for rows, g in zip(np.split(bank.values, ends), groups, strict=False)
        ]
    else:
        windows = plain.Windows(session.series, centres, spreads)

    def partner_rows(pair: Group, partner: int) -> np.ndarray:
        def report(fraction: float) -> None:
            progress[partner] = fraction
            session.progress("distances", progress[1:].mean())

        size = (session.counts[partner], session.series.shape[2])
        least = distances.least_distances(pair, groups, size, shapelets, windows, report)
        return distances.standardise(least, bank, RING_BITS).share

    blocks += group.with_p0(partner_rows).values()
    return _split(session, np.vstack(blocks)), bank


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
