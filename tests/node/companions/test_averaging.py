"""Secure averages against NumPy's, and what the neural methods let out of a party."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

from fedtsc_client import (
    Events,
    FedAnomalyDetector,
    FedMarkovMixture,
    FedMultiViewClassifier,
    FedTimeGAN,
    JobError,
)
from fedtsc_client.data.series import LabelledSeries
from fedtsc_client.methods.disclosures import Disclosure
from fedtsc_client.models.networks import flatten, shared_state, whole_state
from fedtsc_client.models.networks.timegan import compressed, in_original_units
from fedtsc_node.companions import anomalies, averaging, markov, multiview, rounds, timegan
from fedtsc_node.companions.averaging import SECRET_REACH, WEIGHT_BITS, SecretWeights, average
from fedtsc_node.protocols.statistics.quartiles import channel_scales

from support.parties import Parties
from support.samples import dealt, planted
from support.transcripts import assert_same_sizes, assert_transcript_looks_random

TINY = {"n_rounds": 2, "local_steps": 5, "width": 4}
NEURAL = {
    "multiview": (multiview.train, FedMultiViewClassifier(**TINY).method()),
    "anomaly": (anomalies.train, FedAnomalyDetector(**TINY).method()),
    "timegan": (timegan.train, FedTimeGAN(**TINY).method()),
}
SIZES = (8, 12, 20)


def shares(shuffle=0):
    """Shuffling the series among the parties keeps the public quartiles."""
    X, y = planted(sum(SIZES), 0, length=16)
    cuts = np.cumsum(SIZES)[:-1]
    return list(
        zip(np.split(np.random.default_rng(shuffle).permutation(X), cuts), np.split(y, cuts), strict=True)
    )


@pytest.fixture
def learners(monkeypatch):
    """Each party's learner, with the whole state that it had before each average."""
    found, run, flat = {}, rounds.Learner.run, rounds.flatten

    def recorded_run(self):
        found[self.session.group.me], self.before_averages, combine = self, [], self.combine

        def recorded_combine(own, before):
            self.before_averages.append((own, flat(whole_state(self._network))))
            return combine(own, before)

        self.combine = recorded_combine
        run(self)

    monkeypatch.setattr(rounds.Learner, "run", recorded_run)
    return found


def test_the_secure_average_is_the_plain_weighted_one(parties):
    rng = np.random.default_rng(0)
    values, weights = rng.normal(size=(parties.size, 500)), rng.dirichlet(np.ones(parties.size))
    values[:, :2] = 2**18, -(2**18)
    results = parties.run(lambda g: average(g, values[g.me], weights[g.me], Disclosure.ENCODER_AVERAGES))
    for result in results:
        assert_allclose(
            result, np.average(values, axis=0, weights=weights), rtol=0, atol=parties.size * 2**-21
        )


def test_the_average_by_secret_weights_is_the_plain_weighted_one(parties):
    rng = np.random.default_rng(0)
    weights = np.column_stack([np.ones(parties.size, int), *rng.integers(1, [[9], [999]], (2, parties.size))])
    weights = np.column_stack([weights, np.full(parties.size, 2**WEIGHT_BITS // parties.size)])
    values = rng.uniform(-1, 1, (2, parties.size, 4, 60))
    values[..., :2] = SECRET_REACH, -SECRET_REACH

    def protocol(group):
        secret = SecretWeights(group, weights[group.me], uses=2)
        return [secret.average(rows[group.me], Disclosure.PROTOTYPES) for rows in values]

    expected = (values * weights[..., None]).sum(axis=1) / weights.sum(axis=0)[:, None]
    for result in parties.run(protocol):
        assert_allclose(result, expected, rtol=2**-10, atol=parties.size * 2**-16)


def test_no_party_is_left_with_little_but_another_s_update():
    assert_allclose(averaging.shares_by_size([10, 30, 40]), [0.125, 0.375, 0.5])
    assert_allclose(averaging.shares_by_size([40, 1000, 3]), np.array([12, 12, 3]) / 27)
    assert averaging.shares_by_size([7]) == [1]


def test_a_channel_that_mostly_rests_keeps_the_size_of_its_moves(parties):
    X = np.zeros((100, 4, 10)) + np.array([0, 100, 0, 7])[:, None]
    X[::10, :2, 4] += [1, -0.01]
    scales = parties.run_job(lambda s: channel_scales(s), dealt(X, X[:, 0, 0], parties.size))[0]
    assert_allclose(scales[1][:2], [1, 0.01], rtol=1e-6)
    assert_allclose(in_original_units(compressed(X, *scales), *scales), X, atol=1e-9)
    assert scales[1][2:].max() < 1e-9


def test_a_row_that_too_few_parties_hold_is_not_opened():
    weights = np.array([[5, 5, 5, 0], [7, 7, 0, 0], [9, 0, 0, 0]])
    with Parties(3) as parties:
        result = parties.run(
            lambda g: SecretWeights(g, weights[g.me], 1, 3).average(np.ones((4, 9)), Disclosure.PROTOTYPES)
        )[0]
    assert_allclose(result[0], 1, atol=2**-9)
    assert_allclose(result[1:], 0, atol=2**-16)


@pytest.mark.parametrize("value", [np.nan, np.inf, 2.0**19])
def test_a_value_that_would_wrap_stops_the_job(pair, value):
    with pytest.raises(JobError, match="diverged"):
        average(pair.groups[0], np.array([value]), 0.5, Disclosure.ENCODER_AVERAGES)


@pytest.mark.parametrize("name", ["multiview", "anomaly"])
def test_a_job_ends_with_the_average_by_size_and_private_weights_never_leave(learners, monkeypatch, name):
    train, method = NEURAL[name]
    offered, reveal = [], averaging.reveal
    monkeypatch.setattr(
        averaging, "reveal", lambda x, what: offered.append((what, x.size)) or reveal(x, what)
    )
    with Parties(3) as parties:
        parties.run_job(train, shares(), method)
    networks = [learners[party]._network for party in range(3)]
    last = [learners[party].before_averages[-1] for party in range(3)]
    expected = np.average([own for own, _ in last], axis=0, weights=SIZES)
    for network in networks:
        assert_allclose(flatten(shared_state(network)), expected, atol=3e-6)

    # Only the shared weights are put into an average, and the private ones stay as their party left them.
    assert {size for what, size in offered if what != Disclosure.PROTOTYPES} == {len(expected)}
    privates = []
    for network, (_, whole) in zip(networks, last, strict=True):
        private = set(whole_state(network.private))
        assert private and not private & set(shared_state(network))
        marks = np.concatenate(
            [np.full(tensor.numel(), tensor in private) for tensor in whole_state(network)]
        )
        privates.append(flatten(whole_state(network))[marks])
        assert_array_equal(privates[-1], whole[marks])
    assert np.mean(privates[0] != privates[1]) > 0.5


def test_the_detector_shares_its_one_encoder_and_nothing_else(learners):
    with Parties(1) as alone:
        alone.run_job(anomalies.train, shares()[:1], NEURAL["anomaly"][1])
    network = learners[0]._network
    assert set(shared_state(network)) == set(network.shared["encoder"].parameters())
    assert set(network.private) == {"encoder", "decoder"}


def test_generators_are_combined_by_size_over_loss(learners, monkeypatch):
    losses, combine = {}, timegan._Generator.combine

    def noted(self, own, before):
        losses[self.session.group.me] = np.mean(self._losses)
        return combine(self, own, before)

    monkeypatch.setattr(timegan._Generator, "combine", noted)
    data = shares()
    data[1] = (5 * data[1][0] + 3, None)
    with Parties(3) as parties:
        parties.run_job(timegan.train, data, NEURAL["timegan"][1])
    own = [learners[party].before_averages[-1][0] for party in range(3)]
    combined = flatten(whole_state(learners[2]._network))
    weights = np.divide(SIZES, [losses[party] for party in range(3)])
    assert_allclose(combined, np.average(own, axis=0, weights=weights), atol=5e-5)
    assert np.abs(combined - np.average(own, axis=0, weights=SIZES)).max() > 2e-4


def test_the_proximal_term_holds_a_party_near_the_average(learners):
    moves = []
    for proximal in (0, 100):
        method = FedAnomalyDetector(n_rounds=2, local_steps=30, width=4, proximal=proximal).method()
        with Parties(1) as alone:
            alone.run_job(anomalies.train, shares()[:1], method)
        first, second = (own for own, _ in learners[0].before_averages)
        moves.append(np.linalg.norm(second - first))
    assert moves[1] < moves[0] / 5


def test_all_parties_start_alike_whatever_the_state_of_pytorch():
    def first_weights(seed):
        torch.manual_seed(seed)
        network = timegan.TimeGAN(2, 4)
        rounds._initialise(network, np.random.RandomState(0))
        return flatten(whole_state(network))

    assert_array_equal(first_weights(1), first_weights(2))


def transcript(train, method, data):
    with Parties(3, record=True) as parties:
        parties.run_job(train, data, method)
        return {link: list(messages) for link, messages in parties.sent.items()}


@pytest.mark.parametrize("name", NEURAL)
def test_neural_traffic_is_uniform_and_its_sizes_are_public(name):
    first, second = (transcript(*NEURAL[name], shares(shuffle)) for shuffle in (0, 1))
    assert_transcript_looks_random(first)
    assert_same_sizes(first, second)


def test_the_traffic_of_a_mixture_shows_neither_counts_nor_the_length_of_a_log():
    logs = ([(Events([*"abc", *"ab" * length] * 6), None)] * 3 for length in (1, 500))
    first, second = (transcript(markov.train, FedMarkovMixture().method(), data) for data in logs)
    assert_transcript_looks_random(first)
    assert_same_sizes(first, second)


def test_the_detector_holds_out_whole_groups():
    data = LabelledSeries.check(np.ones((10, 4)), None, "P0")
    order, training = anomalies.held_out_last(data.grouped(list("bbaabbcacc"), "P0"), 0.2)
    assert (order[:training].tolist(), order[training:].tolist()) == ([0, 1, 4, 5, 2, 3, 7], [6, 8, 9])
    assert anomalies.held_out_last(data, 0.2)[1] == 8
