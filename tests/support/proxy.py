"""A TCP proxy on loopback that can go silent, crawl, or hang up on idle connections."""

import select
import socket
import threading
import time
from contextlib import suppress


class Proxy:
    def __init__(self, target, idle_seconds=None):
        self._target, self._idle_seconds = target.rsplit(":", 1), idle_seconds
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self.cut, self.pause_seconds = False, 0
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        while True:
            threading.Thread(target=self._carry, args=(self._listener.accept()[0],), daemon=True).start()

    def _carry(self, near):
        with suppress(OSError), near, socket.create_connection(self._target) as far:
            for end in (near, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while ready := select.select([near, far], [], [], self._idle_seconds)[0]:
                for source in ready:
                    if not (data := source.recv(1 << 16)):
                        return
                    time.sleep(self.pause_seconds)
                    if not self.cut:
                        (far if source is near else near).sendall(data)
