"""Inner loops on shares. None branches on, or indexes by, a secret."""

from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from fedtsc_client._dispatch cimport wide_void
from fedtsc_node.crypto._packing cimport TILE, Cursor, get, put, start_of

# An OT's message, which pads only as many bits as it has.
ctypedef fused pad:
    uint8_t
    uint16_t
    uint32_t
    uint64_t


def pack_corrections(
    pad[:, ::1] zero, pad[:, ::1] one, const uint64_t[:, ::1] values, const int64_t[::1] widths, uint64_t[::1] words
):
    """zero − one + values. One row of values may serve all rows."""
    cdef Cursor cursor = start_of(words, widths, zero.shape[1])
    cdef Py_ssize_t row
    with nogil:
        for row in range(zero.shape[0]):
            correction_loop(
                &cursor, &zero[row, 0], &one[row, 0], &values[row % values.shape[0], 0], widths[row], zero.shape[1]
            )


cdef wide_void correction_loop(
    Cursor* cursor, const pad* zero, const pad* one, const uint64_t* values, int width, Py_ssize_t size
) noexcept nogil:
    cdef uint64_t[TILE] tile
    cdef Py_ssize_t i, count, first = 0
    while first < size:
        count = min(TILE, size - first)
        for i in range(count):
            tile[i] = values[first + i] + zero[first + i] - one[first + i]
        put(cursor, tile, count, width)
        first += TILE


def add_sender_share(uint64_t[:, ::1] total, const uint8_t[:, ::1] flips, pad[:, ::1] zero, pad[:, ::1] one):
    """A total of one row gets the sum of row i times 2^i, here and for the chooser."""
    cdef Py_ssize_t row, rows = total.shape[0]
    with nogil:
        for row in range(zero.shape[0]):
            sender_loop(&total[row % rows, 0], &flips[row, 0], &zero[row, 0], &one[row, 0], row // rows, zero.shape[1])


cdef wide_void sender_loop(
    uint64_t* total, const uint8_t* flips, const pad* zero, const pad* one, int shift, Py_ssize_t size
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(size):
        total[i] += (((<uint64_t>one[i] + zero[i]) & -<uint64_t>flips[i]) - zero[i]) << shift


def add_chooser_share(
    uint64_t[:, ::1] total,
    const uint8_t[:, ::1] bits,
    const uint8_t[:, ::1] choice,
    pad[:, ::1] chosen,
    const int64_t[::1] widths,
    const uint64_t[::1] corrections,
):
    cdef Cursor cursor = start_of(corrections, widths, bits.shape[1])
    cdef Py_ssize_t row, rows = total.shape[0]
    with nogil:
        for row in range(bits.shape[0]):
            chooser_loop(
                &cursor,
                &total[row % rows, 0],
                &bits[row, 0],
                &choice[row, 0],
                &chosen[row, 0],
                widths[row],
                row // rows,
                bits.shape[1],
            )


cdef wide_void chooser_loop(
    Cursor* cursor,
    uint64_t* total,
    const uint8_t* bits,
    const uint8_t* choice,
    const pad* chosen,
    int width,
    int shift,
    Py_ssize_t size,
) noexcept nogil:
    cdef uint64_t[TILE] tile
    cdef Py_ssize_t i, count, first = 0
    cdef uint64_t flip
    while first < size:
        count = min(TILE, size - first)
        get(cursor, tile, count, width)
        for i in range(first, first + count):
            flip = -<uint64_t>(bits[i] ^ choice[i])
            total[i] += ((tile[i - first] & -<uint64_t>bits[i]) + ((chosen[i] ^ flip) - flip)) << shift
        first += TILE


def seal_tables(
    uint16_t[::1] tables, const uint8_t[::1] flips, const uint16_t[:, ::1] zero, const uint16_t[:, ::1] one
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
    const uint16_t* zero,
    const uint16_t* one,
    int place,
    uint16_t has_bit,
    Py_ssize_t size,
) noexcept nogil:
    cdef Py_ssize_t i
    cdef uint16_t takes_one
    for i in range(size):
        takes_one = has_bit ^ <uint16_t>(-((flips[i] >> place) & 1))
        tables[i] ^= zero[i] ^ ((zero[i] ^ one[i]) & takes_one)


def unseal_entries(
    const uint16_t[::1] tables, const uint8_t[::1] indices, const uint16_t[:, ::1] chosen, uint8_t[::1] out
):
    if tables.shape[0]:
        with nogil:
            unseal_loop(&tables[0], &indices[0], &chosen[0, 0], &out[0], tables.shape[0])


cdef wide_void unseal_loop(
    const uint16_t* tables, const uint8_t* indices, const uint16_t* pads, uint8_t* out, Py_ssize_t size
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(size):
        out[i] = ((tables[i] ^ pads[i] ^ pads[size + i] ^ pads[2 * size + i] ^ pads[3 * size + i]) >> indices[i]) & 1


def dot_rows(const uint64_t[:, ::1] left, const uint64_t[:, ::1] right, uint64_t[:, ::1] out):
    """out = left · rightᵀ modulo 2^64."""
    if left.shape[1] != right.shape[1] or out.shape[0] != left.shape[0] or out.shape[1] != right.shape[0]:
        raise ValueError("the shapes of a product do not match")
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
