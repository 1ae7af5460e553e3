"""Inner loops of OT extension. A 128-bit block is two 64-bit words, low word first.

A `permuted` array comes from `Permutation`, so each of its blocks still holds the input block before it.
"""

from libc.stdint cimport uint8_t, uint16_t, uint64_t

from fedtsc_client._dispatch cimport wide_void

cdef extern from *:
    """
    typedef uint64_t block __attribute__((vector_size(16), aligned(8), may_alias));
    typedef uint64_t block_pair __attribute__((vector_size(32), aligned(8), may_alias));
    """
    # Declared as an integer so that Cython allows ^ and &; the compiler makes them vector operations.
    ctypedef uint64_t block
    ctypedef uint64_t block_pair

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
    cdef block hashed, before, keep = low_bit_mask(last)
    with nogil:
        before = keep ^ keep
        for node in range(parents // trees):
            for tree in range(trees):
                i = node * trees + tree
                hashed = cipher[i] ^ before ^ right[i]
                before = right[i]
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
    with nogil:
        encode_rows(
            &code[start, 0],
            <const block_pair*>&base[0, 0, 0],
            <const block*>&leaves[0, start, 0],
            <const block*>&leaves[1, start, 0],
            <const block*>&delta[0],
            <block*>&out[0, 0, 0],
            out.shape[0],
        )


cdef wide_void encode_rows(
    const uint16_t* index,
    const block_pair* table,
    const block* own,
    const block* punctured,
    const block* delta,
    block* out,
    Py_ssize_t rows,
) noexcept nogil:
    cdef Py_ssize_t row, term
    cdef block_pair total
    cdef block* halves = <block*>&total
    for row in range(rows):
        total = table[index[0]]
        for term in range(1, ROW_WEIGHT):
            total ^= table[index[term]]
        index += ROW_WEIGHT
        out[3 * row] = own[row] ^ halves[0]
        out[3 * row + 1] = own[row] ^ halves[0] ^ delta[0]
        out[3 * row + 2] = punctured[row] ^ halves[1]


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
    cdef uint64_t before = 0
    with nogil:
        for row in range(blocks.shape[0]):
            zero[start + row] = cipher[6 * row] ^ before ^ plain[6 * row]
            one[start + row] = cipher[6 * row + 2] ^ plain[6 * row] ^ plain[6 * row + 2]
            before = plain[6 * row + 4]
            chosen[start + row] = cipher[6 * row + 4] ^ plain[6 * row + 2] ^ before
            choice[start + row] = before & 1
