from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy


cdef inline int64_t nearest(double value) noexcept nogil:
    # Adding 1.5 · 2^52 leaves the integer in the mantissa. Unlike a cast, this vectorises everywhere.
    cdef double shifted = value + 6755399441055744.0
    cdef int64_t bits
    memcpy(&bits, &shifted, 8)
    return bits - 0x4338000000000000LL


def add_rounded(int64_t[:, ::1] total, const double[:, ::1] values, int shift):
    cdef Py_ssize_t limbs = total.shape[0], size = total.shape[1], skipped = shift // 32, limb, i
    cdef int bits = shift % 32
    cdef int64_t* target
    cdef const double* source
    with nogil:
        for limb in range(skipped, limbs):
            source, target = &values[limb - skipped, 0], &total[limb, 0]
            if bits == 0:
                for i in range(size):
                    target[i] += nearest(source[i])
                continue
            for i in range(size):
                target[i] += (<uint64_t>nearest(source[i]) << bits) & 0xFFFFFFFFU
            if limb + 1 < limbs:
                target = &total[limb + 1, 0]
                for i in range(size):
                    target[i] += nearest(source[i]) >> (32 - bits)


def carry(const int64_t[:, ::1] total, int32_t[:, ::1] limbs):
    cdef Py_ssize_t limb, i
    cdef int64_t value
    with nogil:
        for i in range(total.shape[1]):
            value = 0
            for limb in range(total.shape[0]):
                value += total[limb, i]
                limbs[limb, i] = <int32_t>value
                value = (value - <int32_t>value) >> 32
