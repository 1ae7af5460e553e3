"""The tests of membership must find members where there is a leak, or their silence would mean nothing."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fedtsc_client.methods.heads import linear
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.protocols.features import FeatureBlock, held_in_the_clear
from fedtsc_node.protocols.labels.answers import NOISE_DEVIATION
from fedtsc_node.protocols.linear.least_squares import fit_in_shares
from fedtsc_node.protocols.linear.problem import FRACTION
from fedtsc_node.risk.membership import Posterior, by_own_label, power
from fedtsc_node.risk.shadows import Shadows

from support.nodes import Node, fedtsc
from support.parties import Parties, combine
from support.samples import planted

KNOWN, MEMBERS = 20, 100


@pytest.fixture(scope="module")
def shadows():
    rng, codes = np.random.default_rng(0), np.arange(KNOWN + 2 * MEMBERS) % 2
    return Shadows(np.rint(rng.normal(2 * codes[:, None], 20, (len(codes), 400))), codes, KNOWN, rng)


def test_a_shadow_is_the_model_that_the_protocol_trains():
    rng, codes = np.random.default_rng(0), np.arange(45) % 3
    rows = np.rint(rng.normal(0, 20, (45, 200)) + rng.normal(0, 5, (3, 200))[codes])

    def protocol(session):
        matrix = held_in_the_clear(session, rows[session.spans[session.group.me]].astype(int))
        return fit_in_shares(session, [FeatureBlock(matrix, None, 400)], [0])[0]

    shares = [(rows[:15], codes[:15]), (rows[15:], codes[15:])]
    with Parties(2) as parties:
        heads = parties.run_job(protocol, shares, pb.Method(linear=linear.parameters()))
    shadows, others = Shadows(rows, codes, 15, rng), rng.normal(0, 20, (50, 200))
    duals, intercepts = shadows.imitate(np.ones(45, bool))
    scores = others @ combine([head.weights for head in heads]) / 2 ** heads[0].shift
    scores += combine([head.intercepts for head in heads])
    assert_allclose(shadows.kernel(others) @ duals + intercepts, scores / 2**FRACTION, atol=0.6)


@pytest.mark.parametrize(("trained_on_them", "least", "most"), [(True, 0.85, 1), (False, 0.35, 0.65)])
def test_many_labels_show_the_members_and_nothing_else_does(shadows, trained_on_them, least, most):
    rng, is_member = np.random.default_rng(1), np.arange(2 * MEMBERS) < MEMBERS
    trained = is_member if trained_on_them else np.arange(2 * MEMBERS) % 4 < 2
    duals, intercepts = shadows.imitate(np.append(np.ones(KNOWN, bool), trained))
    asked = np.tile(np.arange(2 * MEMBERS), 20)
    kernel = shadows.gram[KNOWN + asked]
    answers = rng.normal(kernel @ duals + intercepts, NOISE_DEVIATION).argmax(axis=1)
    for scores in (Posterior(shadows, kernel, answers).membership(), by_own_label(shadows, asked, answers)):
        assert least <= power(scores, is_member).auc <= most


def test_an_owner_sees_what_each_release_would_show(tmp_path):
    node = Node(tmp_path, "north")
    node.register("pumps", planted(100, 0, length=24))
    node.register("few", planted(10, 0))
    shown = " ".join(fedtsc("data", "risk", node.folder, "pumps").split())
    under_model = int(re.search(r"With --release model it finds (\d+)%", shown)[1])
    under_labels = int(re.search(r"and 150 of them a job, it finds (\d+)% after one job", shown)[1])
    assert under_model >= 50 > under_labels
    assert "Your term is --release labels." in shown
    assert "under 25 series" in fedtsc("data", "risk", node.folder, "few", exit_code=3)
