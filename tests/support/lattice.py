"""Exact big-integer views of ciphertexts, as the key's owner could compute them."""

import numpy as np

from fedtsc_node.crypto import ring, rlwe, tiles
from fedtsc_node.crypto.generator import Generator


def as_integers(limbs):
    return sum(limb.astype(object) << (32 * place) for place, limb in enumerate(limbs))


def noise_of(key, a, b):
    """b − a·s, centred, for an encryption of zero."""
    total = b.astype(np.int64)
    ring.add_product(total, ring.spectrum_of(a), -key._spectrum)
    half = 2 ** (32 * len(b) - 1)
    return ((as_integers(total) + half) % (2 * half) - half).astype(float)


def evaluated_noise(left, layout):
    """The noise in a sanitised product with encrypted zeros, and the noise of each input."""
    key = rlwe.SecretKey(Generator())
    public = rlwe.PublicKey(np.frombuffer(key.public_key(), np.uint8), Generator())
    seed, b = key.encrypt(np.zeros((layout.inputs, ring.DEGREE), np.uint64), layout.limbs)
    halves = np.stack([rlwe.uniform_half(seed, layout.inputs, layout.limbs), b])
    total = tiles.evaluate(left, halves, layout)[0]
    public.sanitise(total, layout.shape.bits)
    return noise_of(key, *map(ring.carried, total)), np.array(
        [noise_of(key, *pair) for pair in halves.swapaxes(0, 1)]
    )
