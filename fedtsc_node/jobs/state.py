"""What a running daemon knows: its jobs, and the peers that stand by for its calls."""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import SimpleQueue
from typing import Protocol

from fedtsc_client.errors import FedTSCError, JobError, RefusedError
from fedtsc_node.jobs.sizing import DAEMON_BYTES
from fedtsc_node.jobs.turns import Turns
from fedtsc_node.policy.limits import MOST_CALLS_FROM_ONE_PEER, MOST_OFFERED_JOBS, MOST_RUNNING_JOBS
from fedtsc_node.store.folder import NodeFolder


class RunningJob(Protocol):
    id: str

    def abort(self, error: FedTSCError) -> None: ...


class Node[J: RunningJob]:
    def __init__(self, folder: NodeFolder) -> None:
        self.folder, self.name = folder, folder.name
        self.jobs: dict[str, J] = {}
        self._seen = {entry["job"] for entry in folder.audit.entries()}
        self._calls: Counter[str] = Counter()
        self._standing_by: defaultdict[str, list[SimpleQueue[bytes | None]]] = defaultdict(list)
        self._changed = threading.Condition()
        self._closing = False
        self.offers = Turns(MOST_OFFERED_JOBS)
        # Held only during secure work, so that a job that waits for approval keeps no other from it.
        self.work = Turns(MOST_RUNNING_JOBS, folder.memory_bytes - DAEMON_BYTES)

    @contextmanager
    def running(self, job: J) -> Iterator[None]:
        with self._changed:
            if job.id in self._seen:
                raise RefusedError(
                    f"{self.name} has seen or cancelled that job already, and never repeats one"
                )
            self._seen.add(job.id)
            if self._closing:
                raise JobError(f"{self.name} is shutting down")
            self.jobs[job.id] = job
        try:
            yield
        finally:
            with self._changed:
                del self.jobs[job.id]
                self._changed.notify_all()

    def cancel(self, job_id: str) -> None:
        """A job that has yet to arrive is refused when it does."""
        with self._changed:
            self._seen.add(job_id)
            job = self.jobs.get(job_id)
        if job:
            job.abort(JobError(f"{self.name} cancelled the job"))

    def shut_down(self, seconds: float) -> None:
        with self._changed:
            self._closing = True
        for job in list(self.jobs.values()):
            job.abort(JobError(f"{self.name} is shutting down"))
        with self._changed:
            self._changed.wait_for(lambda: not self.jobs, seconds)

    @contextmanager
    def call_from(self, peer: str) -> Iterator[None]:
        """Keeps one peer from taking all of the server's threads."""
        with self._changed:
            if self._calls[peer] >= MOST_CALLS_FROM_ONE_PEER:
                raise RefusedError(f"{self.name} has too many open calls from {peer}")
            self._calls[peer] += 1
        try:
            yield
        finally:
            with self._changed:
                self._calls[peer] -= 1

    @contextmanager
    def standing_by(self, peer: str) -> Iterator[SimpleQueue[bytes | None]]:
        summonses: SimpleQueue[bytes | None] = SimpleQueue()
        with self._changed:
            # A peer calls again only if its earlier call is dead, which this end may not have noticed.
            for earlier in self._standing_by[peer]:
                earlier.put(None)
            self._standing_by[peer].append(summonses)
            self._changed.notify_all()
        try:
            yield summonses
        finally:
            with self._changed:
                self._standing_by[peer].remove(summonses)

    def summon(self, peer: str, job_id: bytes, settled: Callable[[], bool], seconds: float) -> None:
        """Ask a peer to dial in, on each of its calls until `settled`: an older one may be dead unnoticed."""
        deadline = time.monotonic() + seconds
        asked: set[SimpleQueue[bytes | None]] = set()
        while not settled() and time.monotonic() < deadline:
            with self._changed:
                for summonses in set(self._standing_by[peer]) - asked:
                    summonses.put(job_id)
                    asked.add(summonses)
                self._changed.wait(0.02)
