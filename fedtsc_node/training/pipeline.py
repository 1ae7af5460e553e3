"""Trains what a job's method describes: a companion, or families of features and then one head."""

from collections.abc import Callable, Sequence

import numpy as np

from fedtsc_client.data.series import completed, padded, true_lengths
from fedtsc_client.errors import DataError
from fedtsc_client.methods.catalogue import decode_part
from fedtsc_client.models.feature_model import FeatureModel
from fedtsc_client.models.heads.base import Head
from fedtsc_client.models.schema import Schema
from fedtsc_client.wire import codec
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.contract.schedule import Schedule
from fedtsc_node.protocols.features import FeatureBlock, Purpose
from fedtsc_node.protocols.labels import own_session
from fedtsc_node.protocols.labels.interview import interview
from fedtsc_node.protocols.labels.questions import MADE_UP
from fedtsc_node.protocols.linear.logistic import fit_in_shares
from fedtsc_node.protocols.session import Session
from fedtsc_node.protocols.sites.guard import clearly_worse
from fedtsc_node.protocols.sites.probe import Probe
from fedtsc_node.protocols.sites.vetting import Vetting, vet
from fedtsc_node.protocols.statistics.quartiles import Scales
from fedtsc_node.training import catalogue

_OWN_MODEL = "training P0's model"


def train(
    session: Session,
    unlabelled: np.ndarray | None = None,
    on_vetted: Callable[[Vetting], None] = lambda _: None,
) -> pb.FitResult:
    """The model's parts on P0, and an empty message on the partners. Only P0 has `unlabelled` series.

    `on_vetted` hears who goes on to train, and can stop the job by raising.
    """
    if session.recipe.companion:
        return catalogue.companion_of(session.recipe).train(session)
    vetting = vet(session)
    on_vetted(vetting)
    if session.group.me not in vetting.kept:
        return pb.FitResult()
    session = session.among(vetting.kept)
    session.series = completed(vetting.aligned(session.series), vetting.scales.centres)
    result = _train_together(session, vetting.scales, unlabelled)
    if vetting.probe and session.group.peers:
        _guard(session, vetting.scales, vetting.probe, result)
    return result


def _train_together(session: Session, scales: Scales, unlabelled: np.ndarray | None) -> pb.FitResult:
    schedule = _schedule(session)
    schedule.begin()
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
    own = own_session.with_labels(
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


def _guard(session: Session, scales: Scales, probe: Probe, result: pb.FitResult) -> None:
    """On P0, puts its own model in the place of one that is clearly worse on its own series.

    The model was trained on those, so the check is lenient. Its own is trained only if the quick model, on
    series that it had not seen, already does clearly better.
    """
    series, codes = session.series[probe.rows], session.codes[probe.rows]

    def classes_by(model: pb.FitResult) -> np.ndarray:
        families, head = list(map(decode_part, model.features)), decode_part(model.head)
        return (
            FeatureModel(families, head, Schema.of(session.sizes.job))
            .apply(head.scores, series)
            .argmax(axis=1)
        )

    given = classes_by(result)
    if not clearly_worse(codes, given, probe.held_out_classes()):
        return
    # The partners have finished, so no new phase may begin.
    own = _train_own_model(own_session.without_labels(session, lambda *_: None), scales)
    if clearly_worse(codes, given, classes_by(own)):
        del result.features[:]
        result.features.extend(own.features)
        result.head.CopyFrom(own.head)
        result.fell_back = True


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
