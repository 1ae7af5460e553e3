from libc.stdint cimport int64_t, uint8_t, uint64_t


def count_left(
    const uint8_t[:, ::1] goes_left,
    const int64_t[::1] codes,
    const int64_t[::1] rows,
    const int64_t[::1] nodes,
    const int64_t[:, ::1] splits,
    uint64_t[:, :, ::1] counts,
):
    cdef Py_ssize_t entry, candidate, row, node
    with nogil:
        for entry in range(rows.shape[0]):
            row, node = rows[entry], nodes[entry]
            for candidate in range(splits.shape[1]):
                counts[node, candidate, codes[row]] += goes_left[row, splits[node, candidate]]
