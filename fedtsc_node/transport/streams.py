"""Carries a link over a gRPC stream."""

import threading
from collections.abc import Callable, Iterator

import grpc

from fedtsc_client.errors import FedTSCError, JobError
from fedtsc_client.wire import codec
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_client.wire.channels import Credentials, open_channel
from fedtsc_client.wire.fedtsc_pb2_grpc import PeerStub
from fedtsc_node.transport.link import Link

_LINGER_SECONDS = 60

OnFailure = Callable[[FedTSCError], None]


def dial(link: Link, address: str, own: Credentials, certificate: bytes, on_failure: OnFailure) -> None:
    def carry() -> None:
        with open_channel(address, own, certificate) as channel:
            frames = PeerStub(channel).Connect(link.outgoing())
            _drain(frames, link, on_failure, f"{link.peer} at {address}")

    threading.Thread(target=carry, daemon=True).start()


def answer(link: Link, frames: Iterator[pb.Frame], on_failure: OnFailure) -> Iterator[pb.Frame]:
    """The response stream for a peer's call."""
    reader = threading.Thread(target=_drain, args=(frames, link, on_failure, link.peer), daemon=True)
    reader.start()
    yield from link.outgoing()
    # Ending the call now would discard what the peer has yet to send.
    reader.join(_LINGER_SECONDS)


def _drain(frames: Iterator[pb.Frame], link: Link, on_failure: OnFailure, peer: str) -> None:
    """Always reading is what lets both sides write first."""
    said_goodbye = False
    try:
        for frame in frames:
            if frame.HasField("failure"):
                return on_failure(codec.decode_error(frame.failure))
            said_goodbye = frame.HasField("goodbye")
            link.deliver(JobError(f"{link.peer} left the job early") if said_goodbye else frame)
    except grpc.RpcError:
        pass
    if not said_goodbye:
        on_failure(
            JobError(f"no connection to {peer}: it is down, cut off, or does not accept this node's card")
        )
    return None
