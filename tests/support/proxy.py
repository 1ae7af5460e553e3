"""A TCP proxy on loopback that can go silent, reset, crawl, or hang up on idle connections."""

import select
import socket
import struct
import threading
import time
from contextlib import suppress
from queue import SimpleQueue

_RESET_ON_CLOSE = struct.pack("ii", 1, 0)


class Proxy:
    def __init__(self, target, idle_seconds=None, bits_per_second=None):
        self._target, self._idle_seconds = target.rsplit(":", 1), idle_seconds or float("inf")
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self.cut, self.bits_per_second, self.connections = False, bits_per_second, 0
        self._down_until = self._forgotten_before = 0
        threading.Thread(target=self._accept, daemon=True).start()

    def reset(self, seconds):
        """Reset every connection, and every new one for this long."""
        self._down_until = max(self._down_until, time.monotonic() + seconds)

    @property
    def is_down(self):
        return time.monotonic() < self._down_until

    def forget(self):
        """Drop all that the present connections send, as a firewall that has lost its state does."""
        self._forgotten_before = time.monotonic()

    def _accept(self):
        while True:
            threading.Thread(target=self._carry, args=(self._listener.accept()[0],), daemon=True).start()

    def _carry(self, near):
        opened = active = time.monotonic()
        self.connections += 1
        with suppress(OSError), near, socket.create_connection(self._target) as far:
            for end in (near, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            send = {near: self._sender(far), far: self._sender(near)}
            while time.monotonic() < active + self._idle_seconds:
                if opened < self._down_until:
                    for end in (near, far):
                        end.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _RESET_ON_CLOSE)
                    return
                for source in select.select([near, far], [], [], 0.1)[0]:
                    if not (data := source.recv(1 << 16)):
                        return
                    active = time.monotonic()
                    if not self.cut and opened > self._forgotten_before:
                        send[source](data)

    def _sender(self, end):
        """A slow link has a buffer without limit, so that whatever is sent last waits longest."""
        if not self.bits_per_second:
            return end.sendall
        waiting = SimpleQueue()

        def crawl():
            with suppress(OSError):
                for data in iter(waiting.get, None):
                    time.sleep(8 * len(data) / self.bits_per_second)
                    end.sendall(data)

        threading.Thread(target=crawl, daemon=True).start()
        return waiting.put
