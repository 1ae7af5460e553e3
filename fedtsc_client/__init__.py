"""Estimators that train with a federation and predict offline."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from fedtsc_client.data.events import Events as Events
    from fedtsc_client.data.named import with_names as with_names
    from fedtsc_client.errors import DataError as DataError
    from fedtsc_client.errors import FedTSCError as FedTSCError
    from fedtsc_client.errors import InputWarning as InputWarning
    from fedtsc_client.errors import JobError as JobError
    from fedtsc_client.errors import RefusedError as RefusedError
    from fedtsc_client.errors import SetupError as SetupError
    from fedtsc_client.estimators.companions.anomaly import FedAnomalyDetector as FedAnomalyDetector
    from fedtsc_client.estimators.companions.markov import FedMarkovMixture as FedMarkovMixture
    from fedtsc_client.estimators.companions.multiview import FedMultiViewClassifier as FedMultiViewClassifier
    from fedtsc_client.estimators.companions.timegan import FedTimeGAN as FedTimeGAN
    from fedtsc_client.estimators.ensemble import FedEnsembleClassifier as FedEnsembleClassifier
    from fedtsc_client.estimators.intervals import FedIntervalClassifier as FedIntervalClassifier
    from fedtsc_client.estimators.loading import load_model as load_model
    from fedtsc_client.estimators.shapelets import FedShapeletClassifier as FedShapeletClassifier
    from fedtsc_client.estimators.words import FedWeaselClassifier as FedWeaselClassifier
    from fedtsc_client.readers import read_dataset as read_dataset
    from fedtsc_client.readers import read_events as read_events
    from fedtsc_client.readers import read_file as read_file
    from fedtsc_client.wire.connection import Connection as Connection
    from fedtsc_client.wire.connection import connect as connect

# Imported on first use: the daemon and the command line share this package and need no scikit-learn.
_HOMES = {
    "Connection": "wire.connection",
    "connect": "wire.connection",
    "DataError": "errors",
    "FedTSCError": "errors",
    "InputWarning": "errors",
    "JobError": "errors",
    "RefusedError": "errors",
    "SetupError": "errors",
    "load_model": "estimators.loading",
    "read_dataset": "readers",
    "read_events": "readers",
    "read_file": "readers",
    "Events": "data.events",
    "with_names": "data.named",
    "FedAnomalyDetector": "estimators.companions.anomaly",
    "FedMarkovMixture": "estimators.companions.markov",
    "FedMultiViewClassifier": "estimators.companions.multiview",
    "FedTimeGAN": "estimators.companions.timegan",
    "FedEnsembleClassifier": "estimators.ensemble",
    "FedWeaselClassifier": "estimators.words",
    "FedIntervalClassifier": "estimators.intervals",
    "FedShapeletClassifier": "estimators.shapelets",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]
