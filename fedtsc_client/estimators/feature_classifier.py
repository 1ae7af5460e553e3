"""The classifiers that put a linear head or a forest on shapelet, interval or word features."""

from typing import TYPE_CHECKING, Any, overload

import numpy as np
from sklearn.utils.validation import check_is_fitted

from fedtsc_client.errors import DataError
from fedtsc_client.estimators.classifier import FederatedClassifier
from fedtsc_client.methods.catalogue import decode_part
from fedtsc_client.methods.heads import forest, linear
from fedtsc_client.methods.recipe import time_contract
from fedtsc_client.models.feature_model import FeatureModel
from fedtsc_client.wire import fedtsc_pb2 as pb

if TYPE_CHECKING:
    from fedtsc_client.explaining.overview import Overview
    from fedtsc_client.explaining.prediction import Explanation
    from fedtsc_client.reporting.presenter import Presenter


class FeatureClassifier(FederatedClassifier):
    @overload
    def explain(self, x: None = None) -> "Overview": ...
    @overload
    def explain(self, x: Any, label: Any = None) -> "Explanation": ...
    def explain(self, x: Any = None, label: Any = None) -> "Overview | Explanation":
        """The reasons for one series' predicted label, or for `label`. With no series, the whole model's."""
        from fedtsc_client.explaining.overview import Overview
        from fedtsc_client.explaining.prediction import explain_series

        check_is_fitted(self)
        if x is None:
            return Overview(self._model, self._classes)
        return explain_series(self._model, self._classes, self._one_series(x)[0], label)

    def presenter(self) -> "Presenter":
        from fedtsc_client.reporting.classifiers import FeatureClassifierPresenter

        return FeatureClassifierPresenter(self)

    def adopt(self, result: pb.FitResult, own_labels: np.ndarray | None = None) -> None:
        super().adopt(result, own_labels)
        self.features_, self.head_ = list(map(decode_part, result.features)), decode_part(result.head)
        self._model = FeatureModel(self.features_, self.head_, self.schema_)
        self.feature_names_ = self._model.feature_names

    def _chosen_head(self) -> pb.Method:
        contract = time_contract(self.time_limit)
        if self.head == "linear":
            return pb.Method(linear=linear.parameters(self.n_steps, self.penalty), contract=contract)
        if self.head == "forest":
            trees = forest.parameters(self.n_estimators, self.max_depth, self.n_splits, self.min_samples_leaf)
            return pb.Method(forest=trees, contract=contract)
        raise DataError(f'head must be "linear" or "forest", not {self.head!r}')

    def _probabilities(self, series: np.ndarray) -> np.ndarray:
        return self._model.apply(self.head_.probabilities, series)
