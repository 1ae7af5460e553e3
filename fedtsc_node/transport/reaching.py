"""The first contact with a peer, and what to tell the operator if there is none."""

import socket
import ssl
import time
from collections.abc import Callable
from typing import NamedTuple

import grpc
from grpc_health.v1.health_pb2 import HealthCheckRequest
from grpc_health.v1.health_pb2_grpc import HealthStub

from fedtsc_client.errors import JobError
from fedtsc_client.wire.channels import TLS_NAME, Credentials, open_channel

_CONNECT_SECONDS = 15
_LOOK_SECONDS = 5
_RETRY_SECONDS = 0.5

_NO_ANSWER = "does not answer; check that its daemon runs, and the address, proxies and firewalls"
_OTHER_CERTIFICATE = (
    "showed a certificate other than the one on its card; if it has renewed, add its new card"
)
_TURNED_AWAY = (
    "turned this node's certificate away; it needs to add this node's current card or, if it has, "
    "to set its clock"
)


class Route(NamedTuple):
    """All that it takes to dial a peer."""

    peer: str
    address: str
    certificate: bytes
    own: Credentials

    def channel(self) -> grpc.Channel:
        return open_channel(self.address, self.own, self.certificate, pinged=False)


def reach(route: Route, worth_waiting: Callable[[], bool] = lambda: False) -> grpc.Channel:
    """A channel that has completed its handshake. Raises a JobError that says what to fix.

    A peer that does not answer is tried again for a while, as long as that is `worth_waiting` for.
    """
    deadline, was_up = time.monotonic() + _CONNECT_SECONDS, False
    while not (channel := _shake_hands(route)):
        problem = look_at(route.address, route.certificate)
        if not problem:
            # It may have come up only since the handshake, so it gets one more.
            if was_up:
                raise JobError(f"{route.peer} at {route.address} {_TURNED_AWAY}")
        elif problem != _NO_ANSWER or time.monotonic() > deadline or not worth_waiting():
            raise JobError(f"{route.peer} at {route.address} {problem}")
        else:
            time.sleep(_RETRY_SECONDS)
        was_up = not problem
    return channel


def look_at(address: str, certificate: bytes) -> str:
    """What is wrong with the daemon at an address, or "" if it shows this certificate.

    gRPC words a proxy with nothing behind it just as it words a refusal. So this handshake only looks at the
    certificate: it shows none of ours, and sends nothing afterwards.
    """
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.set_alpn_protocols(["h2"])
    host, _, port = address.rpartition(":")
    try:
        with (
            socket.create_connection((host.strip("[]"), int(port)), _LOOK_SECONDS) as plain,
            context.wrap_socket(plain, server_hostname=TLS_NAME) as secured,
        ):
            shown = secured.getpeercert(binary_form=True)
    except OSError, UnicodeError:
        return _NO_ANSWER
    return "" if shown == ssl.PEM_cert_to_DER_cert(certificate.decode()) else _OTHER_CERTIFICATE


def _shake_hands(route: Route) -> grpc.Channel | None:
    channel = route.channel()
    try:
        HealthStub(channel).Check(HealthCheckRequest(), timeout=_CONNECT_SECONDS)
    except grpc.RpcError as error:
        # Any other status is the peer's own answer.
        if error.code() in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED):
            channel.close()
            return None
    return channel
