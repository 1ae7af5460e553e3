"""The primitives under the engine, against reference implementations and their defining equations."""

import flint
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from fedtsc_node.crypto import ferret, ring, rlwe, softspoken
from fedtsc_node.crypto.generator import Generator, Permutation
from fedtsc_node.crypto.layout import Layout, Shape
from fedtsc_node.crypto.packing import pack, packed_size, unpack

from support.lattice import as_integers, evaluated_noise

N = ring.DEGREE
# AES-128 of the zero block under the zero key, from NIST's known-answer tests.
AES_OF_ZERO = "66e94bd4ef8a2c3b884cfa59ca342b2e"


def test_generator_is_one_aes_counter_stream():
    whole = Generator(bytes(16)).draw(200_001, np.uint8)
    assert whole[:16].tobytes().hex() == AES_OF_ZERO
    pieces = Generator(bytes(16))
    assert_array_equal(np.concatenate([pieces.draw(n, np.uint8) for n in (5, 0, 199_996)]), whole)
    permutation = Permutation(bytes(16), 2)
    permutation.inputs[1:3] = np.frombuffer(bytes.fromhex(AES_OF_ZERO), np.uint64)
    for _ in range(2):
        permutation(2)
        assert permutation.outputs[1:3].tobytes().hex() == "00" * 16 + AES_OF_ZERO
    assert Generator().seed() != Generator().seed()


@given(st.lists(st.integers(1, 64), min_size=1, max_size=5), st.sampled_from([0, 1, 70, 511, 512, 1100]))
def test_packing_keeps_the_low_bits_and_no_others(widths, columns):
    values, widths = Generator().draw((len(widths), columns)), np.array(widths)
    low = values & (np.uint64(2**64 - 1) >> (64 - widths).astype(np.uint64))[:, None]
    packed = pack(values, widths)
    assert len(packed) == packed_size(values.shape, widths) == -(-widths.sum() * columns // 8)
    assert_array_equal(packed, pack(low, widths))
    assert_array_equal(unpack(packed, values.shape, widths), low)


def test_extended_blocks_differ_by_the_chosen_multiple_of_delta(pair):
    deltas = Generator().draw((2, 2)) | np.array([1, 0], np.uint64)
    blocks = pair.run(
        lambda g: softspoken.correlated_ots(
            g.peers[1 - g.me].link, g.leads, deltas[g.me], 1000, Generator(), Generator(bytes(16))
        )
    )
    for sender in (0, 1):
        chooser = blocks[1 - sender][:, 1]
        assert_array_equal(chooser, blocks[sender][:, 0] ^ (chooser[:, :1] & 1) * deltas[sender])
        assert 400 < (chooser[:, 0] & 1).sum() < 600


def test_silent_ots_are_right_and_distinct_across_extensions(pair):
    ends = pair.run(lambda g: g.peers[1 - g.me].ot.take((2 * ferret.OUTPUTS,)))
    for sender, chooser in (ends, ends[::-1]):
        assert_array_equal(chooser.chosen, np.where(chooser.choice, sender.one, sender.zero))
        assert abs(chooser.choice.mean() - 0.5) < 0.003
    words = np.sort(np.concatenate([w for end in ends for w in (end.zero, end.one, end.zero ^ end.one)]))
    assert np.all(words[1:] != words[:-1])


@pytest.mark.parametrize("limbs", [4, 6])
@pytest.mark.parametrize("extreme", [False, True])
def test_ring_product_matches_flint(limbs, extreme):
    rng = np.random.default_rng(limbs)
    a = np.full((limbs, N), -(2**31)) if extreme else rng.integers(-(2**31), 2**31, (limbs, N))
    s = np.ones(N, int) if extreme else rng.integers(-1, 2, N)
    total = np.zeros((limbs, N), np.int64)
    ring.add_product(total, ring.spectrum_of(a), ring.spectrum_of(s))

    product = flint.fmpz_poly(list(as_integers(a))) * flint.fmpz_poly(s.tolist())
    expected, modulus = (
        np.array([int(product[i] - product[i + N]) for i in range(N)], object),
        2 ** (32 * limbs),
    )
    assert_array_equal(as_integers(ring.carried(total)) % modulus, expected % modulus)
    excess = ring.top_word(total).astype(object) - (expected >> (32 * limbs - 64))
    assert set(excess % 2**64) <= {0, 1}


@pytest.mark.parametrize("signs", ["random", "constant", "alternating"])
@pytest.mark.parametrize("period", [2, 32, 1024])
def test_column_products_are_exact_with_room_to_spare(period, signs):
    """Multipliers of the greatest magnitude that a layout allows leave the floats far from a tie."""
    layout, rng = Layout(Shape(period, 128, 1, 40, 40, 0), period, 1), np.random.default_rng(period)
    a = rng.integers(-(2**31), 2**31, (layout.inputs, N), np.int32)
    shape = (layout.inputs, period, 1)
    patterns = {"random": rng.choice([-1, 1], shape), "constant": 1, "alternating": [1, -1]}
    digits = np.resize(patterns[signs], shape).astype(np.int32) * (2 ** (layout.digit_bits - 1) - 1)
    left, right = (
        np.tensordot([1, 1j], ring.column_spectra(x, period), (0, 1))
        for x in (a, np.repeat(digits, layout.width, axis=2).reshape(a.shape))
    )
    product, totals = (left * right).sum(axis=1), np.zeros((1, 2, N), np.int64)
    # Rounding eight times the values shows the error in eighths.
    ring.add_columns(totals, 8 * np.stack([product.real, product.imag], axis=1)[:, :, None, None], 0, 0)
    found = as_integers(totals[0]).reshape(period, -1)
    exact = sum(
        flint.fmpz_poly(column.tolist()) * flint.fmpz_poly(own[:, 0].tolist())
        for column, own in zip(a[:, :: layout.width], digits, strict=True)
    )
    errors = found[:, 0] - [8 * int(exact[i] - exact[i + period]) for i in range(period)]
    assert np.abs(errors).max() <= 1


def test_keys_and_errors_follow_the_standard():
    secret = Generator()
    errors = np.concatenate([rlwe._error(secret) for _ in range(50)])
    assert abs(errors.mean()) < 0.04
    assert errors.std() > 3.19
    assert np.abs(np.bincount(rlwe._ternary(secret) + 1) / N - 1 / 3).max() < 0.04
    assert (N, rlwe.MOST_LIMBS * ring.LIMB_BITS) == (8192, 192)


@pytest.mark.parametrize(
    "layout",
    [Layout(Shape(1, 17, N, 21, 11, 0), 1, 1), Layout(Shape(4, 96, 64, 48, 48, 0), 4, 8)],
    ids=["distances", "packed shares"],
)
def test_noise_before_flooding_is_under_its_bound(layout, monkeypatch):
    monkeypatch.setattr(rlwe.PublicKey, "_flood", lambda *_: None)
    shape = layout.shape
    largest = np.full((shape.rows, shape.inner), -(2 ** (shape.multiplier_bits - 1)))
    noise, _ = evaluated_noise(largest, layout)
    bound = rlwe.noise_bound(layout.multiplier_sum)
    assert bound / 200 < np.abs(noise).max() <= bound
    room = 2 ** (32 * layout.limbs - shape.bits - 2)
    assert room >= bound * rlwe.COEFFICIENTS_PER_LINK * 2**44


def test_a_width_may_be_a_numpy_scalar_and_must_fit_a_word():
    values = np.arange(1000, dtype=np.uint64)
    assert_array_equal(pack(values, np.int64(20)), pack(values, 20))
    for width in (0, 65):
        with pytest.raises(ValueError, match="1 to 64 bits"):
            pack(values, width)


def test_a_matrix_that_does_not_fill_its_layout_is_refused_before_anything_is_sent(pair):
    with pytest.raises(ValueError, match="layout's shape"):
        pair.groups[0].peers[1].dot.multiply_left(
            np.ones((2, 3), int), Layout(Shape(4, 3, 8, 24, 8, 0), 1, 1)
        )
