"""The parties to a computation, as one of them sees it."""

import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from fedtsc_client.errors import FedTSCError, JobError
from fedtsc_node.crypto.collective import CollectiveProduct
from fedtsc_node.crypto.dot_product import DotProduct
from fedtsc_node.crypto.ferret import RandomOTs, SilentOT
from fedtsc_node.crypto.generator import SEED_BYTES, Generator
from fedtsc_node.mpc.ledger import Ledger
from fedtsc_node.transport.link import Link


class Peer:
    """One link, and the keys that its two ends set up for one job."""

    def __init__(self, link: Link, first: bool) -> None:
        self.link = link
        secret = Generator()
        contribution = np.frombuffer(os.urandom(2 * SEED_BYTES), np.uint8)
        coins = (contribution ^ link.exchange(contribution)).tobytes()
        common = Generator(coins[:SEED_BYTES], coins[SEED_BYTES:])
        self.zero_shares = Generator(common.seed(), common.seed())
        self.dot = DotProduct(link, secret)
        self.ot = SilentOT(link, first, secret, common)


@dataclass
class Group:
    """Parties are numbered from 0, which is P0. A group of one sends nothing."""

    me: int
    peers: Mapping[int, Peer]
    ledger: Ledger
    secret: Generator = field(default_factory=Generator)

    @classmethod
    def establish(cls, me: int, links: Mapping[int, Link], ledger: Ledger) -> Self:
        peers = _on_each_link(links, lambda index: Peer(links[index], first=me < index))
        return cls(me, peers, ledger)

    @property
    def size(self) -> int:
        return len(self.peers) + 1

    @property
    def leads(self) -> bool:
        """Whether this is party 0, which adds public values to its share."""
        return self.me == 0

    @cached_property
    def collective(self) -> CollectiveProduct:
        """Its first use sets up a key, so every party must come to that at the same place."""
        return CollectiveProduct(
            self.me, {index: peer.link for index, peer in self.peers.items()}, self.secret
        )

    def pair(self, other: int) -> Group:
        """This party and one other, for values that depend on nobody else's data."""
        me = int(self.me > other)
        return Group(me, {1 - me: self.peers[other]}, self.ledger)

    def among(self, members: Sequence[int]) -> Group:
        """Some of the parties, this one among them, numbered anew in the same order."""
        peers = {place: self.peers[old] for place, old in enumerate(members) if old != self.me}
        return Group(members.index(self.me), peers, self.ledger)

    def alone(self) -> Group:
        """This party by itself, for values that depend on its own data only."""
        return Group(0, {}, self.ledger)

    def each_peer[T](self, work: Callable[[int], T]) -> dict[int, T]:
        """Run `work` for every peer at once. Each call may use only that peer's link."""
        return _on_each_link({index: peer.link for index, peer in self.peers.items()}, work)

    def with_p0[T](self, work: Callable[[Group, int], T]) -> dict[int, T]:
        """Run `work(pair, partner)` in each pair of P0 and a partner that this party belongs to."""
        if self.leads:
            return self.each_peer(lambda partner: work(self.pair(partner), partner))
        return {self.me: work(self.pair(0), self.me)}

    def random_ots(self, shape: tuple[int, ...], bits: int) -> dict[int, RandomOTs]:
        # Taking may wait for the peer. Every party goes in ascending order, so no cycle can form.
        return {index: peer.ot.take(shape, bits) for index, peer in self.peers.items()}


def _on_each_link[T](links: Mapping[int, Link], work: Callable[[int], T]) -> dict[int, T]:
    if len(links) < 2:
        return {index: work(index) for index in links}
    errors: list[BaseException] = []

    def guarded(index: int) -> T:
        try:
            return work(index)
        except BaseException as error:
            errors.append(error)
            # The other threads may be waiting on parties that now wait on this one.
            for link in links.values():
                link.interrupt(error if isinstance(error, FedTSCError) else JobError("another link failed"))
            raise

    with ThreadPoolExecutor(len(links)) as pool:
        futures = {index: pool.submit(guarded, index) for index in sorted(links)}
    if errors:
        raise errors[0]
    return {index: future.result() for index, future in futures.items()}
