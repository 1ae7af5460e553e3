"""Predictions for the commands, with the labels that a stored threshold gives."""

from typing import Any

import numpy as np
import pandas as pd

from fedtsc_client.reporting.classifiers import FeatureClassifierPresenter


class DecidedPresenter(FeatureClassifierPresenter):
    def predictions(self, X: Any) -> pd.DataFrame:
        probabilities = self.model.predict_proba(X)
        rows, places = np.arange(len(probabilities)), self.model.decide(probabilities)
        labels, chosen = self.model.classes_[places], probabilities[rows, places].round(4)
        return pd.DataFrame({"series": rows, "label": labels, "probability": chosen})

    def predictions_as_json(self, X: Any) -> dict[str, np.ndarray]:
        found = super().predictions_as_json(X)
        return found | {"labels": found["classes"][self.model.decide(found["probabilities"])]}
