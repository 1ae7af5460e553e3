"""TimeGAN's five networks (Yoon, Jarrett and van der Schaar, NeurIPS 2019), on (series, time, feature)."""

import numpy as np
from torch import Tensor, nn

from fedtsc_client.models.features.scaling import scaled_channels


def compressed(series: np.ndarray, centres: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """TimeGAN scales by the least and greatest value, but those would be single samples of one party."""
    return np.arcsinh(scaled_channels(series, centres, spreads)).swapaxes(1, 2)


def in_original_units(values: np.ndarray, centres: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    return (np.sinh(values) * spreads + centres).swapaxes(1, 2)


class Recurrent(nn.Module):
    def __init__(self, inputs: int, width: int, outputs: int, latent: bool) -> None:
        super().__init__()
        self.lstm, self.out = nn.LSTM(inputs, width, batch_first=True), nn.Linear(width, outputs)
        self.skip = nn.Linear(inputs, outputs, bias=False)
        self._latent = latent

    def forward(self, steps: Tensor) -> Tensor:
        outputs = self.out(self.lstm(steps)[0]) + self.skip(steps)
        return outputs.tanh() if self._latent else outputs


class TimeGAN(nn.Module):
    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        self.noise_size = max(4, channels)
        self.embedder = Recurrent(channels, width, width, latent=True)
        self.recovery = Recurrent(width, width, channels, latent=False)
        self.generator = Recurrent(2 * self.noise_size, width, width, latent=True)
        self.supervisor = Recurrent(width, width, width, latent=True)
        self.discriminator = Recurrent(width, width, 1, latent=False)

    def noise(self, rng: np.random.Generator | np.random.RandomState, count: int, length: int) -> np.ndarray:
        """Half of it is fresh at each step, and half holds for a whole series."""
        steps, whole = (rng.standard_normal((count, size, self.noise_size)) for size in (length, 1))
        return np.concatenate([steps, whole.repeat(length, axis=1)], axis=2)

    def forward(self, noise: Tensor) -> Tensor:
        return self.recovery(self.supervisor(self.generator(noise)))
