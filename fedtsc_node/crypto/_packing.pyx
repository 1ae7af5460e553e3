from libc.stdint cimport int64_t, uint64_t


def pack(const uint64_t[:, ::1] values, const int64_t[::1] widths, uint64_t[::1] words):
    cdef Py_ssize_t row, column, word = 0
    cdef uint64_t value, mask, pending = 0
    cdef int width, filled = 0
    with nogil:
        for row in range(values.shape[0]):
            width = widths[row]
            mask = (<uint64_t>-1) >> (64 - width)
            for column in range(values.shape[1]):
                value = values[row, column] & mask
                pending |= value << filled
                filled += width
                if filled >= 64:
                    words[word] = pending
                    word += 1
                    filled -= 64
                    # In two shifts, since one by 64 is undefined.
                    pending = (value >> 1) >> (width - filled - 1)
        words[word] = pending


def unpack(const uint64_t[::1] words, const int64_t[::1] widths, uint64_t[:, ::1] values):
    cdef Py_ssize_t row, column
    cdef uint64_t mask, position = 0
    cdef int width, offset
    with nogil:
        for row in range(values.shape[0]):
            width = widths[row]
            mask = (<uint64_t>-1) >> (64 - width)
            for column in range(values.shape[1]):
                offset = position & 63
                values[row, column] = mask & (
                    words[position >> 6] >> offset | (words[(position >> 6) + 1] << 1) << (63 - offset)
                )
                position += width
