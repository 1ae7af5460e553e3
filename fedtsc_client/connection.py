"""The operator's connection to its own node."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import grpc

from fedtsc_client.errors import JobError, SetupError
from fedtsc_client.wire import codec
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_client.wire.channels import Credentials, open_channel
from fedtsc_client.wire.fedtsc_pb2_grpc import OperatorStub

# The files of a node's folder that its operator reads.
NODE_CERTIFICATE = "node.crt"
OPERATOR_KEY = "operator.key"
OPERATOR_CERTIFICATE = "operator.crt"
ENDPOINT = "endpoint"

_MOST_RESULT_BYTES = 1 << 30


@dataclass(frozen=True)
class Connection:
    """A handle on a node's folder. It holds no channel and no key, so it can be copied and pickled."""

    folder: Path
    # The data set that estimators use when they name none.
    dataset: str | None = None

    def fit(self, request: pb.FitRequest, on_progress: Callable[[str, float], None]) -> pb.FitResult:
        with self._operator() as operator:
            events = operator.Fit(codec.split(request.SerializeToString()))

            def chunks() -> Iterator[pb.Chunk]:
                for event in events:
                    if event.HasField("failure"):
                        raise codec.decode_error(event.failure)
                    if event.HasField("progress"):
                        on_progress(event.progress.phase, event.progress.fraction)
                    else:
                        yield event.result

            return pb.FitResult.FromString(codec.join(chunks(), _MOST_RESULT_BYTES))

    @contextmanager
    def _operator(self) -> Iterator[OperatorStub]:
        """Leaving the block closes the channel, which cancels any job that is still running."""
        advice = f"start it with: fedtsc node serve {self.folder}"
        own = Credentials(self._read(OPERATOR_KEY), self._read(OPERATOR_CERTIFICATE))
        if not (self.folder / ENDPOINT).exists():
            raise SetupError(f"the node is not running; {advice}")
        address = self._read(ENDPOINT).decode()
        with open_channel(address, own, self._read(NODE_CERTIFICATE)) as channel:
            try:
                yield OperatorStub(channel)
            except grpc.RpcError as error:
                if error.code() != grpc.StatusCode.UNAVAILABLE:
                    raise JobError(f"P0's node ended the call: {error.details()}") from None
                raise JobError(
                    f"no connection to P0's node at {address}; if it has stopped, {advice}"
                ) from None

    def _read(self, name: str) -> bytes:
        try:
            return (self.folder / name).read_bytes()
        except OSError as error:
            raise SetupError(f"{self.folder} is not a node's folder that you can read: {error}") from None


def connect(folder: str | os.PathLike[str]) -> Connection:
    """A handle on your own node, given the folder that `fedtsc node init` made."""
    connection = Connection(Path(folder).expanduser().resolve())
    connection._read(OPERATOR_KEY)
    return connection
