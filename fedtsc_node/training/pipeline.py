"""Trains what a job's method describes: a companion, or a classifier for the sites that fit together."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from fedtsc_client.data.series import completed
from fedtsc_client.methods.release import served_partners, under_labels
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.protocols.features import FeatureBlock, own_features
from fedtsc_node.protocols.labels.interview import interview, interview_partner
from fedtsc_node.protocols.linear.least_squares import SharedLinear, fit_in_shares
from fedtsc_node.protocols.session import Session
from fedtsc_node.protocols.sites.vetting import Vetting, vet
from fedtsc_node.training import catalogue
from fedtsc_node.training.own_models import Learner, guard
from fedtsc_node.training.stages import extract, fit_head

_OWN_MODEL = "training P0's model"


class Outcome(NamedTuple):
    # The model's parts on P0, and an empty message on the partners.
    result: pb.FitResult
    # On a partner that got labels: trains its model, and sends nothing.
    own_model: Callable[[], pb.FitResult] | None = None


def train(
    session: Session,
    unlabelled: np.ndarray | None = None,
    on_vetted: Callable[[Vetting], None] = lambda _: None,
) -> Outcome:
    """`unlabelled` are this party's own. `on_vetted` hears who goes on to train, and may stop the job."""
    if session.recipe.companion:
        return Outcome(catalogue.companion_of(session.recipe).train(session))
    vetting = vet(session)
    on_vetted(vetting)
    if session.group.me not in vetting.kept:
        return Outcome(pb.FitResult())
    session = session.among(vetting.kept)
    session.series = completed(vetting.aligned(session.series), vetting.scales.centres)
    blocks, served = extract(session, vetting.scales), served_partners(session.sizes.job)
    if session.sizes.labels:
        for_p0, *for_partners = fit_in_shares(session, blocks, [0, *served])
        learner = _serve(session, for_partners, blocks, vetting, unlabelled)
        result = _by_labels(session, for_p0, blocks, vetting, unlabelled)
    else:
        result, learner = fit_head(session, blocks), None
        if served:
            # Partners were allowed only labels, so their joint model is the one of that release.
            blind = session.anew(under_labels(session.sizes.job), session.group)
            blind.series = session.series
            blocks = extract(blind, vetting.scales)
            learner = _serve(blind, fit_in_shares(blind, blocks, served), blocks, vetting, unlabelled)
    if vetting.probe and session.group.peers:
        guard(session, vetting.scales, vetting.probe, result)
    return Outcome(result, learner.train if learner else None)


def _serve(
    session: Session,
    joint: Sequence[SharedLinear],
    blocks: Sequence[FeatureBlock],
    vetting: Vetting,
    unlabelled: np.ndarray | None,
) -> Learner | None:
    """Answers each partner that gets labels, by the joint model as it is for that site."""
    served, me = served_partners(session.sizes.job), session.group.me
    learner = Learner.on_partner(session, unlabelled) if me in served else None
    for partner, model in zip(served, joint, strict=True):
        questions = learner.questions if learner and partner == me else None
        interview_partner(session, model, blocks, partner, questions, vetting.aligned)
    return learner


def _by_labels(
    session: Session,
    joint: SharedLinear,
    blocks: Sequence[FeatureBlock],
    vetting: Vetting,
    unlabelled: np.ndarray | None,
) -> pb.FitResult:
    families, learner = [block.part for block in blocks if block.part], None
    if session.group.leads:
        learner = Learner(session, vetting.scales, unlabelled, families, own_features(session, blocks))
    interview(session, joint, learner.questions if learner else None)
    session.progress(_OWN_MODEL, 0)
    if not learner:
        return pb.FitResult()
    result = learner.train(lambda _, fraction: session.progress(_OWN_MODEL, fraction))
    result.joint_features.extend(family.encode() for family in families)
    return result
