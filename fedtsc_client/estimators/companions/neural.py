"""What the three neural estimators share. PyTorch is imported only once there is a model."""

from typing import Any

import numpy as np

from fedtsc_client.data.series import completed, padded, true_lengths
from fedtsc_client.errors import DataError, SetupError
from fedtsc_client.estimators.base import FederatedEstimator
from fedtsc_client.methods.neural import round_parameters
from fedtsc_client.methods.recipe import NEEDS_TORCH, Recipe
from fedtsc_client.models.features.scaling import scaled_channels
from fedtsc_client.models.weights import Weights
from fedtsc_client.wire import fedtsc_pb2 as pb
lazy from fedtsc_client.models.networks import restored


class NeuralEstimator(FederatedEstimator):
    def _build(self, result: pb.FitResult) -> Any:
        """The network that the job trained, without its weights."""
        raise NotImplementedError

    def _rounds(self) -> pb.RoundParameters:
        return round_parameters(
            self.n_rounds, self.local_steps, self.batch_size, self.learning_rate, self.proximal, self.width
        )

    def adopt(self, result: pb.FitResult, own_labels: np.ndarray | None = None) -> None:
        if Recipe(result.job.offer.method).lacks_torch:
            raise SetupError(f"this Python {NEEDS_TORCH}")

        super().adopt(result)
        self._weights = Weights.decode(result.head)
        self.network_: Any = restored(self._build(result), self._weights.values)

    def _completed(self, series: np.ndarray) -> np.ndarray:
        """Cutting a longer series would silently ignore its end."""
        if (longest := true_lengths(series).max()) > self.n_timepoints_:
            raise DataError(
                f"X has a series of {longest} samples, but the network takes {self.n_timepoints_}; "
                "cut it into windows"
            )
        return completed(padded(series, self.n_timepoints_), self._weights.centres)

    def _scaled(self, series: np.ndarray, reach: float) -> np.ndarray:
        return scaled_channels(self._completed(series), self._weights.centres, self._weights.spreads, reach)
