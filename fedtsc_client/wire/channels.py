"""The one place that makes gRPC channels and servers. All use mutual TLS with pinned certificates."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import cast

import grpc

from fedtsc_client.errors import SetupError

# Every node's certificate carries this host name. Trust comes from pinning, so addresses may change.
TLS_NAME = "node.fedtsc.invalid"


def _pings(every_ms: int, patience_ms: int) -> list[tuple[str, int]]:
    return [
        ("grpc.keepalive_time_ms", every_ms),
        ("grpc.keepalive_timeout_ms", patience_ms),
        ("grpc.http2.ping_timeout_ms", patience_ms),
        ("grpc.http2.max_pings_without_data", 0),
    ]


_PROMPT_PINGS = _pings(5_000, 15_000)
# A ping's reply queues behind data. So a link watches itself, and these only clear away what is long dead.
_PATIENT_PINGS = _pings(60_000, 3_600_000)
_CLIENT_OPTIONS = [
    ("grpc.ssl_target_name_override", TLS_NAME),
    # Proxy variables would otherwise apply, to loopback too.
    ("grpc.enable_http_proxy", 0),
    # A job must not inherit the back-off of an earlier job's failed connection.
    ("grpc.use_local_subchannel_pool", 1),
    # A link repeats its own frames, so gRPC need not buffer them.
    ("grpc.enable_retries", 0),
]
_SERVER_OPTIONS = [
    # A second daemon on a taken port must fail rather than share it.
    ("grpc.so_reuseport", 0),
    # Below the clients' keepalive time, or the server hangs up with too_many_pings.
    ("grpc.http2.min_ping_interval_without_data_ms", 1_000),
]
_SERVER_CALLS = 1024
_HANDOVER_SECONDS = 0.5


@dataclass(frozen=True)
class Credentials:
    """A private key and its self-signed certificate, in PEM."""

    key: bytes = field(repr=False)
    certificate: bytes


def open_channel(
    address: str, own: Credentials, server_certificate: bytes, pinged: bool = True
) -> grpc.Channel:
    """A channel that trusts exactly one certificate. If `pinged`, its calls fail once the server freezes."""
    credentials = grpc.ssl_channel_credentials(server_certificate, own.key, own.certificate)
    pings = _PROMPT_PINGS if pinged else _PATIENT_PINGS
    return grpc.secure_channel(address, credentials, [*pings, *_CLIENT_OPTIONS])


def open_server(
    address: str, own: Callable[[], Credentials], trusted: Callable[[], list[bytes]]
) -> tuple[grpc.Server, int]:
    """A server, not yet started, and its port. Certificates are read afresh for each handshake."""
    serving, clear_at = (own(), trusted()), 0.0

    def configuration() -> grpc.ServerCertificateConfiguration:
        credentials, roots = serving
        pair = (credentials.key, credentials.certificate)
        return grpc.ssl_server_certificate_configuration([pair], b"".join(roots))

    def if_changed() -> grpc.ServerCertificateConfiguration | None:
        nonlocal serving, clear_at
        previous = serving
        # gRPC would abort the process on a damaged key, so the last sound one stays.
        with suppress(SetupError, OSError):
            serving = (own(), trusted())
        if changed := serving != previous:
            # gRPC frees the old configuration at once, and crashes if a handshake is just taking hold of it.
            # No other can start during this call, so a pause lets those get clear.
            time.sleep(max(0, clear_at - time.monotonic()))
        clear_at = time.monotonic() + _HANDOVER_SECONDS
        return configuration() if changed else None

    server = grpc.server(
        ThreadPoolExecutor(_SERVER_CALLS),
        options=_PATIENT_PINGS + _SERVER_OPTIONS,
        maximum_concurrent_rpcs=_SERVER_CALLS,
    )
    # The stubs lack the None that gRPC documents.
    fetcher = cast(Callable[[], grpc.ServerCertificateConfiguration], if_changed)
    credentials = grpc.dynamic_ssl_server_credentials(
        configuration(), fetcher, require_client_authentication=True
    )
    return server, server.add_secure_port(address, credentials)
