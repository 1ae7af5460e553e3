"""Each operation against NumPy, with 1, 2, 3 and 5 parties and the edges of its range."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from fedtsc_client.methods.disclosures import Disclosure
from fedtsc_node.mpc import products, shared
from fedtsc_node.mpc.comparison import at_least, clip, is_negative, step_function
from fedtsc_node.mpc.opening import reveal
from fedtsc_node.mpc.products import both, multiply, multiply_private, select, square, to_integers
from fedtsc_node.mpc.ranking import argmax, largest_magnitude, minima, top_k
from fedtsc_node.mpc.scaling import RECIPROCAL_PRECISION, mean, reciprocal, round_exactly, truncate, widen
from fedtsc_node.mpc.shared import Shared, concatenate, to_ring, to_signed

seeds = st.integers(0, 2**32)


def spread(seed, low, high, size=201):
    """Values over [low, high], both ends and the neighbours of zero among them."""
    rng = np.random.default_rng(seed)
    edges = np.clip([low, high, low + 1, high - 1, -1, 0, 1] * 6, low, high)
    return rng.permutation(np.concatenate([edges, rng.integers(low, high, size - len(edges), endpoint=True)]))


def whole_ring(seed, bits):
    return spread(seed, -(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def coins(seed):
    return np.random.default_rng(seed).random(201) < 0.5


@given(seeds, st.integers(2, 64))
def test_linear_operations(parties, seed, bits):
    x, y = whole_ring(seed, bits), whole_ring(seed + 1, bits)
    result = parties.compute(lambda x, y: 5 - x * 3 + y - (-y) + np.arange(201), x, y, bits=bits)
    assert_array_equal(result, to_signed(5 - x * 3 + 2 * y + np.arange(201), bits))


@given(seeds, st.integers(2, 64))
def test_multiply(parties, seed, bits):
    x, y = whole_ring(seed, bits), whole_ring(seed + 1, bits)
    assert_array_equal(parties.compute(multiply, x, y, bits=bits, seed=seed), to_signed(x * y, bits))
    assert_array_equal(parties.compute(square, x, bits=bits, seed=seed), to_signed(x * x, bits))


@given(seeds, st.integers(8, 64), st.integers(1, 20))
def test_multiply_private(parties, seed, bits, factor_bits):
    x, factor, owner = whole_ring(seed, bits), spread(seed, 0, 2**factor_bits - 1), seed % parties.size

    def operation(x):
        return multiply_private(x, owner, factor if x.group.me == owner else None, factor_bits)

    assert_array_equal(parties.compute(operation, x, bits=bits), to_signed(x * factor, bits))


@given(seeds, st.integers(2, 64))
def test_bit_operations(parties, seed, bits):
    x, a, b = whole_ring(seed, bits), coins(seed), coins(seed + 1)
    assert_array_equal(parties.compute(select, a, x, bits=bits, seed=seed), x * a)
    assert_array_equal(parties.compute(lambda a: to_integers(a, bits), a, bits=bits, seed=seed), a)
    assert_array_equal(parties.compute(lambda a, b: both(a, ~b) ^ b, a, b, bits=bits, seed=seed), a | b)


@pytest.mark.parametrize("bits", [2, 3, 4, 5, 6, 7, 8, 9, 14, 31, 32, 33, 62, 63, 64])
def test_sign_over_the_whole_ring(parties, bits):
    x = whole_ring(bits, bits)
    assert_array_equal(parties.compute(is_negative, x, bits=bits, seed=bits), x < 0)


@given(seeds, st.integers(4, 64))
def test_thresholds(parties, seed, bits):
    x = whole_ring(seed, bits - 1).reshape(3, -1)
    levels = np.array([x.min(), x[0, 0], 0, x.max()])
    result = parties.compute(lambda x: at_least(x, levels), x, bits=bits, seed=seed)
    assert_array_equal(result, x >= levels[:, None, None])


@pytest.mark.parametrize("bits", [4, 6, 7, 14, 33, 61, 62, 64])
def test_thresholds_by_wide_digits(parties, bits, monkeypatch):
    monkeypatch.setattr("fedtsc_node.mpc.comparison._WORTH_WIDE_DIGITS", 0)
    rng, reach = np.random.default_rng(bits), 2 ** (bits - 2)
    levels = np.array([-reach, -1, 0, *rng.integers(-reach, reach, 2), reach - 1])
    near = (rng.choice(levels, 400) + rng.integers(-40, 41, 400)).clip(-reach, reach - 1)
    x = np.concatenate([near, rng.integers(-reach, reach, 200)])
    result = parties.compute(lambda x: at_least(x, levels), x, bits=bits, seed=bits)
    assert_array_equal(result, x >= levels[:, None])


@given(seeds)
def test_clip_and_step_function(parties, seed):
    x = spread(seed, -300, 300)
    assert_array_equal(parties.compute(lambda x: clip(x, 96, 9), x, bits=12, seed=seed), np.clip(x, -96, 96))
    levels, values = np.array([-300, -1, 0, 300]), np.array([7, -5, 2**40, 0, 1])
    result = parties.compute(lambda x: step_function(x, levels, values, 50), x, bits=12, seed=seed)
    assert_array_equal(result, values[np.searchsorted(levels, x, "right")])


@given(seeds, st.integers(6, 63), st.integers(1, 58))
def test_widen(parties, seed, bits, extra):
    limit = 2 ** (bits - 2) - 1 if parties.size == 2 else 2 ** (bits - 3)
    x = spread(seed, -limit, limit)
    assert_array_equal(parties.compute(lambda x: widen(x, min(64, bits + extra)), x, bits=bits, seed=seed), x)


@given(seeds, st.integers(8, 32), st.integers(1, 32))
def test_truncate(parties, seed, left, count):
    limit = (2 ** (left - 3) - parties.size) << count
    x = spread(seed, -limit, limit)
    result = parties.compute(lambda x: truncate(x, count), x, bits=left + count, seed=seed)
    assert np.abs((result << count) - x).max() <= parties.size << (count - 1)


@given(seeds, st.integers(8, 32), st.integers(1, 30))
def test_round_exactly(parties, seed, left, count):
    x = whole_ring(seed, left + count - 1)
    x[:60] = (x[:60] >> count << count) + (1 << (count - 1)) - np.arange(60) % 2
    result = parties.compute(lambda x: round_exactly(x, count), x, bits=left + count, seed=seed)
    assert_array_equal(result, (x + (1 << (count - 1))) >> count)


@given(seeds, st.integers(1, 600))
def test_mean(parties, seed, count):
    x = np.random.default_rng(seed).integers(-(2**30), 2**30, (count, 3))
    x[:, 0], x[:, 1] = 2**30, -(2**30)
    result = parties.compute(lambda x: mean(x, 0, 30), x, bits=48, seed=seed)
    assert np.abs(result - x.mean(axis=0)).max() <= parties.size + 4


@pytest.mark.parametrize("top", [2, 9, 17, 30])
def test_reciprocal(parties, top):
    powers = 2 ** np.arange(top + 1)
    x = np.concatenate([powers, powers[1:] - 1, spread(top, 1, 2**top, 50)])
    result = parties.compute(lambda x: reciprocal(x, top), x, bits=top + 4)
    assert np.abs(result * x / 2 ** (top + RECIPROCAL_PRECISION) - 1).max() < 2**-10


@given(seeds, st.lists(st.integers(1, 40), min_size=1, max_size=4))
def test_minima(parties, seed, heights):
    arrays = [spread(seed + i, 0, 2**13 - 1, 45 * h).reshape(h, 45) for i, h in enumerate(heights)]
    result = parties.compute(lambda *xs: concatenate(minima(xs)), *arrays, bits=14, seed=seed)
    assert_array_equal(result, np.concatenate([array.min(axis=0) for array in arrays]))


@given(seeds, st.integers(1, 20))
def test_largest_magnitude(parties, seed, size):
    x = np.random.default_rng(seed).integers(-2000, 2001, size)
    assert_array_equal(parties.compute(largest_magnitude, x, bits=13), np.abs(x).max())


@given(seeds, st.integers(1, 20), st.sampled_from([1, 2**14 - 1]))
def test_argmax_takes_the_first_of_equals(parties, seed, height, limit):
    x = spread(seed, -limit, limit, 45 * height).reshape(height, 45)
    assert_array_equal(parties.compute(argmax, x, bits=16, seed=seed), x.argmax(axis=0))


@given(seeds, st.integers(1, 63), st.integers(1, 9))
def test_top_k_marks_exactly_k(parties, seed, k, score_bits):
    x = spread(seed, 0, 2**score_bits - 1, 126).reshape(2, 63)
    result = parties.compute(lambda x: top_k(x, k, score_bits), x, bits=score_bits + 1, seed=seed)
    ranks = np.argsort(np.argsort(-x, kind="stable"))
    assert_array_equal(result, ranks < k)


def test_chunking_does_not_change_results(parties, monkeypatch):
    monkeypatch.setattr(shared, "_OTS_IN_MEMORY", 3000)
    monkeypatch.setattr(products, "WORTH_MORE_ROUNDS", 1)
    x = spread(0, -1000, 1000).reshape(3, -1)
    result = parties.compute(lambda x: widen(select(is_negative(x), multiply(x, x)), 40), x, bits=24)
    assert_array_equal(result, x * x * (x < 0))


def test_reveal_reaches_its_audience_only(parties):
    def protocol(group):
        x = Shared(group, to_ring([group.me, -5]), 20)
        return reveal(x, Disclosure.KEPT_CANDIDATES), reveal(x, Disclosure.WEIGHTS)

    expected = [sum(range(parties.size)), -5 * parties.size]
    for index, (to_all, to_p0) in enumerate(parties.run(protocol)):
        assert list(to_all) == expected
        assert list(to_p0) == (expected if index == 0 else [])
    openings = parties.groups[-1].ledger.openings()
    assert [(o.name, o.audience) for o in openings] == [
        ("kept candidates", parties.names),
        ("weights", ["p0"]),
    ]
