"""A network's weights, in a form that needs no PyTorch."""

from dataclasses import dataclass, field

import numpy as np

from fedtsc_client.models.encoding import Part


@dataclass(frozen=True, eq=False)
class Weights(Part):
    """A trained network. Its architecture follows from the job's method and schemas."""

    kind = "network"

    # What each channel is shifted and divided by.
    centres: np.ndarray
    spreads: np.ndarray
    values: np.ndarray
    # A detector's highest normal score.
    threshold: np.ndarray = field(default_factory=lambda: np.empty(0))
