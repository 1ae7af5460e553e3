"""Measures what one party spends on each phase of a job."""

import threading
import time
from collections.abc import Iterable

from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.transport.link import Link


class Meter:
    def __init__(self, links: Iterable[Link], phase: str) -> None:
        self._links = list(links)
        self._lock = threading.Lock()
        self._phases: dict[str, pb.Tally.Phase] = {}
        self.phase, self._start = phase, self._reading()

    def enter(self, phase: str) -> None:
        with self._lock:
            if phase != self.phase:
                self._close_phase()
                self.phase = phase

    def tally(self) -> pb.Tally:
        self._close_phase()
        return pb.Tally(phases=self._phases.values())

    def _reading(self) -> tuple[float, float, int, list[int]]:
        sent = sum(link.bytes_sent for link in self._links)
        return time.monotonic(), time.process_time(), sent, [link.rounds for link in self._links]

    def _close_phase(self) -> None:
        start, now = self._start, self._reading()
        phase = self._phases.setdefault(self.phase, pb.Tally.Phase(name=self.phase))
        phase.seconds += now[0] - start[0]
        phase.cpu_seconds += now[1] - start[1]
        phase.bytes_sent += now[2] - start[2]
        phase.rounds += max(
            (after - before for before, after in zip(start[3], now[3], strict=True)), default=0
        )
        self._start = now
