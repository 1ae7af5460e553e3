"""Fixed-width packing of ring elements, so that a message holds only the bits that count."""

import math

import numpy as np

from fedtsc_node.crypto import _packing

# One width for the whole array, or one for each index of its first axis.
Widths = int | np.ndarray


def _rows(shape: tuple[int, ...], widths: Widths) -> tuple[np.ndarray, int]:
    row_widths = np.atleast_1d(widths).astype(np.int64)
    return row_widths, math.prod(shape) // len(row_widths)


def packed_size(shape: tuple[int, ...], widths: Widths) -> int:
    row_widths, columns = _rows(shape, widths)
    return (int(row_widths.sum()) * columns + 7) // 8


def pack(values: np.ndarray, widths: Widths) -> np.ndarray:
    """The low bits of each unsigned 64-bit value, end to end."""
    row_widths, columns = _rows(values.shape, widths)
    size = packed_size(values.shape, widths)
    words = np.empty(size // 8 + 1, np.uint64)
    _packing.pack(np.ascontiguousarray(values).reshape(len(row_widths), columns), row_widths, words)
    return words.view(np.uint8)[:size]


def unpack(packed: np.ndarray, shape: tuple[int, ...], widths: Widths) -> np.ndarray:
    row_widths, columns = _rows(shape, widths)
    words = np.zeros(packed_size(shape, widths) // 8 + 2, np.uint64)
    words.view(np.uint8)[: len(packed)] = packed
    values = np.empty((len(row_widths), columns), np.uint64)
    _packing.unpack(words, row_widths, values)
    return values.reshape(shape)
