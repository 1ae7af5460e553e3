"""The queue in which jobs wait for room on a node."""

import math
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_POLL_SECONDS = 0.1


class Turns:
    """First come, first served, within a number of jobs and a total of memory."""

    def __init__(self, most_jobs: int, most_bytes: float = math.inf) -> None:
        self._most_jobs, self._most_bytes = most_jobs, most_bytes
        self._waiting: deque[object] = deque()
        self._running: list[float] = []
        self._changed = threading.Condition()

    @contextmanager
    def turn(self, while_waiting: Callable[[], None], needed_bytes: float = 0) -> Iterator[None]:
        """`while_waiting` is called now and then, and gives up the place by raising."""
        ticket = object()
        with self._changed:
            self._waiting.append(ticket)
            try:
                while self._waiting[0] is not ticket or not self._has_room(needed_bytes):
                    while_waiting()
                    self._changed.wait(_POLL_SECONDS)
                self._running.append(needed_bytes)
            finally:
                self._waiting.remove(ticket)
                self._changed.notify_all()
        try:
            yield
        finally:
            with self._changed:
                self._running.remove(needed_bytes)
                self._changed.notify_all()

    def _has_room(self, needed_bytes: float) -> bool:
        fits = not self._running or sum(self._running) + needed_bytes <= self._most_bytes
        return fits and len(self._running) < self._most_jobs
