from libc.math cimport sqrt

import numpy as np


cdef inline double nearest(double value) noexcept nogil:
    # Unlike rint, this vectorises on every x86-64 and Arm processor.
    return (value + 6755399441055744.0) - 6755399441055744.0


def fill(
    const double[:, ::1] series, Py_ssize_t dilation, double floor, double norm, double base, float[:, :, ::1] out
):
    """Write each window's rounded samples, then its squared norm as two signed digits of `base`.

    With a positive `floor`, windows are z-normalised, by a deviation of at least that.
    """
    cdef Py_ssize_t length = out.shape[0] - 2, count = out.shape[2], row, sample, i
    cdef double[:, ::1] scratch = np.empty((3, count))
    cdef double* means = &scratch[0, 0]
    cdef double* scales = &scratch[1, 0]
    cdef double* squares = &scratch[2, 0]
    cdef double unit = norm / sqrt(length), value, least = floor * floor
    cdef const double* source
    cdef float* target
    with nogil:
        for row in range(series.shape[0]):
            for i in range(count):
                means[i], scales[i], squares[i] = 0, 0 if floor else unit, 0
            if floor:
                for sample in range(length):
                    source = &series[row, sample * dilation]
                    for i in range(count):
                        means[i] += source[i]
                        scales[i] += source[i] * source[i]
                for i in range(count):
                    means[i] /= length
                    value = scales[i] / length - means[i] * means[i]
                    scales[i] = unit / sqrt(value if value > least else least)
            for sample in range(length):
                source, target = &series[row, sample * dilation], &out[sample, row, 0]
                for i in range(count):
                    value = nearest((source[i] - means[i]) * scales[i])
                    squares[i] += value * value
                    target[i] = <float>value
            for i in range(count):
                value = nearest(squares[i] / base)
                out[length, row, i] = <float>value
                out[length + 1, row, i] = <float>(squares[i] - value * base)


def least_over_windows(const float[:, :, ::1] products, float[:, ::1] least):
    cdef Py_ssize_t row, window, i, width = products.shape[2]
    cdef const float* source
    cdef float* target
    with nogil:
        for row in range(products.shape[0]):
            least[row, :] = products[row, 0, :]
            target = &least[row, 0]
            for window in range(1, products.shape[1]):
                source = &products[row, window, 0]
                for i in range(width):
                    target[i] = source[i] if source[i] < target[i] else target[i]
