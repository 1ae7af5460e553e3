"""Streams, matrices and masks that must never be shared or reused."""

import numpy as np
import pytest

from fedtsc_node.crypto import generator
from fedtsc_node.mpc.local_product import ring_matmul
from fedtsc_node.mpc.opening import open_masked
from fedtsc_node.mpc.shared import Shared

from support.parties import Parties


def test_no_secret_stream_starts_at_counter_zero(monkeypatch):
    modes, cipher = [], generator.Cipher
    monkeypatch.setattr(generator, "Cipher", lambda key, mode: modes.append(mode) or cipher(key, mode))
    with Parties(2):
        pass
    nonces = [mode.nonce for mode in modes if mode.name == "CTR"]
    # Only the public halves of ring-LWE keys, whose seeds are sent, may start there.
    assert len(nonces) > 3 * 128 and nonces.count(bytes(16)) <= 4


def test_each_extension_of_each_link_has_its_own_matrix():
    def protocol(group):
        ot, matrices = group.peers[1 - group.me].ot, []
        for _ in range(2):
            ot._code.turn_to(0)
            matrices.append(ot._code.rows.tobytes())
            ot.take((1_200_000,), 8)
        return matrices

    found = []
    for _ in range(2):
        with Parties(2) as parties:
            first, second = parties.run(protocol)
        assert first == second
        found += first
    assert len(set(found)) == 4


@pytest.mark.parametrize(("size", "bits"), [(1, 16), (4, 8)])
def test_a_mask_that_is_too_small_is_refused(size, bits):
    group = Parties(1).groups[0]
    with pytest.raises(ValueError, match="a mask of its own"):
        open_masked(Shared.sum_of(group, np.arange(4), 16), Shared.sum_of(group, np.arange(size), bits))


def test_a_product_of_mismatched_shapes_is_refused():
    with pytest.raises(ValueError, match="do not match"):
        ring_matmul(np.ones((2, 9), int), np.ones((3, 2), int))
