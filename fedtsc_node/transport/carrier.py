"""Carries a link over one stream after another, so that a broken connection loses nothing.

Frames are numbered, and kept until the peer acknowledges them. A new stream repeats those that are kept,
byte for byte, and the receiver drops what it has had. The protocols above see each frame once and in order,
so no mask or OT is drawn again or used twice.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress

import grpc

from fedtsc_client.errors import JobError
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.transport.link import Link

# An idle end sends an empty frame this often. Unlike a ping, it needs no reply, which data could hold up.
_HEARTBEAT_SECONDS = 1.0
_TICK_SECONDS = 0.25
_REDIAL_SECONDS = 1.0
# A connection that is silent this long, or for half of the patience, is taken for dead and replaced.
_STALL_SECONDS = 10.0


class Stream:
    """One call. `hang_up` ends it from any thread."""

    def __init__(self, hang_up: Callable[[], object]) -> None:
        self.hang_up, self.has_ended, self.started = hang_up, False, time.monotonic()


class Carrier:
    def __init__(self, link: Link, patience: float, where: str = "") -> None:
        """The link fails once its peer has been silent for `patience` seconds."""
        self._link, self._patience, self._peer = link.claim(), patience, link.peer + where
        self._stream = Stream(lambda: None)
        self._kept: deque[pb.Frame] = deque()
        self._sent = self._acknowledged = self._received = 0
        self._sent_last = self._received_last = False
        self._silence, self._stall_seconds = 0.0, min(_STALL_SECONDS, patience / 2)
        self._sending, self._receiving = threading.Lock(), threading.Lock()

    def attach(self, hang_up: Callable[[], object]) -> Stream:
        """Move to a new stream, and end the one before."""
        former, self._stream = self._stream, (stream := Stream(hang_up))
        former.hang_up()
        return stream

    def outgoing(self, stream: Stream) -> Iterator[pb.Frame]:
        number = 0
        if self._acknowledged:
            # The first frame that is repeated may be long, and the peer's patience is running out.
            yield pb.Frame(received=self._received)
        while (frame := self._frame_after(number, stream)) is not None:
            number = max(number, frame.number)
            yield frame

    def drain(self, stream: Stream, frames: Iterator[pb.Frame]) -> None:
        """Always reading is what lets both sides write first."""
        try:
            with suppress(grpc.RpcError):
                for frame in frames:
                    self._take(frame)
        finally:
            stream.has_ended = True

    def watch(self, redial: Callable[[], None] | None = None) -> None:
        """Returns when the link needs no more carrying. Only the end that dialled passes `redial`."""
        while not (self._is_settled and self._stream.has_ended):
            before = time.monotonic()
            time.sleep(_TICK_SECONDS)
            # Time in which this process did not run is no silence of the peer's.
            self._silence += min(time.monotonic() - before, _HEARTBEAT_SECONDS)
            if self._silence > self._patience:
                self.attach(lambda: None)
                if not self._is_settled:
                    self._link.fail(
                        JobError(f"lost the link to {self._peer}: it stopped, froze or was cut off")
                    )
                return
            if redial and self._needs_new_stream:
                # The connection may only be slow, and must then get the time for a whole frame.
                self._stall_seconds *= 1 if self._stream.has_ended else 2
                redial()

    @property
    def _is_settled(self) -> bool:
        """Whether either end is known to have had the other's last frame."""
        return self._received_last or (self._sent_last and self._acknowledged == self._sent)

    @property
    def _needs_new_stream(self) -> bool:
        age = time.monotonic() - self._stream.started
        is_stalled = min(age, self._silence) > self._stall_seconds
        return not self._is_settled and (is_stalled or (self._stream.has_ended and age > _REDIAL_SECONDS))

    def _frame_after(self, number: int, stream: Stream) -> pb.Frame | None:
        """The next frame for a stream that has had those up to `number`, or None if it has no more."""
        # A former stream may still be waiting on the link. What it gets is kept for this one.
        with self._sending:
            if stream is not self._stream:
                return None
            while self._kept and self._kept[0].number <= self._acknowledged:
                self._kept.popleft()
            if self._kept and number < self._sent:
                return self._kept[max(0, number + 1 - self._kept[0].number)]
            if self._sent_last:
                if self._is_settled:
                    return None
                time.sleep(_TICK_SECONDS)
            elif (frame := self._link.next_outgoing(_HEARTBEAT_SECONDS)) is not None:
                frame.number, frame.received = self._sent + 1, self._received
                self._kept.append(frame)
                self._sent += 1
                self._sent_last = Link.is_last(frame)
                return frame
            return pb.Frame(received=self._received)

    def _take(self, frame: pb.Frame) -> None:
        with self._receiving:
            self._silence = 0
            self._acknowledged = min(self._sent, max(self._acknowledged, frame.received))
            is_next = frame.number == self._received + 1
            self._received += is_next
            # A frame with no number is a heartbeat, or comes from outside the link, as a refused call's does.
            if is_next or (not frame.number and frame.WhichOneof("body")):
                self._received_last = self._received_last or Link.is_last(frame)
                self._deliver(frame)

    def _deliver(self, frame: pb.Frame) -> None:
        try:
            self._link.deliver(frame)
        except Exception as error:
            # The frame counts as received, so nothing else would end the wait for it.
            self._link.fail(
                JobError(f"a frame from {self._peer} could not be handled ({type(error).__name__})")
            )
