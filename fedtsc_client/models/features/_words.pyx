from libc.math cimport sqrt
from libc.stdint cimport uint8_t, uint32_t, uint64_t

from fedtsc_client._dispatch cimport wide_void

import numpy as np


def project(
    const double[:, ::1] series,
    const double[:, ::1] basis,
    Py_ssize_t dilation,
    const double[::1] floors,
    double[:, :, ::1] out,
):
    """Each window's product with each basis row. With `floors`, divide by its deviation or at least that."""
    cdef Py_ssize_t row, length = basis.shape[1], count = out.shape[2]
    cdef double[:, ::1] scratch = np.empty((2, count))
    cdef bint normalised = floors is not None
    with nogil:
        for row in range(series.shape[0]):
            correlate(&series[row, 0], &basis[0, 0], basis.shape[0], length, dilation, count, &out[row, 0, 0])
            if normalised:
                normalise(
                    &series[row, 0], basis.shape[0], length, dilation, count, floors[row], &scratch[0, 0], &out[row, 0, 0]
                )


cdef wide_void correlate(
    const double* series,
    const double* basis,
    Py_ssize_t rows,
    Py_ssize_t length,
    Py_ssize_t dilation,
    Py_ssize_t count,
    double* out,
) noexcept nogil:
    cdef Py_ssize_t row, tap, i
    cdef double a, b, c, d
    cdef const double* x
    for row in range(rows):
        for i in range(count):
            out[i] = 0
        # Four taps to a pass save loads and stores, and add in the same order as one would.
        for tap in range(0, length - 3, 4):
            a, b, c, d, x = basis[tap], basis[tap + 1], basis[tap + 2], basis[tap + 3], series + tap * dilation
            for i in range(count):
                out[i] = out[i] + a * x[i] + b * x[dilation + i] + c * x[2 * dilation + i] + d * x[3 * dilation + i]
        for tap in range(length - length % 4, length):
            a, x = basis[tap], series + tap * dilation
            for i in range(count):
                out[i] += a * x[i]
        basis += length
        out += count


cdef wide_void normalise(
    const double* series,
    Py_ssize_t rows,
    Py_ssize_t length,
    Py_ssize_t dilation,
    Py_ssize_t count,
    double floor,
    double* sums,
    double* out,
) noexcept nogil:
    cdef double* squares = sums + count
    cdef Py_ssize_t row, tap, i
    cdef double value
    for i in range(2 * count):
        sums[i] = 0
    for tap in range(1, length):
        for i in range(count):
            # Measured from the window's first sample, so that an offset costs no precision.
            value = series[tap * dilation + i] - series[i]
            sums[i] += value
            squares[i] += value * value
    for i in range(count):
        value = (squares[i] - sums[i] * sums[i] / length) / length
        squares[i] = 1 / sqrt(value if value > floor * floor else floor * floor)
    for row in range(rows):
        for i in range(count):
            out[row * count + i] *= squares[i]


def count(
    const double[:, :, ::1] spectra,
    const double[:, ::1] breakpoints,
    Py_ssize_t lag,
    uint64_t slots,
    uint8_t largest,
    uint8_t[:, ::1] counts,
):
    """Count each word, and each word paired with the one `lag` positions before it."""
    cdef Py_ssize_t positions = spectra.shape[2], row, letter, cut, i
    cdef uint64_t[::1] words = np.empty(positions, np.uint64)
    cdef uint64_t place, slot, vocabulary = counts.shape[1] - slots
    with nogil:
        for row in range(spectra.shape[0]):
            words[:] = 0
            place = 1
            for letter in range(spectra.shape[1]):
                for cut in range(breakpoints.shape[1]):
                    add_letter(&spectra[row, letter, 0], breakpoints[letter, cut], place, positions, &words[0])
                place *= breakpoints.shape[1] + 1
            for i in range(positions):
                counts[row, words[i]] += counts[row, words[i]] < largest
                if slots and i >= lag:
                    # Knuth's multiplicative hash.
                    slot = <uint32_t>((words[i - lag] * vocabulary + words[i]) * 2654435761U)
                    slot = vocabulary + (slot * slots >> 32)
                    counts[row, slot] += counts[row, slot] < largest


cdef wide_void add_letter(
    const double* values, double breakpoint, uint64_t place, Py_ssize_t count, uint64_t* words
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        words[i] += place if values[i] >= breakpoint else 0
