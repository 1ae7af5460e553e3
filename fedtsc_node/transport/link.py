"""One party's end of an ordered, job-long conversation with another."""

import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, Self

import numpy as np

from fedtsc_client.errors import FedTSCError, JobError
from fedtsc_client.wire import codec
from fedtsc_client.wire import fedtsc_pb2 as pb

# Several times what a protocol ever has in flight.
MOST_QUEUED_FRAMES = 16384


class Link:
    """Sending never blocks, so both sides may write before they read.

    A carrier moves frames from `next_outgoing` to the other end's `deliver`. One thread at a time
    may send and receive.
    """

    def __init__(self, peer: str) -> None:
        self.peer = peer
        self.bytes_sent = self.bytes_relayed = 0
        self.most_queued = MOST_QUEUED_FRAMES
        self.rounds = 0
        self._sent_since_receiving = False
        # A carrier's calls for a failure, and for relayed bytes. A job replaces both.
        self.on_failure: Callable[[FedTSCError], None] = lambda _: None
        self.on_relay: Callable[[pb.Relay], None] = lambda _: self.deliver(pb.Frame())
        self._closed = self._closed_in_failure = False
        self._carrier = threading.Lock()
        self.error: FedTSCError | None = None
        self._inbox: SimpleQueue[pb.Frame | FedTSCError] = SimpleQueue()
        self._outbox: SimpleQueue[pb.Frame] = SimpleQueue()

    def send(self, *arrays: np.ndarray | bytes) -> None:
        payload = b"".join(a if isinstance(a, bytes) else np.ascontiguousarray(a).data for a in arrays)
        for data, last in codec.pieces(payload):
            frame = pb.Frame()
            frame.chunk.data, frame.chunk.last = data, last
            self.send_frame(frame)
        self.bytes_sent += len(payload)

    def receive(self, size: int) -> np.ndarray:
        """The next message as bytes. Every size follows from public values, so it is known beforehand."""
        try:
            payload = codec.join(iter(lambda: self.receive_frame("chunk"), None), size)
        except ValueError:
            payload = None
        if payload is None or len(payload) != size:
            raise JobError(f"{self.peer} sent a message of the wrong size")
        return np.frombuffer(payload, np.uint8)

    def exchange(self, array: np.ndarray) -> np.ndarray:
        """Swap arrays of one shape and type."""
        self.send(array)
        return self.receive_like(array)

    def receive_like(self, array: np.ndarray) -> np.ndarray:
        """The next message, as an array of this one's shape and type."""
        return self.receive(array.nbytes).view(array.dtype).reshape(array.shape)

    def send_frame(self, frame: pb.Frame) -> None:
        if self.error:
            raise self.error
        self._sent_since_receiving = True
        self._outbox.put(frame)

    def receive_frame(self, body: str, timeout: float | None = None) -> Any:
        """The named body of the next frame."""
        self.rounds += self._sent_since_receiving
        self._sent_since_receiving = False
        try:
            frame = self.error or self._inbox.get(timeout=timeout)
        except Empty:
            raise JobError(f"{self.peer} did not answer within {timeout:g} s") from None
        if isinstance(frame, FedTSCError):
            raise frame
        if frame.WhichOneof("body") != body:
            raise JobError(f"{self.peer} sent a frame out of order")
        return getattr(frame, body)

    @property
    def is_carried(self) -> bool:
        return self._carrier.locked()

    @property
    def is_backed_up(self) -> bool:
        return self._outbox.qsize() > self.most_queued

    def claim(self) -> Self:
        """A link has one carrier, so a second call for it is refused."""
        if not self._carrier.acquire(blocking=False):
            raise JobError(f"{self.peer} is connected to this job already")
        return self

    def relay(self, party: str, data: bytes) -> None:
        """Send bytes that belong to another pair's conversation. Safe from any thread."""
        if self.error is None:
            self.bytes_relayed += len(data)
            self._outbox.put(pb.Frame(relay=pb.Relay(party=party, data=data)))

    def deliver(self, frame: pb.Frame) -> None:
        if frame.HasField("failure"):
            self.fail(codec.decode_error(frame.failure))
        elif frame.HasField("relay"):
            self.on_relay(frame.relay)
        elif frame.HasField("join"):
            # It has done its work, which was to find this link.
            return
        elif self._inbox.qsize() > self.most_queued and self.error is None:
            self.fail(JobError(f"{self.peer} sent far more than the protocol allows"))
        elif self.error is None:
            left = frame.HasField("goodbye")
            self._inbox.put(JobError(f"{self.peer} left the job early") if left else frame)

    def next_outgoing(self, timeout: float | None = None) -> pb.Frame | None:
        """None if there was nothing to send in that time."""
        with suppress(Empty):
            while True:
                frame = self._outbox.get(timeout=timeout)
                # News of a failure must not wait behind shares that are no longer of use.
                if not (self._closed_in_failure and frame.WhichOneof("body") in ("chunk", "relay", "tally")):
                    return frame
        return None

    def outgoing(self) -> Iterator[pb.Frame]:
        for frame in iter(self.next_outgoing, None):
            yield frame
            if self.is_last(frame):
                return

    @staticmethod
    def is_last(frame: pb.Frame) -> bool:
        return frame.WhichOneof("body") in ("goodbye", "failure")

    def fail(self, error: FedTSCError) -> None:
        """For carriers. The error is kept first, for a job that is only now taking the link over."""
        self.interrupt(error)
        self.on_failure(error)

    def interrupt(self, error: FedTSCError) -> None:
        """Fail this end's calls at once, from any thread."""
        self.error = self.error or error
        self._inbox.put(error)

    def close(self, error: FedTSCError | None = None) -> None:
        """Send nothing more, after telling the peer whether the job failed."""
        if not self._closed:
            self._closed, self._closed_in_failure = True, error is not None
        self._outbox.put(pb.Frame(failure=codec.encode_error(error)) if error else pb.Frame(goodbye=True))
