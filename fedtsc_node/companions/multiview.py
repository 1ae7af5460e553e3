"""Trains the multi-view classifier by orthogonal training. The losses are ours: see docs/companions.md."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from fedtsc_client.data.series import completed
from fedtsc_client.methods.companions.multiview import RECORD
from fedtsc_client.methods.disclosures import Disclosure
from fedtsc_client.models.features.scaling import scaled_channels
from fedtsc_client.models.networks import DEVICE, as_tensor, assign, flatten, whole_state
from fedtsc_client.models.networks.multiview import REACH, MultiViewNetwork, Output
from fedtsc_client.models.weights import Weights
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.companions.averaging import SecretWeights
from fedtsc_node.companions.rounds import Learner
from fedtsc_node.protocols.session import Session
from fedtsc_node.protocols.statistics.quartiles import channel_scales

_PROTOTYPE_SERIES = 16
_TEMPERATURE = 0.5


def train(session: Session) -> pb.FitResult:
    centres, spreads = channel_scales(session)
    series = scaled_channels(completed(session.series, centres), centres, spreads, REACH)
    learner = _MultiView(session, series)
    learner.run()
    if not session.group.leads:
        return pb.FitResult()
    return pb.FitResult(head=Weights(centres, spreads, flatten(whole_state(learner.network))).encode())


def _directions(output: Output) -> Tensor:
    return functional.normalize(output.shared, dim=2)


class _MultiView(Learner):
    disclosure = Disclosure.MULTIVIEW_AVERAGES

    def __init__(self, session: Session, series: np.ndarray) -> None:
        self._losses, self._held = session.method.multiview, session.one_hot.max(axis=0)
        classes, width = len(self._held), session.method.rounds.width
        self.network = MultiViewNetwork(series.shape[1], classes, width, self._losses)
        super().__init__(session, self.network, series)
        assign([self.network.private.get_buffer("held")], self._held)
        self._codes, self._optimiser = (
            torch.tensor(session.codes, device=DEVICE),
            self.optimiser([self.network]),
        )
        # Of (class, view, feature). A prototype of zeros pulls nothing.
        self._prototypes = torch.zeros(classes, len(self.network.encoders), width, device=DEVICE)
        if self._losses.pull:
            least = min(session.group.size, RECORD.least_parties)
            # Parties count alike, since weights by class size could be worked out from the prototypes' norms.
            self._among_holders = SecretWeights(session.group, self._held, self.settings.rounds, least)

    def step(self, rows: Tensor) -> None:
        output, codes = self.network(self.series[rows]), self._codes[rows]
        loss = functional.nll_loss(output.common, codes)
        likeness = torch.einsum("svf,cvf->scv", _directions(output), self._prototypes) / _TEMPERATURE
        misses = functional.cross_entropy(
            likeness, codes[:, None].expand_as(likeness[:, 0]), reduction="none"
        )
        loss += self._losses.pull * (misses * self._prototypes[codes].norm(dim=2)).mean()
        if self._losses.personal:
            loss += functional.nll_loss(output.own, codes)
            loss += self._losses.orthogonality * self._overlap(output)
        self.minimise(self._optimiser, loss)

    def combine(self, own: np.ndarray, before: np.ndarray) -> np.ndarray:
        if self._losses.pull:
            pooled = self._among_holders.average(self._own_prototypes(), Disclosure.PROTOTYPES)
            # The floor keeps a zero's rounding error from becoming a direction.
            self._prototypes = functional.normalize(
                as_tensor(pooled).view_as(self._prototypes), dim=2, eps=0.05
            )
        return super().combine(own, before)

    @torch.no_grad()
    def _own_prototypes(self) -> np.ndarray:
        means, session = torch.zeros_like(self._prototypes), self.session
        self.network.eval()
        for code in np.flatnonzero(self._held):
            rows = session.private_rng.permutation(np.flatnonzero(session.codes == code))[:_PROTOTYPE_SERIES]
            means[code] = _directions(self.network(self.series[rows])).mean(0)
        self.network.train()
        return means.flatten(1).cpu().numpy()

    def _overlap(self, output: Output) -> Tensor:
        """Between the two subspaces: of each series' features, and of the projections themselves."""
        shared, personal = (
            functional.normalize(
                torch.stack([p.get_parameter("weight") for p in subspace.projections]), dim=2
            )
            for subspace in (self.network.shared, self.network.private)
        )
        features = functional.cosine_similarity(output.shared, output.personal, dim=2)
        return features.square().mean() + (shared @ personal.mT).square().sum(2).mean()
