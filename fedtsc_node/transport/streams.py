"""The gRPC calls that carry links: one end dials, and dials again if the call breaks."""

import secrets
import threading
from collections.abc import Callable, Iterator
from itertools import chain

import grpc

from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_client.wire.fedtsc_pb2_grpc import PeerStub
from fedtsc_node.transport.carrier import Carrier, Stream
from fedtsc_node.transport.link import Link
from fedtsc_node.transport.reaching import Route

# The key of a call's metadata that names its link.
_LINK_NAME = "fedtsc-link"


def carry(link: Link, route: Route, channel: grpc.Channel, patience: float) -> None:
    """Call the peer on a channel that has reached it. The channel is closed afterwards."""
    carrier, metadata = Carrier(link, patience, f" at {route.address}"), ((_LINK_NAME, secrets.token_hex()),)

    def call(channel: grpc.Channel) -> None:
        stream = carrier.attach(channel.close)
        _in_thread(
            drain, channel, stream, PeerStub(channel).Connect(carrier.outgoing(stream), metadata=metadata)
        )

    def drain(channel: grpc.Channel, stream: Stream, frames: Iterator[pb.Frame]) -> None:
        with channel:
            carrier.drain(stream, frames)

    call(channel)
    _in_thread(carrier.watch, lambda: call(route.channel()))


class Switchboard:
    """The links that peers have dialled, so that a later call finds its own."""

    def __init__(self, patience: float) -> None:
        self._patience, self._lock = patience, threading.Lock()
        self._carriers: dict[tuple[str, str | bytes], Carrier] = {}

    def answer(
        self,
        peer: str,
        frames: Iterator[pb.Frame],
        context: grpc.ServicerContext,
        link_for: Callable[[pb.Frame], Link],
    ) -> Iterator[pb.Frame]:
        """The response stream for a call. `link_for` gets the first frame of a link that is not known."""
        if (first := next(frames, None)) is None:
            return
        key = (peer, dict(context.invocation_metadata()).get(_LINK_NAME) or secrets.token_hex())
        with self._lock:
            if not (carrier := self._carriers.get(key)):
                carrier = self._carriers[key] = Carrier(link_for(first), self._patience)
                _in_thread(self._watch, key, carrier)
            stream = carrier.attach(context.cancel)
        _in_thread(carrier.drain, stream, chain([first], frames))
        yield from carrier.outgoing(stream)

    def _watch(self, key: tuple[str, str | bytes], carrier: Carrier) -> None:
        carrier.watch()
        with self._lock:
            del self._carriers[key]


def _in_thread(work: Callable[..., None], *arguments: object) -> None:
    threading.Thread(target=work, args=arguments, daemon=True).start()
