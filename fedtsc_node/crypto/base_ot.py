"""Base oblivious transfers: Chou and Orlandi, "The simplest protocol for oblivious transfer" (2015).

1. The sender sends S = y·B.
2. For each choice c, the chooser sends R = c·S + x·B, and its seed is a hash of x·S.
3. The sender's two seeds are hashes of y·R and y·R − y·S.
"""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from nacl import bindings as sodium
from nacl.exceptions import CryptoError

from fedtsc_client.errors import JobError
from fedtsc_node.crypto.generator import SEED_BYTES
from fedtsc_node.transport.link import Link

_POINT_BYTES = 32
_times = sodium.crypto_scalarmult_ed25519_noclamp
_times_base = sodium.crypto_scalarmult_ed25519_base_noclamp


def offer(link: Link, count: int) -> np.ndarray:
    """Random seeds of (OT, choice, byte), of which the peer gets those that it chooses."""
    secret = _scalar()
    link.send(public := _times_base(secret))
    offset, offered = _times(secret, public), []
    with _points_from(link):
        for request in map(bytes, link.receive(_POINT_BYTES * count).reshape(count, _POINT_BYTES)):
            first = _times(secret, request)
            second = sodium.crypto_core_ed25519_sub(first, offset)
            offered.append([seed_of(public, request, first), seed_of(public, request, second)])
    return np.array(offered)


def choose(link: Link, choices: np.ndarray) -> np.ndarray:
    """The peer's seed for each choice."""
    scalars = [_scalar() for _ in choices]
    points = [_times_base(scalar) for scalar in scalars]
    public = link.receive(_POINT_BYTES).tobytes()
    with _points_from(link):
        requests = [
            (point, sodium.crypto_core_ed25519_add(point, public))[choice]
            for point, choice in zip(points, choices, strict=True)
        ]
        link.send(*requests)
        asked = zip(scalars, requests, strict=True)
        return np.array([seed_of(public, request, _times(scalar, public)) for scalar, request in asked])


def seed_of(*parts: bytes) -> np.ndarray:
    return np.frombuffer(hashlib.blake2b(b"".join(parts), digest_size=SEED_BYTES).digest(), np.uint8)


def _scalar() -> bytes:
    return sodium.crypto_core_ed25519_scalar_reduce(os.urandom(64))


@contextmanager
def _points_from(link: Link) -> Iterator[None]:
    try:
        yield
    except CryptoError:
        raise JobError(f"{link.peer} sent a point that is not on the curve") from None
