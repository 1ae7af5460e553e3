"""Trains what a job's method describes: a companion, or families of features and then one head."""

from collections.abc import Sequence

from fedtsc_client.data.series import completed
from fedtsc_client.errors import DataError
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.contract.schedule import Schedule
from fedtsc_node.protocols.features import FeatureBlock, Purpose
from fedtsc_node.protocols.session import Session
from fedtsc_node.protocols.statistics.quartiles import channel_scales
from fedtsc_node.training import catalogue
from fedtsc_node.training.trainers import FamilyTrainer


def train(session: Session) -> pb.FitResult:
    """The model's parts on P0, and an empty message on the partners."""
    recipe = session.recipe
    if recipe.companion:
        (companion,) = (trainer for trainer in catalogue.COMPANIONS if trainer.record is recipe.companion)
        return companion.train(session)
    families = [trainer for trainer in catalogue.FAMILIES if trainer.record in recipe.families]
    (head,) = (trainer for trainer in catalogue.HEADS if trainer.record is recipe.head)

    schedule = Schedule(session, [family.cost for family in families], head.cost)
    blocks = _extract(session, schedule, families, Purpose(head.record.splits, len(families) > 1))
    session.pace = schedule.for_head(sum(block.columns for block in blocks))
    fitted = head.fit(session, blocks)
    if fitted is None:
        return pb.FitResult()
    return pb.FitResult(
        features=[block.part.encode() for block in blocks if block.part], head=fitted.encode()
    )


def _extract(
    session: Session, schedule: Schedule, families: Sequence[FamilyTrainer], purpose: Purpose
) -> list[FeatureBlock]:
    """The blocks that have any columns."""
    scales = channel_scales(session)
    session.series = completed(session.series, scales.centres)
    blocks: list[FeatureBlock] = []
    for index, family in enumerate(families):
        session.pace = schedule.for_family(index, sum(block.columns for block in blocks))
        blocks.append(family.extract(session, scales, purpose))
    if not any(block.columns for block in blocks):
        raise DataError("; ".join(block.shortage for block in blocks))
    return [block for block in blocks if block.columns]
