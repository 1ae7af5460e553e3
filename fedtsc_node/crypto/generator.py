"""AES from OpenSSL, as a stream of secret randomness and as a fixed-key permutation."""

import math
import os

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from numpy.typing import DTypeLike

SEED_BYTES = 16
# OpenSSL asks for this much room past the end of its output.
_SLACK = 16
_ZEROS = np.zeros(1 << 16, np.uint8)


class Generator:
    """AES-128 in counter mode. Without a seed, the key and the nonce come from the operating system.

    A secret stream needs a nonce of its own, or one guess at a key could be tried against every stream.
    """

    def __init__(self, seed: bytes | None = None, nonce: bytes = bytes(SEED_BYTES)) -> None:
        if seed is None:
            seed, nonce = os.urandom(SEED_BYTES), os.urandom(SEED_BYTES)
        self._stream = Cipher(algorithms.AES128(seed), modes.CTR(nonce)).encryptor()

    def draw(self, shape: int | tuple[int, ...], dtype: DTypeLike = np.uint64) -> np.ndarray:
        """Uniform values over the whole range of an integer type."""
        size = (math.prod(shape) if isinstance(shape, tuple) else shape) * np.dtype(dtype).itemsize
        out = np.empty(size + _SLACK, np.uint8)
        for start in range(0, size, len(_ZEROS)):
            self._stream.update_into(_ZEROS[: size - start].data, out[start:].data)
        return out[:size].view(dtype).reshape(shape)

    def bits(self, shape: int | tuple[int, ...]) -> np.ndarray:
        return self.draw(shape, np.uint8) & 1

    def seed(self) -> bytes:
        return self.draw(SEED_BYTES, np.uint8).tobytes()


class Permutation:
    """π, the inverse of AES-128 under a key that both parties know, on blocks of two 64-bit words.

    Block 0 of `inputs` stays zero. A call sets outputs[i] = π(inputs[i]) ⊕ inputs[i − 1] for 1 ≤ i ≤ count.
    """

    def __init__(self, key: bytes, most_blocks: int) -> None:
        self.inputs, self.outputs = np.zeros((2, most_blocks + 2, 2), np.uint64)
        self._input_bytes, self._output_bytes = self.inputs.data.cast("B"), self.outputs.data.cast("B")
        self.change_key(key)

    def change_key(self, key: bytes) -> None:
        # OpenSSL decrypts CBC with vector AES instructions, four times as fast as it runs ECB.
        self._cipher = Cipher(algorithms.AES128(key), modes.CBC(bytes(16))).decryptor()

    def __call__(self, count: int) -> None:
        self._cipher.update_into(self._input_bytes[: 16 * (count + 1)], self._output_bytes)
