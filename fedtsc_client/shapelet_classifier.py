"""The federated shapelet classifier."""

from collections.abc import Sequence
from typing import Any

from fedtsc_client import methods
from fedtsc_client.base import FederatedClassifier
from fedtsc_client.connection import Connection
from fedtsc_client.wire import fedtsc_pb2 as pb


class FedShapeletClassifier(FederatedClassifier):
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
    n_steps : int
        Steps of the logistic solver.
    penalty : float
        Strength of the L2 penalty, relative to the features' largest variance.
    progress : bool
        Show a progress bar in terminals and notebooks.
    random_state : int, optional
        Fixes the candidates. Keys and masks never depend on it.

    Attributes
    ----------
    classes_ : the labels of all parties
    report_ : the job's cost and ledger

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

    def __init__(
        self,
        federation: Connection | None = None,
        dataset: str | None = None,
        *,
        partners: list[str] | None = None,
        n_candidates: int = 1024,
        n_shapelets: int | None = None,
        shapelet_lengths: Sequence[int] = (9, 15, 21),
        n_steps: int = 80,
        penalty: float = methods.LEAST_PENALTY,
        progress: bool = True,
        random_state: Any = None,
    ) -> None:
        self.federation = federation
        self.dataset = dataset
        self.partners = partners
        self.n_candidates = n_candidates
        self.n_shapelets = n_shapelets
        self.shapelet_lengths = shapelet_lengths
        self.n_steps = n_steps
        self.penalty = penalty
        self.progress = progress
        self.random_state = random_state

    def _method(self) -> pb.Method:
        return pb.Method(
            shapelets=methods.shapelet_parameters(self.n_candidates, self.n_shapelets, self.shapelet_lengths),
            linear=methods.linear_parameters(self.n_steps, self.penalty),
        )
