"""What all the federated classifiers share: one validating `fit`, and offline prediction."""

import json
import os
import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from fedtsc_client import labels, methods
from fedtsc_client.connection import Connection
from fedtsc_client.errors import DataError
from fedtsc_client.model_files import write_model
from fedtsc_client.parts import Features, Head
from fedtsc_client.progress import progress_bar
from fedtsc_client.report import Report
from fedtsc_client.series import LabelledSeries, check_series
from fedtsc_client.wire import fedtsc_pb2 as pb


class FederatedClassifier(ClassifierMixin, BaseEstimator):
    def _method(self) -> pb.Method:
        raise NotImplementedError

    def _store(self, arguments: dict[str, Any]) -> None:
        """Keep a constructor's arguments as they were given, as scikit-learn requires."""
        for name in self._get_param_names():
            setattr(self, name, arguments[name])

    def _chosen_head(self) -> pb.Method:
        contract = methods.time_contract(self.time_limit)
        if self.head == "linear":
            return pb.Method(linear=methods.linear_parameters(self.n_steps, self.penalty), contract=contract)
        if self.head == "forest":
            forest = methods.forest_parameters(
                self.n_estimators, self.max_depth, self.n_splits, self.min_samples_leaf
            )
            return pb.Method(forest=forest, contract=contract)
        raise DataError(f'head must be "linear" or "forest", not {self.head!r}')

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Train with the federation.

        Parameters
        ----------
        X : array of (series, time) or (series, channels, time), optional
            P0's series. Without X and y, P0's node uses its registered data set.
        y : array of labels of any type, optional
        """
        if not isinstance(self.federation, Connection):
            raise DataError("federation must be connect(folder), or LocalFederation({}) to train alone")
        request = pb.FitRequest(
            dataset=self.dataset or self.federation.dataset,
            method=self._method(),
            random_state=int(check_random_state(self.random_state).randint(2**63, dtype=np.int64)),
            partners=[self.partners] if isinstance(self.partners, str) else self.partners,
            alone=self.partners is not None and len(self.partners) == 0,
        )
        own_labels = None
        if X is not None or y is not None:
            if X is None or y is None:
                raise DataError(
                    "fit takes both X and y, or neither to use the data set registered on P0's node"
                )
            request.series.CopyFrom(LabelledSeries.check(X, y, "P0").encode())
            own_labels = labels.as_label_array(y)
        with progress_bar(self.progress) as show:
            result = self.federation.fit(request, show)
        for partner in result.left_out:
            warnings.warn(
                f"{partner} took no part: it held back all of its classes as too small", stacklevel=2
            )
        self._adopt(result, labels.restore(result.classes, own_labels))
        return self

    def _adopt(self, result: pb.FitResult, classes: np.ndarray) -> None:
        try:
            self._class_order = np.argsort(classes, kind="stable")
        except TypeError:
            self._class_order = np.arange(len(classes))
        self.classes_ = classes[self._class_order]
        self.n_channels_ = result.job.parties[0].channels
        self.n_features_in_ = self.n_timepoints_ = result.job.parties[0].length
        self.features_ = [Features.decode(part) for part in result.features]
        self.head_ = Head.decode(result.head)
        self.feature_names_ = [name for part in self.features_ for name in part.names()]
        self._result = result.SerializeToString()
        self.report_ = Report.of(result)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file, for `load_model`. A shapelet model holds pieces of P0's own series."""
        check_is_fitted(self)
        result = pb.FitResult.FromString(self._result)
        # The labels are stored as they are returned, in the head's order.
        del result.classes[:]
        result.classes.extend(map(labels.describe, self.classes_[np.argsort(self._class_order)]))
        parameters = self.get_params() | {"federation": None}
        text = json.dumps(
            parameters, default=lambda value: value.tolist() if hasattr(value, "tolist") else None
        )
        write_model(path, pb.SavedModel(result=result, parameters=text))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Probabilities in the order of `classes_`. Needs no node."""
        series = self._check_series(X)
        probabilities = Features.in_blocks(
            lambda block: self.head_.probabilities(self._features(block)), series
        )
        return probabilities[:, self._class_order]

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest label of each series. Needs no node."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy, for labels of any type."""
        data = LabelledSeries.check(X, y, "the test set")
        names = np.array([label.name for label in data.classes], object)[data.codes]
        predicted = [labels.describe(label).name for label in self.predict(data.values)]
        return float(np.average(names == predicted, weights=sample_weight))

    def _features(self, series: np.ndarray) -> np.ndarray:
        return np.hstack([part.transform(series) for part in self.features_])

    def _check_series(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        series = check_series(X, "X")
        if series.shape[1:] != (self.n_channels_, self.n_timepoints_):
            raise DataError(
                f"X has {series.shape[1]} channel(s) of {series.shape[2]} samples, but the model was "
                f"trained on {self.n_channels_} of {self.n_timepoints_}"
            )
        return series

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        # Truncation under sharing rounds at random.
        tags.non_deterministic = True
        return tags
