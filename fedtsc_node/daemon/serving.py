"""The node daemon's life: listen, serve until told to stop, and stop cleanly."""

import logging
import signal
import time
from collections.abc import Callable
from contextlib import ExitStack

from grpc_health.v1 import health, health_pb2_grpc

from fedtsc_client.errors import SetupError
from fedtsc_client.storage import write_atomically
from fedtsc_client.wire import fedtsc_pb2_grpc as stubs
from fedtsc_client.wire.channels import open_server
from fedtsc_client.wire.connection import ENDPOINT
from fedtsc_node.daemon.runtime import tune_process
from fedtsc_node.daemon.services import OperatorService, PeerService
from fedtsc_node.daemon.standby import Standby
from fedtsc_node.jobs.job import Job
from fedtsc_node.jobs.state import Node
from fedtsc_node.store.folder import NodeFolder
from fedtsc_node.store.locks import locked

_LOCK = "daemon.lock"
_LOOPBACK = "127.0.0.1"
_GRACE_SECONDS = 3
_POLL_SECONDS = 0.05


def serve(folder: NodeFolder, on_ready: Callable[[str], None]) -> None:
    """Takes over the process until SIGTERM or SIGINT. `on_ready` gets the address that peers call."""
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    tune_process()
    # Not an Event: a handler that interrupted its `wait` would deadlock on its lock.
    signals: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda received, _: signals.append(received))

    def trusted() -> list[bytes]:
        return [folder.operator_certificate(), *(card.certificate for card in folder.peers().values())]

    with ExitStack() as held:
        try:
            held.enter_context(locked(folder.path / _LOCK, wait=False))
        except BlockingIOError:
            raise SetupError(f"a daemon is serving {folder.path} already") from None
        try:
            server, port = open_server(folder.listen, folder.credentials, trusted)
        except RuntimeError:
            raise SetupError(
                f"cannot listen on {folder.listen}: the port is taken, or the host is not ours"
            ) from None
        folder.datasets.seal_all()
        node = Node[Job](folder)
        local, local_port = open_server(
            f"{_LOOPBACK}:0", folder.credentials, lambda: [folder.operator_certificate()]
        )
        stubs.add_OperatorServicer_to_server(OperatorService(node), local)
        stubs.add_PeerServicer_to_server(PeerService(node), server)
        for each in (server, local):
            health_pb2_grpc.add_HealthServicer_to_server(health.HealthServicer(), each)
            each.start()
        standby = Standby(node)
        write_atomically(folder.path / ENDPOINT, f"{_LOOPBACK}:{local_port}".encode())
        try:
            on_ready(f"{folder.listen.rpartition(':')[0]}:{port}")
            # A signal may land on another thread, and is only handled when this one wakes.
            while not signals:
                standby.refresh()
                time.sleep(_POLL_SECONDS)
        finally:
            (folder.path / ENDPOINT).unlink(missing_ok=True)
            node.shut_down(_GRACE_SECONDS)
            for stopped in [each.stop(0.5) for each in (server, local)]:
                stopped.wait()
