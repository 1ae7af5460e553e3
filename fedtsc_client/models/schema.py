"""The kind of series that a model was trained on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fedtsc_client.data.inputs import Given, unpacked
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
    # P0's, in hertz, if it was known.
    rate: float | None = None
    # Those that P0's series came with, if `fit` renamed them.
    former_names: Sequence[str] = ()

    @classmethod
    def of(cls, job: pb.Job, former_names: Sequence[str] = ()) -> Self:
        parties = job.parties
        return cls(
            parties[0].channels,
            max(party.length for party in parties),
            any(party.ragged for party in parties),
            next((list(party.channel_names) for party in parties if party.channel_names), []),
            parties[0].rate or None,
            list(former_names),
        )

    @property
    def channel_names(self) -> list[str]:
        return list(self.given_names) or [f"channel {index}" for index in range(self.channels)]

    def unpack(self, X: Any) -> Given:
        """With any named channels in the model's order."""
        return unpacked(X, "X", self.given_names, self.former_names)

    def takes_any_length(self, given: Given) -> bool:
        """Lists may have any lengths. An array must have the trained length, unless that varied too."""
        return self.ragged or given.any_length

    def check(self, X: Any) -> np.ndarray:
        given = self.unpack(X)
        series = check_series(given.X, "X")
        _, channels, length = series.shape
        if channels != self.channels or not (self.takes_any_length(given) or length == self.length):
            advice = "pass a list if lengths may differ"
            if channels != self.channels and length == self.channels:
                advice = "its axes look swapped, and X.transpose(0, 2, 1) gives (series, channels, time)"
            raise DataError(
                f"X has {channels} channel(s) of {length} samples, but the model was trained "
                f"on {self.channels} of {self.length}; {advice}"
            )
        return series
