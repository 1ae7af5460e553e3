"""What all the federated classifiers share: labels of any type."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted, column_or_1d

from fedtsc_client.data import labels
from fedtsc_client.data.inputs import labels_and_groups
from fedtsc_client.data.series import LabelledSeries
from fedtsc_client.errors import DataError
from fedtsc_client.estimators.base import FederatedEstimator
from fedtsc_client.models.classes import Classes
from fedtsc_client.wire import fedtsc_pb2 as pb
lazy from fedtsc_client.reporting.classifiers import ClassifierPresenter
lazy from fedtsc_client.reporting.comparison import Comparison
lazy from fedtsc_client.reporting.presenter import Presenter

_BOTH_OR_NEITHER = "fit takes both X and y, or neither to use the data set registered on P0's node"


class FederatedClassifier(ClassifierMixin, FederatedEstimator):
    def predict_proba(self, X: Any) -> np.ndarray:
        """Probabilities in the order of `classes_`. Needs no node."""
        return self._probabilities(self.as_series(X))[:, self._classes.order]

    def predict(self, X: Any) -> np.ndarray:
        """The label of each series: the likeliest, unless a threshold is stored. Needs no node."""
        best = self.decide(self.predict_proba(X))
        return self.classes_[best]

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        """For each row of `predict_proba`, the place in `classes_` of the label that `predict` gives."""
        return probabilities.argmax(axis=1)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Accuracy, for labels of any type. What `read_file` returns needs no y."""
        truth, predicted = self.outcomes(X, labels_and_groups(X, y)[0])
        return float(np.average(truth == predicted, weights=sample_weight))

    def evaluate(self, X: Any, y: Any = None, groups: Any = None, alone: Any = None) -> Comparison:
        """Balanced accuracy, accuracy, and each class's recall and precision, with 95% intervals.

        Parameters
        ----------
        groups : one name or number for each series, optional
            The patient, run or event that it comes from. The intervals then count groups, not series.
        alone : a fitted classifier, optional
            One trained with no partners, to show beside this one.
        """
        check_is_fitted(self)
        y, groups = labels_and_groups(X, y, groups)
        return Comparison.of(self, X, y, groups, alone)

    def outcomes(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        """The true and predicted class names. Labels that differ only in case or spaces are one class."""
        if y is None:
            raise DataError("the test set has no labels")
        best = self.decide(self.predict_proba(X))
        return self._true_names(y, len(best)), np.array(self._classes.names, object)[self._classes.order][
            best
        ]

    def _true_names(self, y: Any, count: int) -> np.ndarray:
        data = LabelledSeries.check(np.ones((count, 1)), y, "the test set")
        known = labels.find_all((label.name for label in data.classes), self._classes.names)
        names = [
            label.name if at is None else self._classes.names[at]
            for label, at in zip(data.classes, known, strict=True)
        ]
        return np.array(names, object)[data.codes]

    def presenter(self) -> Presenter:
        return ClassifierPresenter(self)

    def adopt(self, result: pb.FitResult, own_labels: np.ndarray | None = None) -> None:
        super().adopt(result)
        self._classes = Classes(result.classes, own_labels)
        self.classes_, self.head_classes_ = self._classes.sorted, self._classes.labels

    def _checked(
        self, X: Any, y: Any, channel_names: Sequence[str] | None
    ) -> tuple[LabelledSeries | None, np.ndarray | None]:
        if X is None and y is not None:
            raise DataError(_BOTH_OR_NEITHER)
        if X is not None and y is None:
            raise DataError(f"fit requires y to be passed, but the target y is None: {_BOTH_OR_NEITHER}")
        y = column_or_1d(y, warn=True) if getattr(y, "shape", ())[1:] == (1,) else y
        return self._checked_series(X, y, channel_names), None if y is None else labels.as_label_array(y)

    def _probabilities(self, series: np.ndarray) -> np.ndarray:
        """In the job's order of classes."""
        raise NotImplementedError

    def _saved_result(self) -> pb.FitResult:
        result = super()._saved_result()
        # The labels are stored as they are returned, in the head's order.
        del result.classes[:]
        result.classes.extend(map(labels.describe, self._classes.labels))
        return result
