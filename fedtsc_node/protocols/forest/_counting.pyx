import numpy as np

from libc.stdint cimport int64_t, uint8_t, uint64_t


def count_left(
    const uint8_t[:, ::1] goes_left,
    const int64_t[::1] codes,
    const int64_t[::1] groups,
    const int64_t[::1] rows,
    const int64_t[::1] nodes,
    const int64_t[:, ::1] splits,
    uint64_t[:, :, ::1] counts,
    uint64_t[:, :, ::1] repeats,
):
    """Adds to `counts` of (node, candidate, class) and `repeats` of (node, candidate, side).

    The entries of one group in one node must be neighbours.
    """
    # For each candidate and side, the last run of such neighbours that had a series there.
    cdef int64_t[:, ::1] last_run = np.zeros((splits.shape[1], 2), np.int64)
    cdef Py_ssize_t entry, candidate, row, node
    cdef int64_t run = 0
    cdef uint8_t left
    with nogil:
        for entry in range(rows.shape[0]):
            row, node = rows[entry], nodes[entry]
            if entry == 0 or node != nodes[entry - 1] or groups[row] != groups[rows[entry - 1]]:
                run += 1
            for candidate in range(splits.shape[1]):
                left = goes_left[row, splits[node, candidate]]
                counts[node, candidate, codes[row]] += left
                repeats[node, candidate, 1 - left] += last_run[candidate, 1 - left] == run
                last_run[candidate, 1 - left] = run


def count_repeated_votes(
    const int64_t[::1] codes,
    const int64_t[::1] groups,
    const int64_t[::1] rows,
    const int64_t[::1] nodes,
    uint64_t[:, ::1] repeats,
):
    """Adds every entry to `repeats` of (node, class), but one of each group's commonest class in each node.

    Of classes that tie, the first wins. The entries of one group in one node must be neighbours.
    """
    cdef int64_t[::1] tally = np.zeros(repeats.shape[1], np.int64)
    cdef Py_ssize_t entry, node, code, best, start = 0, end
    with nogil:
        while start < rows.shape[0]:
            node, best, end = nodes[start], codes[rows[start]], start
            while end < rows.shape[0] and nodes[end] == node and groups[rows[end]] == groups[rows[start]]:
                code = codes[rows[end]]
                repeats[node, code] += 1
                tally[code] += 1
                if tally[code] > tally[best] or (tally[code] == tally[best] and code < best):
                    best = code
                end += 1
            repeats[node, best] -= 1
            for entry in range(start, end):
                tally[codes[rows[entry]]] = 0
            start = end
