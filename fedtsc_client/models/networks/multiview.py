"""The multi-view classifier's network: two encoders, each with a shared and a personal subspace."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from fedtsc_client.models.networks import as_tensor
from fedtsc_client.wire import fedtsc_pb2 as pb

# Interquartile ranges from the median, past which samples are held.
REACH = 16
_KERNELS = (7, 5, 3)
_EXCLUDED = -1e4


class Output(NamedTuple):
    # Log-probabilities from the shared subspaces alone, and from all of them.
    common: Tensor
    own: Tensor
    # Of (series, view, feature).
    shared: Tensor
    personal: Tensor
    # Each encoder's last activations.
    maps: list[Tensor]


def _encoder(channels: int, width: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs, kernel in zip(
        (channels, width, 2 * width), (width, 2 * width, 2 * width), _KERNELS, strict=True
    ):
        convolution = nn.Conv1d(inputs, outputs, kernel, padding="same", bias=False)
        layers += [convolution, nn.BatchNorm1d(outputs), nn.ReLU(), nn.MaxPool1d(2, ceil_mode=True)]
    return nn.Sequential(*layers)


class Subspace(nn.Module):
    """A projection of each view's features, and the class scores from all of them."""

    def __init__(self, views: int, width: int, classes: int) -> None:
        super().__init__()
        self.projections = nn.ModuleList(nn.Linear(2 * width, width) for _ in range(views))
        self.head = nn.Linear(views * width, classes)

    def forward(self, features: list[Tensor]) -> tuple[Tensor, Tensor]:
        projected = torch.stack(
            [project(view) for project, view in zip(self.projections, features, strict=True)], 1
        )
        return projected, self.head(projected.flatten(1))


class MultiViewNetwork(nn.Module):
    def __init__(self, channels: int, classes: int, width: int, parameters: pb.MultiViewParameters) -> None:
        super().__init__()
        views, self.personal = 1 + parameters.frequency, parameters.personal
        self.encoders = nn.ModuleList(_encoder(channels, width) for _ in range(views))
        self.shared, self.private = Subspace(views, width, classes), Subspace(views, width, classes)
        if self.personal:
            # Where sensors differ, so do the activations' statistics, as in FedBN (Li et al., ICLR 2021).
            norms = [layer for layer in self.encoders.modules() if isinstance(layer, nn.BatchNorm1d)]
            self.private.add_module("norms", nn.ModuleList(norms))
        # 1 for each class that this party has series of.
        self.private.register_buffer("held", torch.ones(classes))

    def forward(self, series: Tensor) -> Output:
        maps = [encode(view) for encode, view in zip(self.encoders, self.views(series), strict=True)]
        features = [activations.mean(2) for activations in maps]
        (shared, scores), (personal, shifts) = self.shared(features), self.private(features)
        own = common = scores.log_softmax(1)
        if self.personal:
            # The personal part only moves probability among the party's own classes, so that it cannot
            # talk down a class that only the partners have.
            held = self.private.get_buffer("held") > 0
            mass = common.masked_fill(~held, _EXCLUDED).logsumexp(1, keepdim=True)
            own = torch.where(
                held, mass + (scores + shifts).masked_fill(~held, _EXCLUDED).log_softmax(1), common
            )
        return Output(common, own, shared, personal, maps)

    def views(self, series: Tensor) -> list[Tensor]:
        return [series, torch.fft.rfft(series, norm="ortho").abs().log1p()][: len(self.encoders)]

    @torch.enable_grad()
    def grad_cam(self, series: np.ndarray, column: int) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each view of one series, and its Grad-CAM (Selvaraju et al., ICCV 2017) for a class's log-odds."""
        batch = as_tensor(series[None])
        output = self(batch)
        others = torch.arange(output.own.shape[1], device=batch.device) != column
        gradients = torch.autograd.grad(
            output.own[0, column] - output.own[0, others].logsumexp(0), output.maps
        )
        found = []
        for view, activations, gradient in zip(self.views(batch), output.maps, gradients, strict=True):
            heat = (gradient.mean(2, keepdim=True) * activations.detach()).sum(1, keepdim=True).relu()
            # Each activation stands for eight samples, and the last may reach past the end.
            heat = functional.interpolate(heat, scale_factor=2 ** len(_KERNELS), mode="linear")
            found.append((view[0].cpu().numpy(), heat[0, 0, : view.shape[2]].cpu().numpy()))
        return found
