"""Carries a link over a gRPC stream."""

import threading
from collections.abc import Iterator
from contextlib import suppress

import grpc
from grpc_health.v1.health_pb2 import HealthCheckRequest
from grpc_health.v1.health_pb2_grpc import HealthStub

from fedtsc_client.errors import JobError
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_client.wire.channels import Credentials, open_channel
from fedtsc_client.wire.fedtsc_pb2_grpc import PeerStub
from fedtsc_node.transport.link import Link

_CONNECT_SECONDS = 15
_LINGER_SECONDS = 30


def reach(peer: str, address: str, own: Credentials, certificate: bytes) -> grpc.Channel:
    """A channel that has completed its handshake. Raises a JobError that says what to fix."""
    channel = open_channel(address, own, certificate)
    try:
        HealthStub(channel).Check(HealthCheckRequest(), timeout=_CONNECT_SECONDS)
    except grpc.RpcError as error:
        # Any other status is the peer's own answer.
        if error.code() in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED):
            channel.close()
            raise JobError(f"{peer} at {address} {_diagnosis(error)}") from None
    return channel


def _diagnosis(error: grpc.RpcError) -> str:
    details = (error.details() or "").lower()
    if "certificate_verify_failed" in details:
        return "showed a certificate other than the one on its card; if it has renewed, add its new card"
    if any(
        sign in details for sign in ("socket closed", "reset by peer", "alert", "broken pipe", "end of tcp")
    ):
        return "turned this node's certificate away; it needs to add this node's current card"
    return "does not answer; check that its daemon runs, and the address and firewalls"


def carry(link: Link, channel: grpc.Channel, address: str) -> None:
    """Call the peer on a channel from `reach`, and close the channel afterwards."""

    def call() -> None:
        with channel:
            _drain(PeerStub(channel).Connect(link.outgoing()), link, f"{link.peer} at {address}")

    link.claim()
    threading.Thread(target=call, daemon=True).start()


def answer(link: Link, frames: Iterator[pb.Frame]) -> Iterator[pb.Frame]:
    """The response stream for a peer's call."""
    reader = threading.Thread(target=_drain, args=(frames, link.claim(), link.peer), daemon=True)
    reader.start()
    yield from link.outgoing()
    # Ending the call now would discard what the peer has yet to send.
    reader.join(_LINGER_SECONDS)


def _drain(frames: Iterator[pb.Frame], link: Link, peer: str) -> None:
    """Always reading is what lets both sides write first."""
    try:
        with suppress(grpc.RpcError):
            for frame in frames:
                link.deliver(frame)
    finally:
        link.carrier_ended(f"lost the link to {peer}: it stopped, froze, was cut off or sent a bad frame")
