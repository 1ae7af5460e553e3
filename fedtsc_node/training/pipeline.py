"""Trains what a job's method describes: a companion, or families of features and then one head."""

from collections.abc import Sequence

import numpy as np

from fedtsc_client.data.series import completed, padded, true_lengths
from fedtsc_client.errors import DataError
from fedtsc_client.models.heads.base import Head
from fedtsc_client.wire import codec
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.contract.schedule import Schedule
from fedtsc_node.protocols.features import FeatureBlock, Purpose
from fedtsc_node.protocols.labels.interview import interview
from fedtsc_node.protocols.labels.own_session import OwnSession
from fedtsc_node.protocols.labels.questions import MADE_UP
from fedtsc_node.protocols.linear.logistic import fit_in_shares
from fedtsc_node.protocols.session import Session
from fedtsc_node.protocols.statistics.quartiles import Scales, channel_scales
from fedtsc_node.training import catalogue

_OWN_MODEL = "training P0's model"


def train(session: Session, unlabelled: np.ndarray | None = None) -> pb.FitResult:
    """The model's parts on P0, and an empty message on the partners. Only P0 has `unlabelled` series."""
    if session.recipe.companion:
        return catalogue.companion_of(session.recipe).train(session)
    schedule = _schedule(session)
    schedule.begin()
    scales = channel_scales(session)
    session.series = completed(session.series, scales.centres)
    blocks = _extract(session, schedule, scales)
    if not session.sizes.labels:
        return _result(blocks, catalogue.head_of(session.recipe).fit(session, blocks))

    unlabelled = session.series[:0] if unlabelled is None else padded(unlabelled, session.sizes.length)
    questions = interview(
        session, fit_in_shares(session, blocks), blocks, completed(unlabelled, scales.centres)
    )
    session.progress(_OWN_MODEL, 0)
    if not questions:
        return pb.FitResult()
    own = OwnSession(
        session,
        questions,
        true_lengths(unlabelled),
        lambda _, fraction: session.progress(_OWN_MODEL, fraction),
    )
    result = _train_own_model(own, scales)
    result.joint_features.extend(block.part.encode() for block in blocks if block.part)
    result.asked.extend(questions.asked.origins)
    result.made_up.CopyFrom(codec.encode_array(questions.asked.series[questions.asked.origins == MADE_UP]))
    result.answers.extend(questions.answers)
    return result


def _train_own_model(own: Session, scales: Scales) -> pb.FitResult:
    """The model that was asked for, by the same protocols in a group of one, in the time that is left."""
    schedule = _schedule(own)
    schedule.begin(may_refuse=False)
    blocks = _extract(own, schedule, scales)
    return _result(blocks, catalogue.head_of(own.recipe).fit(own, blocks))


def _schedule(session: Session) -> Schedule:
    families = [family.cost for family in catalogue.families_of(session.recipe)]
    return Schedule(session, families, catalogue.head_of(session.recipe).cost)


def _extract(session: Session, schedule: Schedule, scales: Scales) -> list[FeatureBlock]:
    """The blocks that have any columns. It leaves the session at the head's pace."""
    families, head = catalogue.families_of(session.recipe), catalogue.head_of(session.recipe)
    purpose = Purpose(head.record.splits, len(families) > 1, blind=bool(session.sizes.labels))
    blocks: list[FeatureBlock] = []
    for index, family in enumerate(families):
        session.pace = schedule.for_family(index, sum(block.columns for block in blocks))
        blocks.append(family.extract(session, scales, purpose))
    if not any(block.columns for block in blocks):
        raise DataError("; ".join(block.shortage for block in blocks))
    session.pace = schedule.for_head(sum(block.columns for block in blocks))
    return [block for block in blocks if block.columns]


def _result(blocks: Sequence[FeatureBlock], head: Head | None) -> pb.FitResult:
    if head is None:
        return pb.FitResult()
    return pb.FitResult(features=[block.part.encode() for block in blocks if block.part], head=head.encode())
