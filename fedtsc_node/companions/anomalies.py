"""Trains the anomaly detector by feature decoupling (FedFD-AE). The decoupling loss is ours."""

import math

import numpy as np
from torch import Tensor
from torch.nn import functional

from fedtsc_client.data.series import LabelledSeries, completed
from fedtsc_client.errors import DataError
from fedtsc_client.methods.disclosures import Disclosure
from fedtsc_client.models.features.scaling import scaled_channels
from fedtsc_client.models.levels import Levels
from fedtsc_client.models.networks import flatten, whole_state
from fedtsc_client.models.networks.autoencoder import REACH, Autoencoder, channel_scores
from fedtsc_client.models.weights import Weights
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.companions.drift import fit_levels
from fedtsc_node.companions.rounds import Learner
from fedtsc_node.companions.threshold import highest_normal
from fedtsc_node.protocols.session import Session

_DECOUPLING = 0.1


def train(session: Session) -> pb.FitResult:
    if session.counts[0] < 2:
        raise DataError("P0 has 1 sample series, and needs more to set the threshold on")
    decoupled = session.method.HasField("anomaly")
    parameters = session.method.anomaly if decoupled else session.method.autoencoder
    centres, spreads = _own_scales(session.series)
    series = scaled_channels(completed(session.series, centres), centres, spreads, REACH)
    levels = fit_levels(series) if parameters.drift else Levels.untouched(series.shape[1])
    training = len(series)
    if session.group.leads:
        order, training = held_out_last(session.data, parameters.validation)
        series = series[order]

    network = Autoencoder(series.shape[1], session.method.rounds.width, decoupled, parameters.shared_weight)
    _Detector(session, network, levels.steadied(series[:training])).run()
    if not session.group.leads:
        return pb.FitResult()
    scores = channel_scores(network, levels, series).sum(axis=1)
    threshold = np.array([highest_normal(scores, training, parameters.percentile)])
    weights = Weights(centres, spreads, flatten(whole_state(network)), threshold)
    return pb.FitResult(features=[levels.encode()], head=weights.encode())


def held_out_last(data: LabelledSeries, share: float) -> tuple[np.ndarray, int]:
    """An order of the series, and how many of them train. The rest are the last groups, or the last series.

    They are not drawn at random, since windows of one recording overlap.
    """
    rows = np.arange(len(data.values))
    training = len(rows) - math.ceil(share * len(rows))
    if data.groups is None or data.group_count < 2:
        return rows, training
    first_rows = np.unique(data.groups, return_index=True)[1][data.groups]
    order = np.argsort(first_rows, kind="stable")
    boundaries = np.flatnonzero(np.diff(first_rows[order])) + 1
    return order, int(boundaries[np.abs(boundaries - training).argmin()])


def _own_scales(series: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What is normal differs between sites, so each uses its own mean and deviation, and opens neither."""
    samples = np.ma.masked_invalid(series.swapaxes(0, 1).reshape(series.shape[1], -1))
    centres, deviations = samples.mean(axis=1).filled(0), samples.std(axis=1).filled(0)
    # Any move of a channel that has always rested is then an anomaly.
    resting = deviations <= 1e-12 * np.abs(centres)
    return centres, np.where(resting, np.maximum(1e-6 * np.abs(centres), 1e-9), deviations)


class _Detector(Learner):
    def __init__(self, session: Session, network: Autoencoder, series: np.ndarray) -> None:
        super().__init__(session, network, series)
        self.disclosure = Disclosure.ENCODER_AVERAGES if network.private else Disclosure.AUTOENCODER_AVERAGES
        self._autoencoder, self._optimiser = network, self.optimiser([network])

    def step(self, rows: Tensor) -> None:
        errors, codes = self._autoencoder(self.series[rows])
        loss = errors.mean()
        if len(codes) > 1:
            loss += _DECOUPLING * functional.cosine_similarity(codes[0], codes[1]).square().mean()
        self.minimise(self._optimiser, loss)
