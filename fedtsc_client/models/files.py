"""The model file: a line that names the format and its version, a SHA-256 digest, and a protobuf message."""

import hashlib
import os
import re
from pathlib import Path

from google.protobuf.message import DecodeError

from fedtsc_client.errors import DataError
from fedtsc_client.storage import write_atomically
from fedtsc_client.wire import fedtsc_pb2 as pb

FORMAT = 1
_DIGEST_BYTES = 32


def write_model(path: str | os.PathLike[str], model: pb.SavedModel) -> None:
    model.result.ClearField("made_up")
    body = model.SerializeToString()
    write_atomically(Path(path), b"FedTSC model %d\n" % FORMAT + hashlib.sha256(body).digest() + body)


def read_model(path: str | os.PathLike[str]) -> pb.SavedModel:
    with open(path, "rb") as file:
        header = re.fullmatch(rb"FedTSC model (\d+)\n", file.readline(32))
        if not header:
            raise DataError(f"{path} is not a FedTSC model file")
        if int(header[1]) > FORMAT:
            raise DataError(
                f"{path} has model format {int(header[1])}, and this FedTSC reads up to {FORMAT}; upgrade it"
            )
        digest, body = file.read(_DIGEST_BYTES), file.read()
    try:
        if hashlib.sha256(body).digest() == digest:
            return pb.SavedModel.FromString(body)
    except DecodeError:
        pass
    raise DataError(f"{path} is damaged or incomplete")
