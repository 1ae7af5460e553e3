"""The operator's connection to its own node. gRPC is imported at the first call: prediction makes none."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

lazy import grpc

from fedtsc_client.errors import FedTSCError, JobError, SetupError
from fedtsc_client.wire import codec
from fedtsc_client.wire import fedtsc_pb2 as pb
lazy from fedtsc_client.wire.channels import Credentials, open_channel
lazy from fedtsc_client.wire.fedtsc_pb2_grpc import OperatorStub

# The files of a node's folder that its operator reads.
NODE_CERTIFICATE = "node.crt"
OPERATOR_KEY = "operator.key"
OPERATOR_CERTIFICATE = "operator.crt"
ENDPOINT = "endpoint"
MODELS = "models"

# Progress that begins so is a line to keep on the screen, not a phase.
FORECAST = "Note: "
JOB_ID_BYTES = 16
_CALL_SECONDS = 30
_MOST_RESULT_BYTES = 1 << 30


@dataclass(frozen=True)
class Connection:
    """A handle on a node's folder. It holds no channel and no key, so it can be copied and pickled."""

    folder: Path
    # The data set that estimators use when they name none.
    dataset: str | None = None

    def fit(self, request: pb.FitRequest, on_progress: Callable[[str, float], None]) -> pb.FitResult:
        """Ctrl-C cancels the job everywhere. If this process dies instead, the job carries on."""
        request.job_id = os.urandom(JOB_ID_BYTES)

        def chunks(events: Iterator[pb.FitEvent]) -> Iterator[pb.Chunk]:
            for event in events:
                if event.HasField("failure"):
                    raise codec.decode_error(event.failure)
                if event.HasField("progress"):
                    on_progress(event.progress.phase, event.progress.fraction)
                else:
                    yield event.result

        try:
            with self._operator() as operator:
                events = operator.Fit(codec.split(request.SerializeToString()))
                return pb.FitResult.FromString(codec.join(chunks(events), _MOST_RESULT_BYTES))
        except KeyboardInterrupt:
            with suppress(FedTSCError):
                self.decide(request.job_id.hex(), pb.Decision.CANCEL)
            raise

    def running(self) -> dict[str, str]:
        """The phase of each job that the node is working on, by id."""
        with self._operator() as operator:
            return dict(operator.ListRunning(pb.Nothing(), timeout=_CALL_SECONDS).phases)

    def decide(self, job_id: str, action: pb.Decision.Action) -> None:
        with self._operator() as operator:
            operator.Decide(pb.Decision(job_id=bytes.fromhex(job_id), action=action), _CALL_SECONDS)

    def model_path(self, job_id: str) -> Path:
        """Where the node keeps a finished job's model, for `load_model`."""
        return self.folder / MODELS / f"{job_id}.fedtsc"

    @contextmanager
    def channel(self) -> Iterator[grpc.Channel]:
        """Closed after each call, so that the process can fork in between."""
        advice = f"start it with: fedtsc node serve {self.folder}"
        own = Credentials(self._read(OPERATOR_KEY), self._read(OPERATOR_CERTIFICATE))
        if not (self.folder / ENDPOINT).exists():
            raise SetupError(f"the node is not running; {advice}")
        address = self._read(ENDPOINT).decode()
        with open_channel(address, own, self._read(NODE_CERTIFICATE)) as channel:
            try:
                yield channel
            except grpc.RpcError as error:
                if error.code() != grpc.StatusCode.UNAVAILABLE:
                    raise JobError(f"the node ended the call: {error.details()}") from None
                if "expired" in (error.details() or ""):
                    raise SetupError(
                        f"the node's certificate has expired; run: fedtsc node renew {self.folder}"
                    ) from None
                raise JobError(
                    f"no connection to {self.folder.name}'s node at {address}; if it has stopped, {advice}"
                ) from None

    @contextmanager
    def _operator(self) -> Iterator[OperatorStub]:
        with self.channel() as channel:
            yield OperatorStub(channel)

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
