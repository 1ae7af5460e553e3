"""The federated shapelet classifier."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from fedtsc_client.estimators.feature_classifier import FeatureClassifier
from fedtsc_client.methods.families import shapelets
from fedtsc_client.methods.heads import linear
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_client.wire.connection import Connection


class FedShapeletClassifier(FeatureClassifier):
    """Classifies a series by its distances to short pieces of P0's own series.

    Parameters
    ----------
    federation : Connection
        `connect(folder)` for your node, or a `LocalFederation`.
    dataset : str, optional
        The name under which each partner registered its series.
    partners : list of str, optional
        The peers to train with. By default, all of the node's peers.
    n_candidates : int
        Shapelets that P0 draws. Time and traffic are close to proportional to it.
    n_shapelets : int, optional
        Candidates kept by the F statistic. By default, three quarters.
    shapelet_lengths : sequence of int
        Samples in a shapelet, before dilation. Shortened to three quarters of a short series.
    head : {"linear", "forest"}
    n_steps : int, optional
        Steps of the linear head's solver. By default 24.
    penalty : float
        Strength of the L2 penalty, relative to the features' largest variance.
    n_estimators, max_depth : int
        The forest's number of trees, and their greatest depth.
    n_splits : int, "auto" or "all"
        Random splits searched at each node: "auto" is 32, or 16 past 256 series, and "all" is one for
        every kept feature.
    min_samples_leaf : int, optional
        Series that a split needs on each side: by default 3, or 1 if no partner takes part. Partners
        refuse under 3 unless their owners allow it.
    class_weight : "balanced" or mapping, optional
        Multiplies each class's probability, on P0 at prediction. "balanced" divides by P0's class shares.
    time_limit : float, optional
        Seconds for the whole job. It then trains the largest model that fits, up to the sizes above.
    n_jobs : int, optional
        Workers for prediction, through joblib and its current back end. −1 is every core.
    progress : bool
        Show a progress bar in terminals and notebooks.
    random_state : int, optional
        Fixes the candidates. Keys and masks never depend on it.

    Attributes
    ----------
    classes_ : the labels of all parties
    head_classes_ : the same, in the order of the columns of `head_`
    feature_names_ : each feature, in words
    rate_ : P0's sampling rate in hertz, or None
    report_ : the job's release, cost and ledger
    threshold_ : what `choose_threshold` chose, or None
    transduction_ : a label for each unlabelled series given to `fit`
    transduced_ : whether that label is the joint model's. Past the owners' cap it is this model's own
    made_up_ : the variations of P0's series that the joint model labelled, and those labels
    joint_features_ : the families that the joint model was trained on

    Examples
    --------
    >>> from aeon.datasets import load_italy_power_demand
    >>> from fedtsc_node import LocalFederation
    >>> X, y = load_italy_power_demand(split="train")
    >>> with LocalFederation({"north": (X[20:], y[20:])}) as federation:
    ...     model = FedShapeletClassifier(federation=federation, random_state=0).fit(X[:20], y[:20])
    >>> model.score(*load_italy_power_demand(split="test")) > 0.9
    True
    """

    model_names: ClassVar = {"shapelets": {}}

    def __init__(
        self,
        federation: Connection | None = None,
        dataset: str | None = None,
        *,
        partners: list[str] | None = None,
        n_candidates: int = shapelets.CANDIDATES,
        n_shapelets: int | None = None,
        shapelet_lengths: Sequence[int] = shapelets.LENGTHS,
        head: str = "linear",
        n_steps: int | None = None,
        penalty: float = linear.LEAST_PENALTY,
        n_estimators: int = 100,
        max_depth: int = 24,
        n_splits: int | str = "auto",
        min_samples_leaf: int | None = None,
        class_weight: Mapping[Any, float] | str | None = None,
        time_limit: float | None = None,
        n_jobs: int | None = None,
        progress: bool = True,
        random_state: Any = None,
    ) -> None:
        self._store(locals())

    def method(self) -> pb.Method:
        method = self._chosen_head()
        method.shapelets.CopyFrom(
            shapelets.parameters(self.n_candidates, self.n_shapelets, self.shapelet_lengths)
        )
        return method
