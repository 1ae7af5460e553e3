"""Estimators by name, and fitted ones from model files."""

import json
import os
from itertools import chain
from typing import Any

from fedtsc_client import estimators
from fedtsc_client.discovery import modules_of
from fedtsc_client.errors import DataError
from fedtsc_client.estimators import companions
from fedtsc_client.estimators.base import FederatedEstimator
from fedtsc_client.methods.catalogue import ENSEMBLE
from fedtsc_client.methods.recipe import Recipe
from fedtsc_client.models.files import read_model


def estimator_for(name: str) -> Any:
    """An unfitted estimator, by one of its `model_names`."""
    for module in chain.from_iterable(map(modules_of, (estimators, companions))):
        for found in vars(module).values():
            if (
                isinstance(found, type)
                and issubclass(found, FederatedEstimator)
                and name in found.model_names
            ):
                return found(**found.model_names[name])
    raise DataError(f"there is no model named {name!r}")


def load_model(path: str | os.PathLike[str]) -> Any:
    """A model written by `save`, or kept by P0's node. It needs no daemon, and the file holds no code."""
    saved = read_model(path)
    try:
        recipe = Recipe(saved.result.job.offer.method)
        recipe.check_known()
        model = estimator_for(ENSEMBLE if len(recipe.families) > 1 else recipe.names[0])
        parameters = json.loads(saved.parameters) if saved.parameters else {"head": saved.result.head.kind}
        model.set_params(**{name: parameters[name] for name in model.get_params() if name in parameters})
        model.restore(saved)
    except (LookupError, ValueError, TypeError) as error:
        raise DataError(f"{path} does not hold a model that this FedTSC can use: {error}") from None
    return model
