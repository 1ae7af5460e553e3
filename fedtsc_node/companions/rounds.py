"""The round loop of the neural methods: local steps, then a secure average of the shared weights.

It is FedAvg (McMahan et al., AISTATS 2017) or, with a proximal term, FedProx (Li et al., MLSys 2020).
"""

import math
from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn

from fedtsc_client.methods.disclosures import Disclosure
from fedtsc_client.models.networks import DEVICE, as_tensor, assign, flatten, shared_state
from fedtsc_node.companions.averaging import average, shares_by_size
from fedtsc_node.protocols.session import Session


class Learner:
    """One party's side of a neural method. A subclass gives `step`, and calls `run`."""

    disclosure: Disclosure

    def __init__(self, session: Session, network: nn.Module, series: np.ndarray) -> None:
        # The networks are small, and a node may be running other jobs.
        torch.set_num_threads(1)
        self.session, self.settings, self.series = session, session.method.rounds, as_tensor(series)
        _initialise(network, session.public_rng)
        self._network = network.to(DEVICE)
        self._shared = shared_state(network)
        self._anchors: dict[Tensor, Tensor] = {}
        self.share = shares_by_size(session.counts)[session.group.me]
        # How much of all the steps is done.
        self.done = 0.0

    def step(self, rows: Tensor) -> None:
        """Learn from one batch of this party's series."""
        raise NotImplementedError

    def combine(self, own: np.ndarray, before: np.ndarray) -> np.ndarray:
        """The shared weights after a round. Unless a subclass says otherwise, parties count by their size."""
        return average(self.session.group, own, self.share, self.disclosure)

    def run(self) -> None:
        session, settings = self.session, self.settings
        for number in range(settings.rounds):
            before = flatten(self._shared)
            self._anchors = {tensor: tensor.detach().clone() for tensor in self._shared}
            for step in range(settings.steps):
                self.done = (number + step / settings.steps) / settings.rounds
                session.progress("training", self.done)
                rows = session.private_rng.integers(len(self.series), size=settings.batch)
                self.step(torch.as_tensor(rows, device=DEVICE))
            session.progress("averaging", self.done)
            assign(self._shared, self.combine(flatten(self._shared), before))
        self._network.eval()

    def optimiser(self, modules: Iterable[nn.Module], momentum: float = 0.9) -> torch.optim.Optimizer:
        weights = [weight for module in modules for weight in module.parameters()]
        return torch.optim.Adam(weights, betas=(momentum, 0.999), fused=True)

    def minimise(self, optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
        """One step, at a rate that falls along half a cosine, so that the parties end in agreement."""
        (group,) = optimiser.param_groups
        group["lr"] = self.settings.learning_rate * (1 + math.cos(math.pi * self.done)) / 2
        optimiser.zero_grad()
        loss.backward(inputs=group["params"])
        for weight in group["params"] if self.settings.proximal else ():
            if weight.grad is not None and weight in self._anchors:
                weight.grad += self.settings.proximal * (weight.detach() - self._anchors[weight])
        optimiser.step()


def _initialise(network: nn.Module, rng: np.random.RandomState) -> None:
    """From the public generator, so that all parties start alike whatever their PyTorch or device."""
    for name, weight in network.named_parameters():
        if weight.ndim > 1:
            assign([weight], rng.uniform(-1, 1, weight.numel()) / math.sqrt(weight[0].numel()))
        elif "bias" in name:
            nn.init.zeros_(weight)
