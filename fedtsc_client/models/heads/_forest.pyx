from libc.stdint cimport int32_t


def vote(
    const double[:, ::1] values,
    const int32_t[::1] features,
    const double[::1] thresholds,
    const int32_t[::1] targets,
    const int32_t[::1] roots,
    double[:, ::1] votes,
):
    cdef Py_ssize_t row, tree, node
    with nogil:
        for row in range(values.shape[0]):
            for tree in range(roots.shape[0]):
                node = roots[tree]
                while features[node] >= 0:
                    node = targets[node] + (values[row, features[node]] >= thresholds[node])
                votes[row, targets[node]] += 1
