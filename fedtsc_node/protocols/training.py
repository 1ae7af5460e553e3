"""Trains the model that a job's method describes: its families of features, then one head."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fedtsc_client.features.shapelets import FEATURE_LIMIT, GAIN_SHIFT
from fedtsc_client.features.words import ROW_NORM
from fedtsc_client.parts import Features, Head
from fedtsc_client.series import completed
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.mpc.matrices import JoinedMatrix, SplitMatrix
from fedtsc_node.protocols import intervals, logistic, shapelets, trees, words
from fedtsc_node.protocols.candidates import draw_thresholds
from fedtsc_node.protocols.contract import Work
from fedtsc_node.protocols.counters import LocalCounter, SharedCounter
from fedtsc_node.protocols.quartiles import channel_scales
from fedtsc_node.protocols.session import Session

_SCALES_WORK = Work(rounds=130)


class Family(NamedTuple):
    matrix: SplitMatrix
    # None for shapelets on a partner.
    part: Features | None
    row_norm: float
    row_error: float = 0


def train(session: Session) -> pb.FitResult:
    """The model's parts on P0, and an empty message on the partners."""
    names = [name for name in _FAMILIES if session.method.HasField(name)]
    least = {name: _FAMILIES[name][1](session) for name in names}
    session.contract.begin(sum(least.values(), _SCALES_WORK + _head_work(session, 64, smallest=True)))
    centres, spreads = channel_scales(session)
    session.series = completed(session.series, centres)

    families: list[Family] = []
    for name in names:
        del least[name]

        def after(columns: int, name: str = name) -> Work:
            columns *= 3 if name == "shapelets" else 1  # shares cost more than features in the clear
            return sum(
                least.values(), _head_work(session, columns + sum(f.matrix.shape[1] for f in families))
            )

        families.append(_FAMILIES[name][0](session, centres, spreads, after, 1 / (1 + len(least))))
    families = [family for family in families if family.matrix.shape[1]]
    head = (
        _linear_head(session, families)
        if session.method.HasField("linear")
        else _forest(session, families[0])
    )
    if head is None:
        return pb.FitResult()
    return pb.FitResult(
        features=[family.part.encode() for family in families if family.part], head=head.encode()
    )


def _head_work(session: Session, columns: int, smallest: bool = False) -> Work:
    head_work = logistic.head_work if session.method.HasField("linear") else trees.head_work
    return head_work(session, columns, smallest)


def _linear_head(session: Session, families: list[Family]) -> Head | None:
    matrix = JoinedMatrix([family.matrix for family in families])
    norm, error = (
        math.hypot(*sizes) for sizes in zip(*((f.row_norm, f.row_error) for f in families), strict=True)
    )
    return logistic.fit_logistic(session, matrix, norm, error)


def _forest(session: Session, family: Family) -> Head | None:
    session.progress("growing trees", 0)
    if session.method.HasField("shapelets"):
        thresholds = draw_thresholds(session, family.matrix)
        return trees.grow_forest(session, SharedCounter(session, family.matrix, thresholds), thresholds)
    thresholds = np.tile(intervals.THRESHOLDS, (family.matrix.shape[1], 1))
    return trees.grow_forest(
        session, LocalCounter(session, family.matrix.block.view(np.int64), thresholds), thresholds
    )


After = Callable[[int], Work]


def _words(session: Session, centres: np.ndarray, spreads: np.ndarray, after: After, share: float) -> Family:
    features, part = words.word_features(session, centres, spreads, after, share)
    return Family(_in_the_clear(session, features), part, ROW_NORM + math.sqrt(features.shape[1]))


def _intervals(
    session: Session, centres: np.ndarray, spreads: np.ndarray, after: After, share: float
) -> Family:
    features, part = intervals.interval_features(session, centres, spreads, after, share)
    return Family(_in_the_clear(session, features), part, part.limit * math.sqrt(features.shape[1]))


def _shapelets(
    session: Session, centres: np.ndarray, spreads: np.ndarray, after: After, share: float
) -> Family:
    matrix, part = shapelets.shapelet_transform(session, centres, spreads, after, share)
    # A shared distance is off by about a unit, which each gain magnifies.
    error = float(np.linalg.norm(part.gains)) / 2**GAIN_SHIFT if part and session.group.peers else 0
    return Family(matrix, part, FEATURE_LIMIT * math.sqrt(matrix.shape[1]), error)


def _in_the_clear(session: Session, features: np.ndarray) -> SplitMatrix:
    return SplitMatrix.by_rows(session.group, features, session.spans, 8)


# Cheapest first, so that under a time contract what one family leaves goes to the next.
_FAMILIES = {
    "words": (_words, words.least_work),
    "intervals": (_intervals, intervals.least_work),
    "shapelets": (_shapelets, shapelets.least_work),
}
