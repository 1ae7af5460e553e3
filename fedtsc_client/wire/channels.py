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

_COMMON_OPTIONS = [
    # Pings are answered below Python, so a busy party passes and a frozen or cut-off one does not.
    ("grpc.keepalive_time_ms", 5_000),
    ("grpc.keepalive_timeout_ms", 15_000),
    ("grpc.http2.ping_timeout_ms", 15_000),
    ("grpc.http2.max_pings_without_data", 0),
]
_CLIENT_OPTIONS = [
    ("grpc.ssl_target_name_override", TLS_NAME),
    # Proxy variables would otherwise apply, to loopback too.
    ("grpc.enable_http_proxy", 0),
    # A job must not inherit the back-off of an earlier job's failed connection.
    ("grpc.use_local_subchannel_pool", 1),
    # Protocol messages are never sent twice, so there is no need to buffer them.
    ("grpc.enable_retries", 0),
]
_SERVER_OPTIONS = [
    # A second daemon on a taken port must fail rather than share it.
    ("grpc.so_reuseport", 0),
    # Below the clients' keepalive time, or the server hangs up with too_many_pings.
    ("grpc.http2.min_ping_interval_without_data_ms", 1_000),
]
_SERVER_CALLS = 128
_HANDOVER_SECONDS = 0.5


@dataclass(frozen=True)
class Credentials:
    """A private key and its self-signed certificate, in PEM."""

    key: bytes = field(repr=False)
    certificate: bytes


def open_channel(address: str, own: Credentials, server_certificate: bytes) -> grpc.Channel:
    """A channel that trusts exactly one certificate."""
    credentials = grpc.ssl_channel_credentials(server_certificate, own.key, own.certificate)
    return grpc.secure_channel(address, credentials, _COMMON_OPTIONS + _CLIENT_OPTIONS)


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
        options=_COMMON_OPTIONS + _SERVER_OPTIONS,
        maximum_concurrent_rpcs=_SERVER_CALLS,
    )
    # The stubs lack the None that gRPC documents.
    fetcher = cast(Callable[[], grpc.ServerCertificateConfiguration], if_changed)
    credentials = grpc.dynamic_ssl_server_credentials(
        configuration(), fetcher, require_client_authentication=True
    )
    return server, server.add_secure_port(address, credentials)
