"""What all the federated classifiers share: one validating `fit`, and offline prediction."""

import json
import os
import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Self, overload

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from fedtsc_client import labels, methods
from fedtsc_client.connection import Connection
from fedtsc_client.errors import DataError
from fedtsc_client.model_files import write_model
from fedtsc_client.parts import Features, Head
from fedtsc_client.progress import progress_bar
from fedtsc_client.report import Report
from fedtsc_client.series import LabelledSeries, check_series, completed, padded, true_lengths
from fedtsc_client.wire import fedtsc_pb2 as pb

if TYPE_CHECKING:
    from fedtsc_client.explaining.overview import Overview
    from fedtsc_client.explaining.page import Page
    from fedtsc_client.explaining.prediction import Explanation


class FederatedClassifier(ClassifierMixin, BaseEstimator):
    def fit(self, X: Any = None, y: Any = None, channel_names: Sequence[str] | None = None) -> Self:
        """Train with the federation.

        Parameters
        ----------
        X : array of (series, time) or (series, channels, time), or a list of unequal series
            P0's series, with NaN for gaps. Without X and y, P0's node uses its registered data set.
        y : labels of any type
        channel_names : sequence of str, optional
            Used in explanations, and to put the partners' named channels in the same order.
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
                    f"fit requires y to be passed, but the target y is None: {_BOTH_OR_NEITHER}"
                    if y is None
                    else _BOTH_OR_NEITHER
                )
            y = column_or_1d(y, warn=True) if getattr(y, "shape", ())[1:] == (1,) else y
            series = _validated(type(self)(), X, "P0", reset=True)
            request.series.CopyFrom(LabelledSeries.check(series, y, "P0", channel_names).encode())
            own_labels = labels.as_label_array(y)
        with progress_bar(self.progress) as show:
            result = self.federation.fit(request, show)
        for partner in result.left_out:
            warnings.warn(
                f"{partner} took no part: it held back all of its classes as too small", stacklevel=2
            )
        # Only now is the earlier model replaced, so that a failed fit leaves it whole.
        validate_data(self, X if hasattr(X, "columns") else np.empty((1, 1)), skip_check_array=True)
        self._adopt(result, labels.restore(result.classes, own_labels))
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Probabilities in the order of `classes_`. Needs no node."""
        series = self._check_series(X)
        return self._head_scores(series, self.head_.probabilities)[:, self._class_order]

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest label of each series. Needs no node."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy, for labels of any type."""
        truth, predicted = self._outcomes(X, y)
        return float(np.average(truth == predicted, weights=sample_weight))

    @overload
    def explain(self) -> "Overview": ...
    @overload
    def explain(self, x: Any, label: Any = None) -> "Explanation": ...
    def explain(self, x: Any = None, label: Any = None) -> "Overview | Explanation":
        """The reasons for one series' predicted label, or for `label`. With no series, the whole model's."""
        from fedtsc_client.explaining.overview import Overview
        from fedtsc_client.explaining.prediction import explain_series

        check_is_fitted(self)
        if x is None:
            return Overview(self)
        is_batch = np.ndim(x) == 3
        series = self._check_series(x if is_batch else [x])
        if len(series) > 1:
            raise DataError(f"explain takes one series, not {len(series)}")
        column = None if label is None else labels.find(labels.describe(label).name, self._class_names)
        if label is not None and column is None:
            raise DataError(f"{label!r} is not one of the classes {self.classes_.tolist()}")
        length = max(self.n_timepoints_, true_lengths(series)[0])
        return explain_series(self, completed(padded(series, length), self.features_[0].centres)[0], column)

    def html_report(self, X: Any, y: Any, alone: "FederatedClassifier | None" = None) -> "Page":
        """A page that notebooks show and `.save(path)` writes. `alone` is a model with no partners."""
        from fedtsc_client.explaining.page import make_page

        return make_page(self, X, y, alone)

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

    def _adopt(self, result: pb.FitResult, classes: np.ndarray) -> None:
        try:
            self._class_order = np.argsort(classes, kind="stable")
        except TypeError:
            self._class_order = np.arange(len(classes))
        self.classes_, self._class_names = (
            classes[self._class_order],
            [label.name for label in result.classes],
        )
        parties = result.job.parties
        self.n_channels_, self._ragged = parties[0].channels, any(party.ragged for party in parties)
        self.n_features_in_ = self.n_timepoints_ = max(party.length for party in parties)
        self._given_channels = next(
            (list(party.channel_names) for party in parties if party.channel_names), []
        )
        self.channel_names_ = self._given_channels or [
            f"channel {index}" for index in range(self.n_channels_)
        ]
        self.features_ = [Features.decode(part) for part in result.features]
        self.feature_names_ = [name for part in self.features_ for name in part.names(self.channel_names_)]
        self.head_ = Head.decode(result.head)
        self.report_ = Report.of(result)
        self._result = result.SerializeToString()

    def _check_series(self, X: Any) -> np.ndarray:
        """Lists may have any lengths. An array must have the trained length, unless that varied too."""
        check_is_fitted(self)
        any_length = self._ragged or isinstance(X, Sequence)
        series = check_series(X if any_length else _validated(self, X, "X", reset=False), "X")
        if series.shape[1] != self.n_channels_ or not (any_length or series.shape[2] == self.n_timepoints_):
            raise DataError(
                f"X has {series.shape[1]} channel(s) of {series.shape[2]} samples, but the model was trained "
                f"on {self.n_channels_} of {self.n_timepoints_}; pass a list if lengths may differ"
            )
        return series

    def _head_scores(self, series: np.ndarray, head: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """A short series is extended to the trained length, and a longer one keeps its own."""
        lengths, centres = np.maximum(true_lengths(series), self.n_timepoints_), self.features_[0].centres
        order, parts = np.argsort(lengths, kind="stable"), []
        for length in np.unique(lengths):
            group = padded(series[lengths == length], length)
            parts.append(
                Features.in_blocks(lambda block: head(self._features(completed(block, centres))), group)
            )
        return np.vstack(parts)[np.argsort(order)]

    def _features(self, series: np.ndarray) -> np.ndarray:
        return np.hstack([part.transform(self._view(part, series)) for part in self.features_])

    def _view(self, part: Features, series: np.ndarray) -> np.ndarray:
        return series[..., : self.n_timepoints_] if part.has_fixed_length else series

    def _outcomes(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        """The true and predicted class names. Labels that differ only in case or spaces are one class."""
        predicted = np.array(self._class_names, object)[self._class_order][
            self.predict_proba(X).argmax(axis=1)
        ]
        data = LabelledSeries.check(np.ones((len(predicted), 1)), y, "the test set")
        known = [labels.find(label.name, self._class_names) for label in data.classes]
        names = [
            label.name if at is None else self._class_names[at]
            for label, at in zip(data.classes, known, strict=True)
        ]
        return np.array(names, object)[data.codes], predicted

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = tags.input_tags.allow_nan = True
        # With partners, truncation under sharing rounds at random.
        tags.non_deterministic = self.partners not in ([], ())
        return tags


_BOTH_OR_NEITHER = "fit takes both X and y, or neither to use the data set registered on P0's node"


def _validated(estimator: BaseEstimator, X: Any, owner: str, reset: bool) -> Any:
    """scikit-learn's checks and messages for tables. Lists and 3-D arrays are ours to check."""
    if isinstance(X, Sequence) or getattr(X, "ndim", 2) == 3:
        return X
    try:
        return validate_data(
            estimator, X, reset=reset, dtype=np.float64, ensure_all_finite=False, allow_nd=True
        )
    except ValueError as error:
        raise DataError(f"{owner}: {error}") from None
