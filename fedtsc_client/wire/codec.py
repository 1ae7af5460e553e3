"""Arrays, errors and long messages to and from protobuf."""

from collections.abc import Iterable, Iterator

import numpy as np

from fedtsc_client.errors import DataError, FedTSCError, JobError, RefusedError
from fedtsc_client.wire import fedtsc_pb2 as pb

# Each whole chunk is a sign of life, and this one takes two seconds at 1 Mbit/s.
CHUNK_BYTES = 1 << 18
_LONGEST_MESSAGE = 4000
_DTYPES = frozenset({"|b1", "|i1", "|u1", "<i2", "<i4", "<i8", "<f4", "<f8"})
_ERRORS = {pb.Failure.DATA: DataError, pb.Failure.REFUSAL: RefusedError, pb.Failure.FAULT: JobError}


def encode_array(array: np.ndarray) -> pb.Array:
    little = array.astype(array.dtype.newbyteorder("<"), copy=False)
    return pb.Array(dtype=little.dtype.str, shape=little.shape, data=little.tobytes())


def decode_array(message: pb.Array) -> np.ndarray:
    if message.dtype not in _DTYPES:
        raise DataError(f"an array has the unsupported type {message.dtype!r}")
    try:
        return np.frombuffer(message.data, message.dtype).reshape(message.shape)
    except (ValueError, OverflowError) as error:
        raise DataError("an array's size does not match its shape") from error


def encode_error(error: FedTSCError) -> pb.Failure:
    kind = next((kind for kind, type_ in _ERRORS.items() if isinstance(error, type_)), pb.Failure.FAULT)
    return pb.Failure(kind=kind, message=str(error))


def decode_error(failure: pb.Failure) -> FedTSCError:
    return _ERRORS.get(failure.kind, JobError)(printable(failure.message))


def printable(text: str) -> str:
    """Another party's text ends up in terminals and logs, so control characters are left out."""
    return "".join(filter(str.isprintable, text[:_LONGEST_MESSAGE]))


def pieces(payload: bytes) -> Iterator[tuple[bytes, bool]]:
    """The fields of each chunk of a message."""
    for start in range(0, max(len(payload), 1), CHUNK_BYTES):
        yield payload[start : start + CHUNK_BYTES], start + CHUNK_BYTES >= len(payload)


def split(payload: bytes) -> Iterator[pb.Chunk]:
    return (pb.Chunk(data=data, last=last) for data, last in pieces(payload))


def join(chunks: Iterable[pb.Chunk], limit: int) -> bytes:
    """Read up to the last chunk of one message. Raises ValueError past `limit` bytes or at an early end."""
    parts, size = [], 0
    for chunk in chunks:
        parts.append(chunk.data)
        size += len(parts[-1])
        if size > limit:
            raise ValueError(f"a message is longer than {limit} bytes")
        if chunk.last:
            return b"".join(parts)
    raise ValueError("a message was cut short")
