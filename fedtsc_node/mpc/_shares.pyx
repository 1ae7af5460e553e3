"""Inner loops on shares. None branches on, or indexes by, a secret."""

from libc.stdint cimport uint8_t, uint16_t, uint64_t


def add_sender_share(
    uint64_t[::1] total, const uint8_t[::1] flips, const uint64_t[::1] zero, const uint64_t[::1] one
):
    cdef Py_ssize_t i
    with nogil:
        for i in range(total.shape[0]):
            total[i] += ((one[i] + zero[i]) & -<uint64_t>flips[i]) - zero[i]


def add_chooser_share(
    uint64_t[::1] total,
    const uint8_t[::1] bits,
    const uint8_t[::1] choice,
    const uint64_t[::1] chosen,
    const uint64_t[::1] masked,
):
    cdef Py_ssize_t i
    cdef uint64_t flip
    with nogil:
        for i in range(total.shape[0]):
            flip = -<uint64_t>(bits[i] ^ choice[i])
            total[i] += (masked[i] & -<uint64_t>bits[i]) + ((chosen[i] ^ flip) - flip)


def seal_tables(
    uint16_t[::1] tables, const uint8_t[::1] flips, const uint64_t[:, ::1] zero, const uint64_t[:, ::1] one
):
    """Pad entry j of each 16-entry table with bit j of the four OT messages that j's bits select."""
    cdef uint16_t[4] has_bit = [0xAAAA, 0xCCCC, 0xF0F0, 0xFF00]
    cdef Py_ssize_t i, place
    cdef uint16_t takes_one
    with nogil:
        for place in range(4):
            for i in range(tables.shape[0]):
                takes_one = has_bit[place] ^ <uint16_t>(-((flips[i] >> place) & 1))
                tables[i] ^= <uint16_t>zero[place, i] ^ (<uint16_t>(zero[place, i] ^ one[place, i]) & takes_one)


def unseal_entries(
    const uint16_t[::1] tables, const uint8_t[::1] indices, const uint64_t[:, ::1] chosen, uint8_t[::1] out
):
    cdef Py_ssize_t i
    with nogil:
        for i in range(tables.shape[0]):
            out[i] = ((tables[i] ^ chosen[0, i] ^ chosen[1, i] ^ chosen[2, i] ^ chosen[3, i]) >> indices[i]) & 1


def dot_rows(const uint64_t[:, ::1] left, const uint64_t[:, ::1] right, uint64_t[:, ::1] out):
    """out = left · rightᵀ modulo 2^64."""
    cdef Py_ssize_t row, column, i, first, inner = left.shape[1]
    # A band of `right` stays in cache while all of `left` passes by.
    cdef Py_ssize_t band = max(1, 32768 // max(1, inner))
    cdef uint64_t total
    with nogil:
        first = 0
        while first < right.shape[0]:
            for row in range(left.shape[0]):
                for column in range(first, min(first + band, right.shape[0])):
                    total = 0
                    for i in range(inner):
                        total += left[row, i] * right[column, i]
                    out[row, column] = total
            first += band
