"""The pieces of a fitted model, each a record of arrays that travels as one protobuf message."""

from dataclasses import dataclass, fields
from typing import ClassVar, Self

from fedtsc_client.errors import DataError
from fedtsc_client.wire import codec
from fedtsc_client.wire import fedtsc_pb2 as pb


@dataclass(frozen=True, eq=False)
class Part:
    kind: ClassVar[str]

    def encode(self) -> pb.Part:
        arrays = {entry.name: codec.encode_array(getattr(self, entry.name)) for entry in fields(self)}
        return pb.Part(kind=self.kind, arrays=arrays)

    @classmethod
    def decode(cls, message: pb.Part) -> Self:
        if {entry.name for entry in fields(cls)} != set(message.arrays):
            raise DataError(f"this version of FedTSC does not know that form of the model part {cls.kind!r}")
        return cls(**{name: codec.decode_array(array) for name, array in message.arrays.items()})
