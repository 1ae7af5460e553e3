"""A node's half of each record: how it trains, and what that costs."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from fedtsc_client.methods.records import CompanionRecord, FamilyRecord, HeadRecord
from fedtsc_client.methods.sizes import Sizes
from fedtsc_client.models.heads.base import Head
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.contract.costs import FamilyCost, HeadCost
from fedtsc_node.protocols.features import FeatureBlock, Purpose
from fedtsc_node.protocols.session import Session
from fedtsc_node.protocols.statistics.quartiles import Scales


class FamilyTrainer(NamedTuple):
    record: FamilyRecord
    extract: Callable[[Session, Scales, Purpose], FeatureBlock]
    cost: type[FamilyCost]
    bytes_sent: Callable[[Sizes], float]


class HeadTrainer(NamedTuple):
    record: HeadRecord
    # Gives None on a partner.
    fit: Callable[[Session, Sequence[FeatureBlock]], Head | None]
    cost: type[HeadCost]
    bytes_sent: Callable[[Sizes], float]


class CompanionTrainer(NamedTuple):
    record: CompanionRecord
    # Gives an empty message on a partner.
    train: Callable[[Session], pb.FitResult]
