"""Polynomials modulo X^N + 1 and a power of two.

A coefficient is a stack of signed 32-bit limbs, lowest first, so arrays have the shape
(..., limbs, DEGREE). Products are float64 transforms that round to the exact integers. Coefficients
j and j + N/2 are stored side by side: read as complex numbers, they are the folded input that
turns a negacyclic product into a cyclic one of half the length.
"""

from functools import cache

import numpy as np

from fedtsc_node.crypto import _ring

DEGREE = 8192
LIMB_BITS = 32


@cache
def _twist(half: int) -> np.ndarray:
    return np.exp(0.5j * np.pi * np.arange(half) / half)


def _along(vector: np.ndarray, axis: int, dimensions: int) -> np.ndarray:
    return vector.reshape((-1,) + (1,) * (dimensions - 1 - axis % dimensions))


def transform(folded: np.ndarray, axis: int = -1) -> np.ndarray:
    """Evaluate folded polynomials at the roots of unity, in place."""
    folded *= _along(_twist(folded.shape[axis]), axis, folded.ndim)
    return np.fft.fft(folded, axis=axis, out=folded)


def interpolate(spectrum: np.ndarray, axis: int = -1) -> np.ndarray:
    """Undo `transform`, in place."""
    half = spectrum.shape[axis]
    np.fft.ifft(spectrum, axis=axis, norm="forward", out=spectrum)
    spectrum *= _along(_twist(half).conj() / half, axis, spectrum.ndim)
    return spectrum


def spectrum_of(polynomials: np.ndarray) -> np.ndarray:
    return transform(polynomials.astype(np.float64, order="C").view(np.complex128))


def multiply(limb_spectra: np.ndarray, ternary_spectrum: np.ndarray) -> np.ndarray:
    """Limb by limb, as floats. Sums stay under 2^44, so the rounding error is far below a half."""
    return interpolate(limb_spectra * ternary_spectrum).view(np.float64)


def add_rounded(total: np.ndarray, values: np.ndarray, shift: int = 0) -> None:
    """Add round(values) · 2^shift to one polynomial with 64-bit limbs, without carrying."""
    _ring.add_rounded(total, values, shift)


def carried(total: np.ndarray) -> np.ndarray:
    """One polynomial with its limbs brought back to 32 bits."""
    limbs = np.empty(total.shape, np.int32)
    _ring.carry(total, limbs)
    return limbs


def top_word(total: np.ndarray) -> np.ndarray:
    """The highest 64 bits of each coefficient of one polynomial."""
    running = total[0]
    for limb in total[1:-1]:
        running = limb + (running >> LIMB_BITS)
    return (running + (total[-1] << LIMB_BITS)).view(np.uint64)


def to_storage_order(coefficients: np.ndarray) -> np.ndarray:
    halves = coefficients.reshape(*coefficients.shape[:-1], 2, -1)
    return halves.swapaxes(-1, -2).reshape(coefficients.shape)
