"""The two stages of a classifier, for any group of parties: its families of features, and then its head."""

from collections.abc import Sequence

from fedtsc_client.errors import DataError
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.contract.schedule import Schedule
from fedtsc_node.protocols.features import FeatureBlock, Purpose
from fedtsc_node.protocols.session import Session
from fedtsc_node.protocols.statistics.quartiles import Scales
from fedtsc_node.training import catalogue


def extract(session: Session, scales: Scales, may_refuse: bool = True) -> list[FeatureBlock]:
    """The blocks that have any columns. It leaves the session at the head's pace.

    With `may_refuse`, a time limit that is too short for any model is an error.
    """
    families, head = catalogue.families_of(session.recipe), catalogue.head_of(session.recipe)
    schedule = Schedule(session, [family.cost for family in families], head.cost)
    schedule.begin(may_refuse)
    purpose = Purpose(head.record.splits, len(families) > 1, blind=bool(session.sizes.labels))
    blocks: list[FeatureBlock] = []
    for index, family in enumerate(families):
        session.pace = schedule.for_family(index, sum(block.columns for block in blocks))
        blocks.append(family.extract(session, scales, purpose))
    if not any(block.columns for block in blocks):
        raise DataError("; ".join(block.shortage for block in blocks))
    session.pace = schedule.for_head(sum(block.columns for block in blocks))
    return [block for block in blocks if block.columns]


def fit_head(session: Session, blocks: Sequence[FeatureBlock]) -> pb.FitResult:
    """The model's parts on the group's first party, and an empty message on the others."""
    head = catalogue.head_of(session.recipe).fit(session, blocks)
    if head is None:
        return pb.FitResult()
    return pb.FitResult(features=[block.part.encode() for block in blocks if block.part], head=head.encode())
