"""The product under a collective key, against integer arithmetic."""

import math
from contextlib import nullcontext

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.stats import kstest

from fedtsc_node.crypto import rlwe, tiles
from fedtsc_node.crypto.layout import Layout, Shape, best_layout
from fedtsc_node.crypto.ring import DEGREE
from fedtsc_node.mpc.shared import to_ring, to_signed

from support.parties import Parties
from support.transcripts import FALSE_ALARM, assert_transcript_looks_random


@pytest.fixture(scope="module", params=[4, 7], ids=lambda size: f"{size}-parties")
def many(request):
    with Parties(request.param) as parties:
        yield parties


@pytest.mark.parametrize(
    ("rows", "inner", "columns", "bits"), [(1, 1, 1, 1), (1, 1, 9_000, 48), (70, 130, 33, 32), (40, 3, 2, 40)]
)
@pytest.mark.parametrize("extreme", [False, True])
def test_the_product_is_exact(many, rows, inner, columns, bits, extreme):
    rng, half = np.random.default_rng(0), 2 ** (bits - 1)
    left, right = (
        rng.integers(-half, half, (many.size, *shape)) for shape in ((rows, inner), (inner, columns))
    )
    if extreme:
        left[:], right[:] = -half, half - 1
    layout = best_layout(Shape(rows, inner, columns, bits, bits, 0, many.size))
    shares = many.run(lambda g: g.collective.multiply(left[g.me], to_ring(right[g.me]), layout))
    assert_array_equal(to_signed(sum(shares), bits), to_signed(left.sum(axis=0) @ right.sum(axis=0), bits))


LAYOUT = Layout(Shape(1, 1, DEGREE, 24, 24, 0, 4), 1, 1)
defended = pytest.mark.parametrize("defended", [True, False], ids=["as built", "defence removed"])


def holds_only_if(defended):
    return nullcontext() if defended else pytest.raises(AssertionError)


def product_of_zeros(parties):
    zeros = np.zeros((1, DEGREE), np.uint64)
    return parties.run(lambda g: g.collective.multiply(np.zeros((1, 1), int), zeros, LAYOUT))


@defended
def test_no_message_shows_that_a_party_s_matrix_is_zero(monkeypatch, defended):
    if not defended:
        monkeypatch.setattr(rlwe.PublicKey, "add_encrypted_zero", lambda *_: None)
    with Parties(4, record=True) as parties:
        shares = product_of_zeros(parties)
    with holds_only_if(defended):
        assert_transcript_looks_random(parties.sent)
    for share in shares:
        assert kstest(share.ravel() / 2**24, "uniform").pvalue > FALSE_ALARM


@defended
def test_the_others_together_see_a_party_s_flooding_and_not_the_noise(monkeypatch, defended):
    flood = rlwe.PublicKey._flood
    monkeypatch.setattr(tiles, "finish", lambda fractions, _: fractions)
    with Parties(4) as parties:
        last = parties.run(lambda g: g.collective._key)[-1]
        monkeypatch.setattr(
            rlwe.PublicKey, "_flood", lambda key, *a: defended and key is last and flood(key, *a)
        )
        # Without rounding on the way, what P0 rounds shows the last party's flooding exactly.
        monkeypatch.setattr(Layout, "b_bits", 64)
        errors = sum(product_of_zeros(parties)).view(np.int64).ravel() / 2.0 ** (64 - 24 - 4)
    with holds_only_if(defended):
        assert kstest(errors + 0.5, "uniform").pvalue > FALSE_ALARM


def test_no_uniform_half_serves_twice(many, monkeypatch):
    seeds, encrypt = [], rlwe.SecretKey.encrypt

    def noted(key, messages, limbs, seed):
        seeds.append((id(key), seed))
        return encrypt(key, messages, limbs, seed)

    monkeypatch.setattr(rlwe.SecretKey, "encrypt", noted)
    layout, zeros = Layout(Shape(1, 1, 2 * DEGREE, 8, 8, 0, many.size), 1, 1), np.zeros((1, 2 * DEGREE), int)
    for _ in range(2):
        many.run(lambda g: g.collective.multiply(zeros[:, :1], zeros, layout))
    assert len(set(seeds)) == len(seeds) >= 4 * many.size


@pytest.mark.parametrize("parties", [4, 9, 16])
def test_one_party_s_flooding_covers_all_the_noise(parties):
    for bits in range(1, 55):
        layout = Layout(Shape(8, 8, 8, bits, min(bits, 30), 0, parties), 1, 1)
        flooding = 2 ** (32 * layout.limbs - bits - math.ceil(math.log2(parties)) - 2)
        assert flooding >= parties**2 * rlwe.noise_bound(layout.multiplier_sum) << 77
