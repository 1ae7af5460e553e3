"""Trains the model that a job's method describes."""

import math

from fedtsc_client.features.shapelets import FEATURE_LIMIT
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.protocols.logistic import fit_logistic
from fedtsc_node.protocols.session import Session
from fedtsc_node.protocols.shapelets import shapelet_transform


def train(session: Session) -> pb.FitResult:
    """The model's parts on P0, and an empty message on the partners."""
    features, bank = shapelet_transform(session)
    head = fit_logistic(session, features, FEATURE_LIMIT * math.sqrt(features.shape[1]))
    return pb.FitResult(features=[bank.encode()], head=head.encode()) if bank and head else pb.FitResult()
