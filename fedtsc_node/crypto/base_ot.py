"""Base oblivious transfers: Chou and Orlandi, "The simplest protocol for oblivious transfer" (2015)."""

import hashlib
import os

import numpy as np
from nacl import bindings as sodium
from nacl.exceptions import CryptoError

from fedtsc_client.errors import JobError
from fedtsc_node.crypto.generator import SEED_BYTES
from fedtsc_node.transport.link import Link

_POINT_BYTES = 32


def exchange_base_ots(link: Link, choices: np.ndarray) -> tuple[list[tuple[bytes, bytes]], list[bytes]]:
    """Random OTs in both directions: the pairs of seeds that we offer, and the seeds that we chose."""
    try:
        return _exchange(link, choices)
    except CryptoError:
        raise JobError(f"{link.peer} sent a point that is not on the curve") from None


def _exchange(link: Link, choices: np.ndarray) -> tuple[list[tuple[bytes, bytes]], list[bytes]]:
    times, times_base = (
        sodium.crypto_scalarmult_ed25519_noclamp,
        sodium.crypto_scalarmult_ed25519_base_noclamp,
    )
    secret = _scalar()
    public = times_base(secret)
    link.send(public)
    their_public = link.receive(_POINT_BYTES).tobytes()

    scalars = [_scalar() for _ in choices]
    requests = []
    for scalar, choice in zip(scalars, choices, strict=True):
        point = times_base(scalar)
        requests.append((point, sodium.crypto_core_ed25519_add(point, their_public))[choice])
    link.send(*requests)
    chosen = [
        _seed(their_public, request, times(scalar, their_public))
        for scalar, request in zip(scalars, requests, strict=True)
    ]

    offset = times(secret, public)
    offered = []
    for row in link.receive(_POINT_BYTES * len(choices)).reshape(-1, _POINT_BYTES):
        request = row.tobytes()
        first = times(secret, request)
        second = sodium.crypto_core_ed25519_sub(first, offset)
        offered.append((_seed(public, request, first), _seed(public, request, second)))
    return offered, chosen


def _scalar() -> bytes:
    return sodium.crypto_core_ed25519_scalar_reduce(os.urandom(64))


def _seed(*points: bytes) -> bytes:
    return hashlib.blake2b(b"".join(points), digest_size=SEED_BYTES).digest()
