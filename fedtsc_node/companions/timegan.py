"""FeTGAN: each party trains TimeGAN, and the models are combined by weights that follow their losses."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from fedtsc_client.data.series import completed
from fedtsc_client.methods.disclosures import Disclosure
from fedtsc_client.models.networks import as_tensor, flatten, whole_state
from fedtsc_client.models.networks.timegan import TimeGAN, compressed
from fedtsc_client.models.weights import Weights
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.companions.averaging import SECRET_REACH, WEIGHT_BITS, SecretWeights
from fedtsc_node.companions.rounds import Learner
from fedtsc_node.protocols.session import Session
from fedtsc_node.protocols.statistics.quartiles import channel_scales

# The share of the steps before the discriminator joins in.
_WARM_UP = 0.15
_MOMENTS = 3
_LEAST_LOSS = 1 / 8


def train(session: Session) -> pb.FitResult:
    centres, spreads = channel_scales(session)
    network = TimeGAN(len(centres), session.method.rounds.width)
    _Generator(session, network, compressed(completed(session.series, centres), centres, spreads)).run()
    if not session.group.leads:
        return pb.FitResult()
    return pb.FitResult(head=Weights(centres, spreads, flatten(whole_state(network))).encode())


class _Generator(Learner):
    disclosure = Disclosure.GENERATOR_AVERAGES

    def __init__(self, session: Session, network: TimeGAN, series: np.ndarray) -> None:
        super().__init__(session, network, series)
        self._gan, self._losses = network, list[float]()
        self._embedding = self.optimiser([network.embedder, network.recovery])
        self._generating = self.optimiser([network.generator, network.supervisor], 0.5)
        self._discriminating = self.optimiser([network.discriminator], 0.5)

    def step(self, rows: Tensor) -> None:
        gan, series = self._gan, self.series[rows]
        real = gan.embedder(series)
        loss = 10 * _distance(gan.recovery(real), series)
        self.minimise(self._embedding, loss)

        real = real.detach()
        supervised = _distance(gan.supervisor(real)[:, :-1], real[:, 1:]) if real.shape[1] > 1 else 0
        noise = as_tensor(gan.noise(self.session.private_rng, len(rows), series.shape[1]))
        fake = gan.supervisor(gan.generator(noise))
        loss = supervised + _MOMENTS * _distance(_moments(gan.recovery(fake)), _moments(series))
        if self.done >= _WARM_UP:
            verdicts = gan.discriminator(torch.cat([real, fake.detach()])).chunk(2)
            mistakes = functional.softplus(-verdicts[0]).mean() + functional.softplus(verdicts[1]).mean()
            self.minimise(self._discriminating, mistakes)
            loss = loss + functional.softplus(-gan.discriminator(fake)).mean()
        self.minimise(self._generating, loss)
        self._losses.append(loss.item())

    def combine(self, own: np.ndarray, before: np.ndarray) -> np.ndarray:
        """A party counts by its number of series over its generator's mean loss, which stays secret."""
        session, loss = self.session, max(_LEAST_LOSS, float(np.mean(self._losses)))
        self._losses.clear()
        weight = np.ceil([2 ** (WEIGHT_BITS - 1) * self.share * _LEAST_LOSS / loss])
        # The division's error then falls on the small change, and not on the weights themselves.
        change = (own - before).clip(-SECRET_REACH, SECRET_REACH)[None]
        return before + SecretWeights(session.group, weight.astype(int)).average(change, self.disclosure)[0]


def _distance(first: Tensor, second: Tensor) -> Tensor:
    return (functional.mse_loss(first, second) + 1e-8).sqrt()


def _moments(series: Tensor) -> Tensor:
    """Each channel's mean and deviation at each step, as in TimeGAN, and the size of its moves."""
    moves = series.diff(dim=1).abs().mean(0)
    return torch.cat([series.mean(0), (series.var(0) + 1e-6).sqrt(), (moves + 0.01).log()])
