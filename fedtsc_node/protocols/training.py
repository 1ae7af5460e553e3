"""Trains the model that a job's method describes."""

import math

import numpy as np

from fedtsc_client.features.shapelets import FEATURE_LIMIT
from fedtsc_client.parts import Features, Head
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.mpc.matrices import SplitMatrix
from fedtsc_node.protocols.candidates import draw_thresholds
from fedtsc_node.protocols.counters import LocalCounter, SharedCounter
from fedtsc_node.protocols.intervals import THRESHOLDS, interval_features
from fedtsc_node.protocols.logistic import fit_logistic
from fedtsc_node.protocols.quartiles import channel_scales
from fedtsc_node.protocols.session import Session
from fedtsc_node.protocols.shapelets import shapelet_transform
from fedtsc_node.protocols.trees import grow_forest


def train(session: Session) -> pb.FitResult:
    """The model's parts on P0, and an empty message on the partners."""
    family = _shapelet_model if session.method.HasField("shapelets") else _interval_model
    features, head = family(session, *channel_scales(session))
    return (
        pb.FitResult(features=[features.encode()], head=head.encode())
        if features and head
        else pb.FitResult()
    )


def _shapelet_model(
    session: Session, centres: np.ndarray, spreads: np.ndarray
) -> tuple[Features | None, Head | None]:
    features, bank = shapelet_transform(session, centres, spreads)
    if session.method.HasField("linear"):
        return bank, fit_logistic(session, features, FEATURE_LIMIT * math.sqrt(features.shape[1]))
    session.progress("growing trees", 0)
    thresholds = draw_thresholds(session, features)
    counter = SharedCounter(session, features, thresholds, session.method.forest.trees)
    return bank, grow_forest(session, counter, thresholds)


def _interval_model(
    session: Session, centres: np.ndarray, spreads: np.ndarray
) -> tuple[Features | None, Head | None]:
    features, part = interval_features(session, centres, spreads)
    if session.method.HasField("linear"):
        matrix = SplitMatrix.by_rows(session.group, features, session.spans, 8)
        return part, fit_logistic(session, matrix, part.limit * math.sqrt(features.shape[1]))
    thresholds = np.tile(THRESHOLDS, (features.shape[1], 1))
    return part, grow_forest(
        session, LocalCounter(session, features, thresholds, session.method.forest.trees), thresholds
    )
