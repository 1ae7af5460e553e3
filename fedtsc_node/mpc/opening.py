"""The only places where shares are put together, and where the ledger is written."""

import numpy as np

from fedtsc_client.methods.disclosures import Audience, Disclosure
from fedtsc_node.crypto.packing import pack, packed_size, unpack
from fedtsc_node.mpc.ledger import Ledger
from fedtsc_node.mpc.shared import Shared, SharedBits, to_signed


def reveal(x: Shared | SharedBits, disclosure: Disclosure, partner: int = 1) -> np.ndarray:
    """Open `x` to the disclosure's audience, if the ledger admits it. Others get an empty array.

    If that audience is one partner, `partner` is its number in x's group.
    """
    if disclosure.who == Audience.PAIR and x.group.size > 2:
        raise ValueError("what only a pair may learn must be shared within that pair")
    x.group.ledger.admit(disclosure, x.size)
    receiver = {Audience.P0: 0, Audience.PARTNER: partner}.get(disclosure.who)
    if isinstance(x, SharedBits):
        # XOR shares are additive shares modulo 2.
        return (_open(Shared.sum_of(x.group, x.share, 1), receiver) & 1).astype(bool)
    return to_signed(_open(x, receiver), x.bits)


def reveal_public(ledger: Ledger, disclosure: Disclosure, values: int) -> None:
    """Comes before disclosing what was never shared: a job's description, or what follows from it."""
    ledger.admit(disclosure, values)


def open_masked(x: Shared, mask: Shared) -> np.ndarray:
    """x + mask, for a fresh mask that is uniform in the ring and known to no proper subset of parties."""
    if mask.shape != x.shape or mask.bits < x.bits:
        raise ValueError("each value needs a mask of its own, as wide as its ring")
    return _open((x + mask).narrow(x.bits), None)


def _open(x: Shared, receiver: int | None) -> np.ndarray:
    group = x.group
    total = _reshared(x)
    if group.peers:
        message = pack(total, x.bits)
        for index, peer in group.peers.items():
            if receiver in (None, index):
                peer.link.send(message)
    if receiver not in (None, group.me):
        return np.empty(0, np.uint64)
    for peer in group.peers.values():
        total = total + unpack(peer.link.receive(packed_size(x.shape, x.bits)), x.shape, x.bits)
    return total


def _reshared(x: Shared) -> np.ndarray:
    """Add a fresh sharing of zero, since a share may be one party's own count or subtotal."""
    share = x.share
    for index, peer in x.group.peers.items():
        pad = peer.zero_shares.draw(x.shape)
        share = share + pad if x.group.me < index else share - pad
    return share
