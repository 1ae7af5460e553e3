"""Fitted estimators from model files."""

import json
import os

from fedtsc_client import labels
from fedtsc_client.base import FederatedClassifier
from fedtsc_client.ensemble_classifier import FedEnsembleClassifier
from fedtsc_client.errors import DataError
from fedtsc_client.interval_classifier import FedIntervalClassifier
from fedtsc_client.model_files import read_model
from fedtsc_client.shapelet_classifier import FedShapeletClassifier
from fedtsc_client.weasel_classifier import FedWeaselClassifier

BY_FAMILY = {
    "shapelets": FedShapeletClassifier,
    "intervals": FedIntervalClassifier,
    "words": FedWeaselClassifier,
}


def load_model(path: str | os.PathLike[str]) -> FederatedClassifier:
    """A model written by `save`, or kept by P0's node. It needs no daemon, and the file holds no code."""
    saved = read_model(path)
    try:
        kinds = [part.kind for part in saved.result.features]
        model = (FedEnsembleClassifier if len(kinds) > 1 else BY_FAMILY[kinds[0]])()
        parameters = json.loads(saved.parameters) if saved.parameters else {"head": saved.result.head.kind}
        model.set_params(**{name: parameters[name] for name in model.get_params() if name in parameters})
        model._adopt(saved.result, labels.restore(saved.result.classes))
    except (LookupError, ValueError, TypeError) as error:
        raise DataError(f"{path} does not hold a model that this FedTSC can use: {error}") from None
    return model
