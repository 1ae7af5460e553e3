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
from fedtsc_node.mpc.ranking import argmax
from fedtsc_node.mpc.scaling import HEADROOM, truncate
from fedtsc_node.mpc.shared import Shared, concatenate
from fedtsc_node.protocols.features import FEATURE_BITS
from fedtsc_node.protocols.linear.logistic import SCORE_FRACTION, SharedLinear

# Each class's log-odds get the sum of this many uniform terms, each 2^_TERM_BITS wide.
_NOISE_TERMS = 3
_TERM_BITS = 2
NOISE_DEVIATION = 2**_TERM_BITS * (_NOISE_TERMS / 12) ** 0.5


def noisy_labels(model: SharedLinear, features: np.ndarray) -> np.ndarray:
    """On P0, a class for each row of its private features. The partners pass zeros, and get nothing."""
    group = model.weights.group
    rows = SplitMatrix.private(group, 0, features, (len(features), len(model.weights)), FEATURE_BITS + 1)
    return reveal(_noisy_classes(model, rows), Disclosure.LABELS)


def partner_labels(model: SharedLinear, rows: JoinedMatrix, partner: int) -> np.ndarray:
    """The same for a partner's rows, which that partner alone gets."""
    return reveal(_noisy_classes(model, rows), Disclosure.PARTNER_LABELS, partner)


def _noisy_classes(model: SharedLinear, rows: SplitMatrix | JoinedMatrix) -> Shared:
    scores = truncate(rows @ model.weights, model.shift) + model.intercepts
    if scores.shape[1] == 1:
        scores = concatenate([-scores, scores], axis=1)
    # The headroom holds the noise, and the difference of two scores.
    scores = scores.narrow(model.score_bits + HEADROOM)
    noise = random_noise(scores.group, scores.shape, _NOISE_TERMS, _TERM_BITS + SCORE_FRACTION, scores.bits)
    return argmax((scores + noise).T)
