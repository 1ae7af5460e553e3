"""Inner loops of OT extension. A 128-bit block is two 64-bit words, low word first."""

from libc.stdint cimport uint8_t, uint16_t, uint64_t

cdef extern from *:
    """
    typedef uint64_t block __attribute__((vector_size(16), aligned(8), may_alias));
    """
    # Declared as an integer so that Cython allows ^ and &; the compiler makes them vector operations.
    ctypedef uint64_t block

cdef enum:
    ROW_WEIGHT = 10


cdef inline block low_bit_mask(bint clear) noexcept nogil:
    cdef uint64_t[2] words = [~<uint64_t>clear, <uint64_t>-1]
    return (<block*>words)[0]


def transpose_bits(const uint64_t[:, ::1] rows, uint64_t[:, ::1] columns):
    """Transpose a bit matrix whose sides are multiples of 64, by swapping ever smaller squares."""
    cdef uint64_t[64] tile
    cdef uint64_t mask, swapped
    cdef Py_ssize_t across, down, i, side
    with nogil:
        for across in range(rows.shape[1]):
            for down in range(columns.shape[1]):
                for i in range(64):
                    tile[i] = rows[64 * down + i, across]
                side, mask = 32, 0xFFFFFFFFU
                while side:
                    for i in range(64):
                        if not i & side:
                            swapped = ((tile[i] >> side) ^ tile[i + side]) & mask
                            tile[i] ^= swapped << side
                            tile[i + side] ^= swapped
                    side >>= 1
                    mask ^= mask << side
                for i in range(64):
                    columns[64 * across + i, down] = tile[i]


def mix(uint64_t[:, ::1] nodes, Py_ssize_t parents):
    """Append the orthomorphism σ(high, low) = (high ⊕ low, high) of each parent."""
    cdef uint64_t* source = &nodes[0, 0]
    cdef uint64_t* target = &nodes[parents, 0]
    cdef uint64_t low, high
    cdef Py_ssize_t i
    with nogil:
        for i in range(parents):
            low, high = source[2 * i], source[2 * i + 1]
            target[2 * i] = high
            target[2 * i + 1] = high ^ low


def branch(uint64_t[:, ::1] nodes, const uint64_t[:, ::1] permuted, uint64_t[:, ::1] sums, bint last):
    """Finish H(x) = π(σ(x)) ⊕ σ(x) and write both children. Leaves lose their lowest bit."""
    cdef Py_ssize_t parents = permuted.shape[0], trees = sums.shape[0], node, tree, i
    cdef block* left = <block*>&nodes[0, 0]
    cdef block* right = left + parents
    cdef const block* cipher = <const block*>&permuted[0, 0]
    cdef block* total = <block*>&sums[0, 0]
    cdef block hashed, keep = low_bit_mask(last)
    with nogil:
        for node in range(parents // trees):
            for tree in range(trees):
                i = node * trees + tree
                hashed = cipher[i] ^ right[i]
                total[tree] ^= hashed
                right[i] = (left[i] ^ hashed) & keep
                left[i] = hashed & keep


def mend(
    uint64_t[:, ::1] nodes,
    Py_ssize_t parents,
    const uint64_t[:, ::1] errors,
    const uint8_t[::1] sides,
    Py_ssize_t[::1] punctured,
    bint last,
):
    """Correct the children of each punctured node, and move the puncture to the unknown side.

    A punctured node holds its true value plus delta, so each level sums to zero and one
    correction serves both children.
    """
    cdef block* node = <block*>&nodes[0, 0]
    cdef block error, keep = low_bit_mask(last)
    cdef Py_ssize_t tree
    for tree in range(sides.shape[0]):
        error = (<const block*>&errors[tree, 0])[0] & keep
        node[punctured[tree]] ^= error
        node[punctured[tree] + parents] ^= error
        punctured[tree] += parents * (1 - sides[tree])
        nodes[punctured[tree], 0] |= last


def encode(
    const uint16_t[:, ::1] code,
    const uint64_t[:, :, ::1] base,
    const uint64_t[:, :, ::1] leaves,
    const uint64_t[::1] delta,
    Py_ssize_t start,
    uint64_t[:, :, ::1] out,
):
    """Add the sparse code's sum of base OTs to each leaf, for both directions in one pass."""
    if code.shape[1] != ROW_WEIGHT:
        raise ValueError("the code's row weight differs from the compiled one")
    cdef const uint16_t* index = &code[start, 0]
    cdef const block* table = <const block*>&base[0, 0, 0]
    cdef const block* own = <const block*>&leaves[0, start, 0]
    cdef const block* punctured = <const block*>&leaves[1, start, 0]
    cdef block* result = <block*>&out[0, 0, 0]
    cdef block sender, chooser, offset = (<const block*>&delta[0])[0]
    cdef Py_ssize_t row, term, at, rows = out.shape[0]
    with nogil:
        for row in range(rows):
            sender, chooser = own[row], punctured[row]
            for term in range(ROW_WEIGHT):
                at = 2 * <Py_ssize_t>index[ROW_WEIGHT * row + term]
                sender ^= table[at]
                chooser ^= table[at + 1]
            result[3 * row] = sender
            result[3 * row + 1] = sender ^ offset
            result[3 * row + 2] = chooser


def finish_hash(
    const uint64_t[:, :, ::1] blocks,
    const uint64_t[:, :, ::1] permuted,
    Py_ssize_t start,
    uint64_t[::1] zero,
    uint64_t[::1] one,
    uint8_t[::1] choice,
    uint64_t[::1] chosen,
):
    """Keep the low word of π(x) ⊕ x for each block."""
    cdef const uint64_t* plain = &blocks[0, 0, 0]
    cdef const uint64_t* cipher = &permuted[0, 0, 0]
    cdef Py_ssize_t row
    with nogil:
        for row in range(blocks.shape[0]):
            zero[start + row] = plain[6 * row] ^ cipher[6 * row]
            one[start + row] = plain[6 * row + 2] ^ cipher[6 * row + 2]
            chosen[start + row] = plain[6 * row + 4] ^ cipher[6 * row + 4]
            choice[start + row] = plain[6 * row + 4] & 1
