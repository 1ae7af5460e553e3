"""The kind of series that a model was trained on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fedtsc_client.data.series import check_series
from fedtsc_client.errors import DataError
from fedtsc_client.wire import fedtsc_pb2 as pb


@dataclass(frozen=True)
class Schema:
    channels: int
    length: int
    ragged: bool
    # Empty if no party named its channels.
    given_names: Sequence[str]

    @classmethod
    def of(cls, job: pb.Job) -> Self:
        parties = job.parties
        return cls(
            parties[0].channels,
            max(party.length for party in parties),
            any(party.ragged for party in parties),
            next((list(party.channel_names) for party in parties if party.channel_names), []),
        )

    @property
    def channel_names(self) -> list[str]:
        return list(self.given_names) or [f"channel {index}" for index in range(self.channels)]

    def takes_any_length(self, X: Any) -> bool:
        """Lists may have any lengths. An array must have the trained length, unless that varied too."""
        return self.ragged or isinstance(X, Sequence)

    def check(self, X: Any) -> np.ndarray:
        series = check_series(X, "X")
        _, channels, length = series.shape
        if channels != self.channels or not (self.takes_any_length(X) or length == self.length):
            raise DataError(
                f"X has {channels} channel(s) of {length} samples, but the model was trained "
                f"on {self.channels} of {self.length}; pass a list if lengths may differ"
            )
        return series
