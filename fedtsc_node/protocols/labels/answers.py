"""The joint model's labels for series of one party's choosing, with the model kept in shares.

The scores are π_SDP (Liang and Wang, PVLDB 15(12), 2022) of its private features and the shared weights.
Each label is the noisy arg-max of Papernot et al. (ICLR 2018), here of one model's scores and not of votes,
so it carries no guarantee of differential privacy. Exact labels near the boundary between two classes would
give the weights away bit by bit.
"""

import numpy as np

from fedtsc_client.methods.disclosures import Disclosure
from fedtsc_node.mpc.masking import random_noise
from fedtsc_node.mpc.matrices import JoinedMatrix, SplitMatrix
from fedtsc_node.mpc.opening import reveal
from fedtsc_node.mpc.ranking import minima
from fedtsc_node.mpc.scaling import HEADROOM, widen
from fedtsc_node.mpc.shared import Shared, concatenate
from fedtsc_node.protocols.features import FEATURE_BITS
from fedtsc_node.protocols.linear.least_squares import SharedLinear
from fedtsc_node.protocols.linear.problem import FRACTION

# Scores are compared to an eighth, which is far finer than their noise.
_FRACTION = 3
# Each class's score gets the sum of this many uniform terms, each 2^_TERM_BITS wide.
_NOISE_TERMS = 3
_TERM_BITS = 2
NOISE_DEVIATION = 2**_TERM_BITS * (_NOISE_TERMS / 12) ** 0.5


def noisy_labels(model: SharedLinear, features: np.ndarray) -> np.ndarray:
    """On P0, a class for each row of its private features. The partners pass zeros, and get nothing."""
    group = model.weights.group
    rows = SplitMatrix.private(group, 0, features, (len(features), len(model.weights)), FEATURE_BITS + 1)
    classes = _noisy_classes(model, rows)
    return reveal(classes, Disclosure.LABELS) % (1 << classes.bits)


def partner_labels(model: SharedLinear, rows: JoinedMatrix, partner: int) -> np.ndarray:
    """The same for a partner's rows, which that partner alone gets."""
    classes = _noisy_classes(model, rows)
    return reveal(classes, Disclosure.PARTNER_LABELS, partner) % (1 << classes.bits)


def _noisy_classes(model: SharedLinear, rows: SplitMatrix | JoinedMatrix) -> Shared:
    """A score's low bits hold its class, so the least of them brings that along. Only those are opened."""
    dropped, classes = FRACTION - _FRACTION, max(2, model.weights.shape[1])
    scores = (rows @ model.weights).drop(model.shift + dropped) + model.intercepts.drop(dropped)
    # The headroom holds the noise, and the difference of two scores.
    scores = widen(scores, model.score_bits - dropped + HEADROOM)
    if scores.shape[1] == 1:
        scores = concatenate([-scores, scores], axis=1)
    scores += random_noise(scores.group, scores.shape, _NOISE_TERMS, _TERM_BITS + _FRACTION, scores.bits)
    class_bits = (classes - 1).bit_length()
    (best,) = minima([(np.arange(classes) - scores.lifted(class_bits)).T])
    return best.narrow(class_bits)
