"""Linear-only ring-LWE encryption with circuit privacy.

A ciphertext is (a, b = a·s + e + m) modulo a power of two, with the message in the highest bits.
Messages and switched ciphertexts are 64-bit fractions of the modulus. The key is ternary and errors
are centred binomial with σ = 3.24. At degree 8192 the modulus is at most 2^192, under the 218 bits that the
Homomorphic Encryption Standard (2018) allows for 128-bit security.
"""

import math

import numpy as np

from fedtsc_client.errors import JobError
from fedtsc_node.crypto import ring
from fedtsc_node.crypto.generator import SEED_BYTES, Generator
from fedtsc_node.crypto.ring import DEGREE, LIMB_BITS

MOST_LIMBS = 6
ERROR_BOUND = 21
PUBLIC_KEY_BYTES = SEED_BYTES + 4 * MOST_LIMBS * DEGREE

# A party has at most 15 links and one collective key, so 2^-44 on each keeps a job's distance to 2^-40.
STATISTICAL_BITS = 44
COEFFICIENTS_PER_LINK = 1 << 33

# In units of the message's last bit, flooding errs by 1/8, rounding b by 1/8 and rounding a by
# σ = 0.021, so decryption is wrong only past twelve deviations.
_FLOOD_GAP = 2
A_EXTRA_BITS = 10
B_EXTRA_BITS = 2
MOST_MESSAGE_BITS = 64 - A_EXTRA_BITS

_THIRD = 2**32 // 3


def noise_bound(multiplier_sum: int) -> int:
    """The worst noise before flooding, given the sum of the multipliers' magnitudes."""
    return ERROR_BOUND * (multiplier_sum + 2 * DEGREE)


def limbs_needed(message_bits: int, multiplier_sum: int, keyholders: int = 1) -> int:
    """Under a collective key, each holder's term of the noise has a sum of errors or of keys in it."""
    flooding = keyholders**2 * noise_bound(multiplier_sum) * COEFFICIENTS_PER_LINK << STATISTICAL_BITS
    return math.ceil((message_bits + _FLOOD_GAP + flooding.bit_length()) / LIMB_BITS)


def uniform_half(seed: bytes, count: int, limbs: int) -> np.ndarray:
    return Generator(seed).draw((count, limbs, DEGREE), np.int32)


def _ternary(secret: Generator) -> np.ndarray:
    draws = secret.draw(DEGREE, np.int32)
    return (draws > _THIRD // 2).astype(np.int32) - (draws < -_THIRD // 2)


def _error(secret: Generator) -> np.ndarray:
    coins = secret.draw(DEGREE) >> np.uint64(64 - 2 * ERROR_BOUND)
    return np.bitwise_count(coins).view(np.int8) - ERROR_BOUND


class SecretKey:
    def __init__(self, secret: Generator) -> None:
        self._secret = secret
        self._spectrum = ring.spectrum_of(_ternary(secret))

    def encrypt(
        self, messages: np.ndarray, limbs: int, seed: bytes | None = None
    ) -> tuple[bytes, np.ndarray]:
        """The seed of the uniform halves, which must be fresh if it is given, and the other halves."""
        seed = seed or self._secret.seed()
        halves = uniform_half(seed, len(messages), limbs)
        for half, message in zip(halves, messages, strict=True):
            total = np.zeros((limbs, DEGREE), np.int64)
            total[-2:] = message.view(np.uint32).reshape(DEGREE, 2).T
            total[0] += _error(self._secret)
            ring.add_product(total, ring.spectrum_of(half), self._spectrum)
            half[:] = ring.carried(total)
        return seed, halves

    def public_key(self) -> bytes:
        seed, half = self.encrypt(np.zeros((1, DEGREE), np.uint64), MOST_LIMBS)
        return seed + half.tobytes()

    def subtract_pad(self, total: np.ndarray, a: np.ndarray) -> None:
        """Take a·s from a polynomial, at the whole modulus."""
        ring.add_product(total, ring.spectrum_of(a), -self._spectrum)

    def pad(self, a: np.ndarray, bits: int) -> np.ndarray:
        """a·s for one switched half, given as its highest `bits` bits."""
        # The offset makes up for the low limb being read as signed.
        limbs = np.array([a] if bits <= LIMB_BITS else [a, (a + (1 << 31)) >> LIMB_BITS]).astype(np.int32)
        total = np.zeros(limbs.shape, np.int64)
        ring.add_product(total, ring.spectrum_of(limbs), self._spectrum)
        product = total[0] if len(total) == 1 else ring.top_word(total)
        return product.view(np.uint64) << np.uint64(64 - bits)


class PublicKey:
    def __init__(self, encoded: np.ndarray, secret: Generator) -> None:
        self._secret = secret
        a = uniform_half(encoded[:SEED_BYTES].tobytes(), 1, MOST_LIMBS)[0]
        b = encoded[SEED_BYTES:].view(np.int32).reshape(MOST_LIMBS, DEGREE)
        self._coefficients_returned = 0
        # Dropping high limbs gives the same key under a smaller modulus.
        self._spectra = ring.spectrum_of(np.stack([a, b]))

    def count_returned(self, coefficients: int) -> None:
        """Comes before flooding so many more. The flooding is sized for a limited number under one key."""
        self._coefficients_returned += coefficients
        if self._coefficients_returned > COEFFICIENTS_PER_LINK:
            raise JobError("the job is too large for the noise flooding to give 40-bit statistical security")

    def sanitise(self, total: np.ndarray, message_bits: int) -> tuple[np.ndarray, np.ndarray]:
        """Hide how a ciphertext of (half, limb, coefficient) was made. Returns both halves' top words.

        Without the fresh encryption of zero, the key's owner could solve the first half for the
        multipliers. Without the flooding, it could solve the noise for them.
        """
        self.add_encrypted_zero(total)
        return ring.top_word(total[0]), self.flooded(total[1], message_bits)

    def flooded(self, half: np.ndarray, message_bits: int) -> np.ndarray:
        """The top word of a second half, with its noise drowned."""
        self._flood(half, LIMB_BITS * len(half) - message_bits - _FLOOD_GAP)
        return ring.top_word(half)

    def add_encrypted_zero(self, total: np.ndarray) -> None:
        blind = ring.spectrum_of(_ternary(self._secret))
        for half, key in zip(total, self._spectra, strict=True):
            ring.add_product(half, key, blind)
        total[0, 0] += _error(self._secret)

    def _flood(self, half: np.ndarray, bits: int) -> None:
        """Add noise that is uniform over 2^bits values around zero."""
        top, top_bits = divmod(bits - 1, LIMB_BITS)
        half[:top] += self._secret.draw((top, DEGREE), np.uint32)
        half[top] += self._secret.draw(DEGREE, np.int32) >> (LIMB_BITS - 1 - top_bits)
