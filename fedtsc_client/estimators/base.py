"""What every federated estimator shares: running its job, its model file, and the checks on series."""

import json
import os
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from fedtsc_client.data import frames
from fedtsc_client.data.inputs import description_of, for_training, is_contents, labels_and_groups
from fedtsc_client.data.series import LabelledSeries
from fedtsc_client.errors import DataError, SetupError
from fedtsc_client.estimators.input_checks import check_axes, check_input, check_same_rate, check_signal
from fedtsc_client.estimators.progress import progress_bar
from fedtsc_client.methods.recipe import NEEDS_TORCH, Recipe
from fedtsc_client.models.files import write_model
from fedtsc_client.models.profile import Profile
from fedtsc_client.models.schema import Schema
from fedtsc_client.reporting.job_report import Report
from fedtsc_client.wire import codec
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_client.wire.connection import Connection
lazy from fedtsc_client.reporting.page import Page
lazy from fedtsc_client.reporting.presenter import Presenter


class FederatedEstimator(BaseEstimator):
    # Its names for `fedtsc fit --model`, each with the parameters that it stands for.
    model_names: ClassVar[dict[str, dict[str, Any]]] = {}

    def fit(
        self,
        X: Any = None,
        y: Any = None,
        channel_names: Sequence[str] | None = None,
        *,
        unlabelled: Any = None,
        groups: Any = None,
        rate: float | None = None,
    ) -> Self:
        """Train with the federation.

        Parameters
        ----------
        X : array of (series, time) or (series, channels, time), or a list of unequal series
            P0's series, with NaN for gaps. Without X and y, P0's node uses its registered data set.
            It may also be what `read_file` returns, which brings y, names, groups and rate; a list of
            frames of time × channels; or one such frame whose index has the series and the time.
            A mixture takes an event log: one sequence of events, or a list of them.
        y : labels of any type
            Ignored by the models that need none.
        channel_names : sequence of str, optional
            Used in explanations, and to put the named channels of partners and of later input in the same
            order. By default, those that X carries.
        unlabelled : series like X, optional
            For the shapelet, interval, WEASEL and ensemble classifiers. Where only labels are released, the
            joint model labels these, and P0's model learns from them. They never leave P0's node.
        groups : one name or number for each series of X, optional
            Series of one patient, run or event share a group, and the floors count them once. Groups
            never leave P0's node.
        rate : float, optional
            Samples a second, by default those that X carries. Partners at another rate are resampled to it.
        """
        (y, groups), given = labels_and_groups(X, y, groups), for_training(X, "P0", channel_names, rate)
        check_axes(given)
        X, description = given.X, description_of(X)
        data, own_labels = self._checked(X, y, given.channels)
        if data is not None:
            data = replace(
                data.grouped(groups, "P0"), rate=None if data.states else given.rate, description=description
            )
        elif rate is not None:
            raise DataError("rate needs X: a registered data set keeps the rate that it was added with")
        elif groups is not None:
            raise DataError("groups need X: a registered data set keeps the groups that it was added with")
        spare = None if unlabelled is None else self._checked_unlabelled(unlabelled, data, given.former_names)
        try:
            result = self._fit(data, spare)
        except DataError:
            # Series with no signal may be why the job found nothing to learn from.
            if data and not data.states:
                check_signal(Profile.of(data.values))
            raise
        result.former_channel_names.extend(given.former_names)
        # Only now is the earlier model replaced, so that a failed fit leaves it whole.
        validate_data(self, X if hasattr(X, "columns") else np.empty((1, 1)), skip_check_array=True)
        self.adopt(result, own_labels)
        self._label(spare, result)
        for caution in self._cautions(result, spare):
            warnings.warn(caution, stacklevel=2)
        if self._profile:
            check_signal(self._profile)
        return self

    def html_report(self, X: Any, y: Any = None, alone: Any = None, *, groups: Any = None) -> Page:
        """A page that notebooks show and `.save(path)` writes. `alone` is a model with no partners."""
        check_is_fitted(self)
        y, groups = labels_and_groups(X, y, groups)
        return self.presenter().page(X, y, alone, groups)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file, for `load_model`. A shapelet model holds pieces of P0's own series."""
        check_is_fitted(self)
        write_model(path, self._saved_model())

    def explain(self, x: Any = None) -> Any:
        raise DataError(f"a {type(self).__name__} has no explanations")

    def method(self) -> pb.Method:
        """The parameters, checked, as a job's offer states them."""
        raise NotImplementedError

    def presenter(self) -> Presenter:
        """What the report and the commands show of this model."""
        raise NotImplementedError

    def adopt(self, result: pb.FitResult, own_labels: np.ndarray | None = None) -> None:
        """Become the model that a job trained. Classes take the types of `own_labels`."""
        self.schema_ = Schema.of(result.job, result.former_channel_names)
        self.rate_, self.description_ = self.schema_.rate, json.loads(result.description or "{}")
        self.n_channels_, self.channel_names_ = self.schema_.channels, self.schema_.channel_names
        self.n_features_in_ = self.n_timepoints_ = self.schema_.length
        self.report_ = Report.of(result)
        self._profile = Profile.decode(result.profile) if result.HasField("profile") else None
        self._result = result.SerializeToString()

    def restore(self, saved: pb.SavedModel) -> None:
        """Become the model in a file, whose parameters are already set."""
        self.adopt(saved.result)

    def as_series(self, X: Any, may_refuse: bool = True) -> np.ndarray:
        """X as (series, channels, time), checked against what the model was trained on."""
        check_is_fitted(self)
        given = self.schema_.unpack(X)
        check_same_rate(given.rate, self.schema_.rate, "X")
        if not self.schema_.takes_any_length(given):
            given = replace(given, X=_validated(self, given.X, "X", reset=False))
        series = self.schema_.check(given)
        if self._profile:
            # Odd readings are what a detector is there to score, but an empty channel misleads it too.
            only_empty = not isinstance(self, ClassifierMixin)
            check_input(self._profile, series, self.channel_names_, only_empty, may_refuse)
        return series

    def _store(self, arguments: dict[str, Any]) -> None:
        """Keep a constructor's arguments as they were given, as scikit-learn requires."""
        for name in self._get_param_names():
            setattr(self, name, arguments[name])

    def _checked(
        self, X: Any, y: Any, channel_names: Sequence[str] | None
    ) -> tuple[LabelledSeries | None, np.ndarray | None]:
        """P0's data, and its labels as they were given. Unless a subclass needs labels, they are ignored."""
        return self._checked_series(X, None, channel_names), None

    def _checked_series(self, X: Any, y: Any, channel_names: Sequence[str] | None) -> LabelledSeries | None:
        if X is None:
            return None
        return LabelledSeries.check(_validated(type(self)(), X, "P0", reset=True), y, "P0", channel_names)

    def _checked_unlabelled(
        self, unlabelled: Any, data: LabelledSeries | None, former_names: Sequence[str]
    ) -> np.ndarray:
        raise DataError(f"a {type(self).__name__} takes no unlabelled series")

    def _label(self, unlabelled: np.ndarray | None, result: pb.FitResult) -> None:
        """Keep what the job found of the unlabelled series."""

    def _fit(self, data: LabelledSeries | None, unlabelled: np.ndarray | None) -> pb.FitResult:
        """Run the job on `data`, or on the data set registered on P0's node."""
        if not isinstance(self.federation, Connection):
            raise DataError("federation must be connect(folder), or LocalFederation({}) to train alone")
        if not isinstance(self.dataset, str | None):
            raise DataError(f"dataset must be the name of a registered data set, not {self.dataset!r:.60}")
        try:
            seed = int(check_random_state(self.random_state).randint(2**63, dtype=np.int64))
        except ValueError as error:
            raise DataError(f"random_state cannot be {self.random_state!r:.60}: {error}") from None
        request = pb.FitRequest(
            dataset=self.dataset or self.federation.dataset,
            method=self.method(),
            random_state=seed,
            partners=[self.partners] if isinstance(self.partners, str) else self.partners,
            alone=self.partners is not None and len(self.partners) == 0,
        )
        if Recipe(request.method).lacks_torch:
            raise SetupError(f"this Python {NEEDS_TORCH}")
        if data:
            request.series.CopyFrom(data.encode())
        if unlabelled is not None:
            request.unlabelled.CopyFrom(codec.encode_array(unlabelled))
        with progress_bar(self.progress) as show:
            return self.federation.fit(request, show)

    def _registered_schema(self) -> pb.Declaration:
        """That of the set on P0's node, from a dry run that no partner hears of."""
        if not isinstance(self.federation, Connection):
            return pb.Declaration()
        dataset = self.dataset or self.federation.dataset
        request = pb.FitRequest(dataset=dataset, method=self.method(), alone=True, dry_run=True)
        return self.federation.fit(request, lambda *_: None).job.parties[0]

    def _cautions(self, result: pb.FitResult, unlabelled: np.ndarray | None) -> list[str]:
        """What the caller of `fit` should know about the job."""
        return [
            f"{name} took no part: it held back all of its classes as too small" for name in result.left_out
        ]

    def _saved_parameters(self) -> dict[str, Any]:
        return self.get_params() | {"federation": None}

    def _saved_model(self) -> pb.SavedModel:
        text = json.dumps(
            self._saved_parameters(), default=lambda item: item.tolist() if hasattr(item, "tolist") else None
        )
        return pb.SavedModel(result=self._saved_result(), parameters=text)

    def _saved_result(self) -> pb.FitResult:
        return pb.FitResult.FromString(self._result)

    def _one_series(self, x: Any) -> np.ndarray:
        """As a batch of one."""
        if x is None:
            raise DataError(f"a {type(self).__name__} explains one series at a time, and none was given")
        check_is_fitted(self)
        batch: Any
        if is_contents(x) or frames.is_panel(x):
            batch = replace(self.schema_.unpack(x), any_length=True)
        elif frames.has_named_columns(x) and len(x) == 1:
            # A row of a table with one series a row.
            batch = [np.asarray(x)]
        else:
            batch = x if np.ndim(x) == 3 else [x]
        # It may be the one series with an empty channel in a set that was accepted.
        series = self.as_series(batch, may_refuse=False)
        if len(series) > 1:
            raise DataError(f"explain takes one series, not {len(series)}")
        return series

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = tags.input_tags.allow_nan = True
        # With partners, truncation under sharing rounds at random.
        tags.non_deterministic = self.partners not in ([], ())
        return tags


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
