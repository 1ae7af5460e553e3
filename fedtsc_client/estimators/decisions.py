"""How P0 turns a head's probabilities into labels: class weights and a stored threshold. No job sees them."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from fedtsc_client.data import labels
from fedtsc_client.data.series import LabelledSeries
from fedtsc_client.errors import DataError
from fedtsc_client.estimators.classifier import FederatedClassifier
from fedtsc_client.models import class_weights
from fedtsc_client.models.threshold import Threshold
from fedtsc_client.wire import fedtsc_pb2 as pb


class TunableClassifier(FederatedClassifier):
    def choose_threshold(
        self, X: Any, y: Any, label: Any, *, recall: float | None = None, false_alarms: float | None = None
    ) -> Self:
        """From now on, predict `label` whenever its probability reaches a threshold. Needs no node.

        Parameters
        ----------
        X, y : labelled series that the model was not trained on
        label : the class to detect
        recall : float, optional
            The share of that class's new series to find, on average.
        false_alarms : float, optional
            Instead, the share of the other new series that may be given `label`, on average.
        """
        probabilities = self.predict_proba(X)
        if label is None:
            raise DataError(f"name the class to detect, one of {self.classes_.tolist()}")
        column = self._classes.column_of(label, probabilities[0])
        is_label = self._true_names(y, len(probabilities)) == self._classes.names[column]
        self.threshold_: Threshold | None = Threshold.choose(
            self._classes.labels.tolist()[column],
            probabilities[:, self._place_of(column)],
            is_label,
            recall,
            false_alarms,
        )
        self._threshold_column, self._threshold_weights = column, self._weight_list()
        return self

    def clear_threshold(self) -> Self:
        """Predict the likeliest class again."""
        check_is_fitted(self)
        self.threshold_ = None
        return self

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        if self.threshold_ is None:
            return super().decide(probabilities)
        if self._weight_list() != self._threshold_weights:
            raise DataError(
                "class_weight has changed since the threshold was chosen; call choose_threshold again, "
                "or clear_threshold"
            )
        return self.threshold_.decide(probabilities, self._place_of(self._threshold_column))

    def adopt(self, result: pb.FitResult, own_labels: np.ndarray | None = None) -> None:
        super().adopt(result, own_labels)
        self._own_classes, self._own_counts = len(result.job.parties[0].classes), np.array(result.own_counts)
        self.threshold_ = None

    def restore(self, saved: pb.SavedModel) -> None:
        super().restore(saved)
        known, named = self._classes.labels.tolist(), class_weights.by_name(self.class_weight)
        if isinstance(named, dict):
            label_of = dict(zip(self._classes.names, known, strict=True))
            self.class_weight: Any = {label_of.get(name, name): weight for name, weight in named.items()}
        if saved.HasField("threshold"):
            kept = saved.threshold
            self.threshold_ = Threshold(
                known[kept.column],
                kept.probability,
                kept.recall,
                kept.false_alarms,
                kept.positives,
                kept.negatives,
            )
            self._threshold_column, self._threshold_weights = kept.column, list(kept.class_weights)

    def _saved_parameters(self) -> dict[str, Any]:
        return super()._saved_parameters() | {"class_weight": class_weights.by_name(self.class_weight)}

    def _saved_model(self) -> pb.SavedModel:
        saved = super()._saved_model()
        if self.threshold_:
            figures = {name: value for name, value in asdict(self.threshold_).items() if name != "label"}
            saved.threshold.CopyFrom(
                pb.Threshold(column=self._threshold_column, class_weights=self._threshold_weights, **figures)
            )
        return saved

    def _checked(
        self, X: Any, y: Any, channel_names: Sequence[str] | None
    ) -> tuple[LabelledSeries | None, np.ndarray | None]:
        data, own_labels = super()._checked(X, y, channel_names)
        named = class_weights.by_name(self.class_weight)
        if isinstance(named, dict) and (
            classes := data.classes if data else self._registered_schema().classes
        ):
            distinct: list[pb.Label] = []
            for label in classes:
                labels.place_among(label, distinct)
            class_weights.check_names(named, [label.name for label in distinct], len(distinct))
        return data, own_labels

    def _cautions(self, result: pb.FitResult, unlabelled: np.ndarray | None) -> list[str]:
        cautions, named = super()._cautions(result, unlabelled), class_weights.by_name(self.class_weight)
        if isinstance(named, dict) and (unknown := class_weights.check_names(named, self._classes.names, 0)):
            cautions.append(f"class_weight names {unknown}, which no party has")
        return cautions

    def _class_weights(self) -> np.ndarray | None:
        """In the head's order. They are read at each prediction, so changing them takes no new job."""
        return class_weights.weights_of(
            self.class_weight, self._classes.names, self._own_classes, self._own_counts
        )

    def _weight_list(self) -> list[float]:
        weights = self._class_weights()
        return [] if weights is None else weights.tolist()

    def _place_of(self, column: int) -> int:
        """Where a column of the head stands in `classes_`."""
        return self._classes.order.tolist().index(column)
