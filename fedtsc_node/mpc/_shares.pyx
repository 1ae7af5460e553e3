"""Inner loops on shares. None branches on, or indexes by, a secret."""

from libc.stdint cimport uint8_t, uint16_t, uint64_t

from fedtsc_client._dispatch cimport wide_void


def add_sender_share(
    uint64_t[::1] total, const uint8_t[::1] flips, const uint64_t[::1] zero, const uint64_t[::1] one
):
    if total.shape[0]:
        with nogil:
            sender_loop(&total[0], &flips[0], &zero[0], &one[0], total.shape[0])


cdef wide_void sender_loop(
    uint64_t* total, const uint8_t* flips, const uint64_t* zero, const uint64_t* one, Py_ssize_t size
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(size):
        total[i] += ((one[i] + zero[i]) & -<uint64_t>flips[i]) - zero[i]


def add_chooser_share(
    uint64_t[::1] total,
    const uint8_t[::1] bits,
    const uint8_t[::1] choice,
    const uint64_t[::1] chosen,
    const uint64_t[::1] masked,
):
    if total.shape[0]:
        with nogil:
            chooser_loop(&total[0], &bits[0], &choice[0], &chosen[0], &masked[0], total.shape[0])


cdef wide_void chooser_loop(
    uint64_t* total,
    const uint8_t* bits,
    const uint8_t* choice,
    const uint64_t* chosen,
    const uint64_t* masked,
    Py_ssize_t size,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef uint64_t flip
    for i in range(size):
        flip = -<uint64_t>(bits[i] ^ choice[i])
        total[i] += (masked[i] & -<uint64_t>bits[i]) + ((chosen[i] ^ flip) - flip)


def seal_tables(
    uint16_t[::1] tables, const uint8_t[::1] flips, const uint64_t[:, ::1] zero, const uint64_t[:, ::1] one
):
    """Pad entry j of each 16-entry table with bit j of the four OT messages that j's bits select."""
    cdef uint16_t[4] has_bit = [0xAAAA, 0xCCCC, 0xF0F0, 0xFF00]
    cdef int place
    if tables.shape[0]:
        with nogil:
            for place in range(4):
                seal_loop(&tables[0], &flips[0], &zero[place, 0], &one[place, 0], place, has_bit[place], tables.shape[0])


cdef wide_void seal_loop(
    uint16_t* tables,
    const uint8_t* flips,
    const uint64_t* zero,
    const uint64_t* one,
    int place,
    uint16_t has_bit,
    Py_ssize_t size,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef uint16_t takes_one
    for i in range(size):
        takes_one = has_bit ^ <uint16_t>(-((flips[i] >> place) & 1))
        tables[i] ^= <uint16_t>zero[i] ^ (<uint16_t>(zero[i] ^ one[i]) & takes_one)


def unseal_entries(
    const uint16_t[::1] tables, const uint8_t[::1] indices, const uint64_t[:, ::1] chosen, uint8_t[::1] out
):
    cdef Py_ssize_t i
    with nogil:
        for i in range(tables.shape[0]):
            out[i] = ((tables[i] ^ chosen[0, i] ^ chosen[1, i] ^ chosen[2, i] ^ chosen[3, i]) >> indices[i]) & 1


def dot_rows(const uint64_t[:, ::1] left, const uint64_t[:, ::1] right, uint64_t[:, ::1] out):
    """out = left · rightᵀ modulo 2^64."""
    if left.size and right.size:
        with nogil:
            dot_loop(&left[0, 0], &right[0, 0], &out[0, 0], left.shape[0], right.shape[0], left.shape[1])
    else:
        out[:] = 0


cdef wide_void dot_loop(
    const uint64_t* left, const uint64_t* right, uint64_t* out, Py_ssize_t rows, Py_ssize_t columns, Py_ssize_t inner
) noexcept nogil:
    # A band of `right` stays in cache while all of `left` passes by.
    cdef Py_ssize_t band = max(1, 32768 // inner), first = 0, row, column, i
    cdef uint64_t total
    while first < columns:
        for row in range(rows):
            for column in range(first, min(first + band, columns)):
                total = 0
                for i in range(inner):
                    total += left[row * inner + i] * right[column * inner + i]
                out[row * columns + column] = total
        first += band
