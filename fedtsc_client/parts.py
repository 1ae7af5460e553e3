"""The pieces of a fitted model, each a record of arrays that travels as one protobuf message."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from importlib import import_module
from typing import ClassVar, Self

import numpy as np

from fedtsc_client.errors import DataError
from fedtsc_client.wire import codec
from fedtsc_client.wire import fedtsc_pb2 as pb

_HOMES = ("heads", "features.shapelets", "features.intervals", "features.words")
_VALUES_AT_ONCE = 1 << 16


@dataclass(frozen=True, eq=False)
class Part:
    kind: ClassVar[str]

    def encode(self) -> pb.Part:
        arrays = {field.name: codec.encode_array(getattr(self, field.name)) for field in fields(self)}
        return pb.Part(kind=self.kind, arrays=arrays)

    @classmethod
    def decode(cls, message: pb.Part) -> Self:
        """The subclass that the message names."""
        for home in _HOMES:
            import_module(f"fedtsc_client.{home}")
        for subclass in cls.__subclasses__():
            if subclass.kind == message.kind and {f.name for f in fields(subclass)} == set(message.arrays):
                return subclass(**{name: codec.decode_array(array) for name, array in message.arrays.items()})
        raise DataError(f"this version of FedTSC does not know the model part {message.kind!r}")


class Features(Part):
    def transform(self, series: np.ndarray) -> np.ndarray:
        """From (series, channels, time) to (series, features)."""
        raise NotImplementedError

    def names(self) -> list[str]:
        """What each feature is, in words."""
        raise NotImplementedError

    @staticmethod
    def in_blocks(function: Callable[[np.ndarray], np.ndarray], series: np.ndarray) -> np.ndarray:
        """Apply a function of series to a few at a time, which bounds its memory."""
        step = max(1, _VALUES_AT_ONCE // series[0].size)
        return np.vstack([function(series[start : start + step]) for start in range(0, len(series), step)])


class Head(Part):
    def probabilities(self, features: np.ndarray) -> np.ndarray:
        """From (series, features) to (series, classes)."""
        raise NotImplementedError
