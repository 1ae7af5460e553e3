"""A node that accepts no inbound connection keeps a call open to each peer, to hear of its jobs."""

import threading
import time
from contextlib import suppress

import grpc

from fedtsc_client.errors import FedTSCError
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_client.wire.channels import open_channel
from fedtsc_client.wire.fedtsc_pb2_grpc import PeerStub
from fedtsc_node.jobs import partner, routes
from fedtsc_node.jobs.job import Job, in_background
from fedtsc_node.jobs.state import Node
from fedtsc_node.store.identity import Card
from fedtsc_node.transport.link import Link

_RETRY_SECONDS = 2


class Standby:
    def __init__(self, node: Node[Job]) -> None:
        self._node, self._next_refresh = node, 0.0
        # By our own card and the peer's, so that renewing either one starts a new call.
        self._channels: dict[tuple[Card, Card], grpc.Channel] = {}

    def refresh(self) -> None:
        """Make the calls that are missing, and end those that the folder no longer asks for."""
        if time.monotonic() < self._next_refresh:
            return
        self._next_refresh = time.monotonic() + _RETRY_SECONDS
        # A folder that is being changed is read again next time.
        with suppress(FedTSCError, OSError):
            folder = self._node.folder
            own = folder.card()
            wanted = (
                set() if own.address else {(own, card) for card in folder.peers().values() if card.address}
            )
            for cards, channel in list(self._channels.items()):
                if cards not in wanted:
                    channel.close()
            for cards in wanted - set(self._channels):
                self._channels[cards] = open_channel(
                    cards[1].address, folder.credentials(), cards[1].certificate
                )
                threading.Thread(target=self._listen, args=(cards,), daemon=True).start()

    def _listen(self, cards: tuple[Card, Card]) -> None:
        # ValueError is gRPC's word for a channel that `refresh` has just closed.
        with suppress(grpc.RpcError, ValueError), self._channels[cards] as channel:
            for summons in PeerStub(channel).StandBy(pb.Nothing()):
                in_background(self._call_back, cards[1], summons.id)
        del self._channels[cards]

    def _call_back(self, card: Card, job_id: bytes) -> None:
        link = Link(card.name)
        # The initiator reports a call that never comes.
        with suppress(FedTSCError):
            routes.dial(self._node.folder, card, link, job_id, worth_waiting=lambda: True)
            partner.serve(self._node, link)
