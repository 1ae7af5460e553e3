"""The anomaly detector's network: an LSTM autoencoder with a shared and a private encoder branch."""

import numpy as np
import torch
from torch import Tensor, nn

from fedtsc_client.models.levels import Levels
from fedtsc_client.models.networks import apply

# Deviations from the mean, past which samples are held.
REACH = 1 << 10


class Decoder(nn.Module):
    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        self.lstm, self.out = nn.LSTM(width, width, batch_first=True), nn.Linear(width, channels)

    def forward(self, codes: Tensor, length: int) -> Tensor:
        """From the last sample back to the first, as in Malhotra et al. (2016)."""
        return self.out(self.lstm(codes[:, None].repeat(1, length, 1))[0]).flip(1)


class Autoencoder(nn.Module):
    """Unless `decoupled`, it has one branch, and its decoder is shared too."""

    def __init__(self, channels: int, width: int, decoupled: bool, shared_weight: float) -> None:
        super().__init__()
        self.shared = nn.ModuleDict({"encoder": nn.LSTM(channels, width, batch_first=True)})
        self.private = nn.ModuleDict(
            {"encoder": nn.LSTM(channels, width, batch_first=True)} if decoupled else {}
        )
        (self.private if decoupled else self.shared)["decoder"] = Decoder(channels, width)
        self._branch_weights = [shared_weight, 1 - shared_weight] if decoupled else [1.0]

    def forward(self, series: Tensor) -> tuple[Tensor, Tensor]:
        """Squared errors of (branch, series, channel, time), and codes of (branch, series, feature)."""
        steps, branches = series.mT, [part for part in (self.shared, self.private) if "encoder" in part]
        codes = torch.stack([branch["encoder"](steps)[0][:, -1] for branch in branches])
        rebuilt = branches[-1]["decoder"](codes.flatten(0, 1), steps.shape[1]).unflatten(0, codes.shape[:2])
        return (rebuilt - steps).square().mT, codes

    def errors(self, series: Tensor) -> Tensor:
        """Each sample's part in its series' mean squared error."""
        errors = self(series)[0]
        return torch.tensordot(errors.new_tensor(self._branch_weights), errors, 1) / series[0].numel()


def channel_scores(network: Autoencoder, levels: Levels, series: np.ndarray) -> np.ndarray:
    """Each channel's part in each scaled series' anomaly score."""
    return apply(lambda block: network.errors(block).sum(2), levels.steadied(series)) + levels.scores(series)


def sample_scores(network: Autoencoder, levels: Levels, series: np.ndarray) -> np.ndarray:
    """The same by sample, with a level's part spread evenly."""
    return apply(network.errors, levels.steadied(series)) + levels.scores(series)[..., None] / series.shape[2]
