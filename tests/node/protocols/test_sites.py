"""Sites that differ: scales, the comparison of sites, intercepts, sampling for trees, and P0's last check."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fedtsc_client import FedIntervalClassifier, FedWeaselClassifier
from fedtsc_client.data.series import LabelledSeries
from fedtsc_client.methods.catalogue import decode_part
from fedtsc_client.methods.heads import linear
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.protocols.features import FeatureBlock, Purpose, held_in_the_clear
from fedtsc_node.protocols.forest.sampling import tree_members, usable_series
from fedtsc_node.protocols.linear import kernels, logistic
from fedtsc_node.protocols.sites.anchor import own_scales, p0_scales
from fedtsc_node.protocols.sites.guard import clearly_worse
from fedtsc_node.protocols.sites.vetting import vet
from fedtsc_node.protocols.words.transform import word_features
from fedtsc_node.training.pipeline import train

from support.parties import Parties
from support.samples import levels, planted
from support.transcripts import assert_same_sizes, assert_transcript_looks_random

INTERVALS = FedIntervalClassifier(head="linear", n_steps=16).method()
OWN, (X, y) = levels(24, 0), levels(45, 1)
PARTNERS = {
    "alike": (X, y),
    "in Fahrenheit": (1.8 * X + 32, y),
    "in millivolts": (X / 1000, y),
    "with only the loudest class": (X[y == 2], y[y == 2]),
    "with shifted codes": (X, (y + 1) % 3),
    "with two codes swapped": (X, np.array([1, 0, 2])[y]),
    "with a few wrong labels": (X, np.where(np.arange(45) < 9, (y + 1) % 3, y)),
    "with a dead sensor": (0 * X + 7, y),
    "with a dead sensor that jitters": (np.where(X > 20, 7, np.nextafter(7, 8)), y),
    "with only noise": (np.random.default_rng(0).normal(20, 2, X.shape), y),
}


def test_scales_come_from_p0_alone_and_are_rounded(parties):
    shares = [OWN, *[PARTNERS["in millivolts"]] * (parties.size - 1)]
    exact = own_scales(*OWN)
    for centres, spreads in parties.run_job(p0_scales, shares, INTERVALS):
        assert_allclose(spreads, exact.spreads, rtol=1 / 16)
        assert abs(centres - exact.centres) <= exact.spreads / 16
        assert (16 * np.frexp(spreads)[0]) % 1 == 0 and centres * 8 / 2 ** np.floor(np.log2(spreads)) % 1 == 0


def test_a_party_s_scales_do_not_follow_its_class_shares():
    many, codes = levels(600, 2)
    rows = (codes == 0) | (np.arange(600) < 60)
    assert_allclose(own_scales(many[rows], codes[rows]), own_scales(many, codes), rtol=0.1)


@pytest.mark.parametrize(
    ("partner", "conflict", "realigns"),
    [
        ("alike", None, False),
        ("in Fahrenheit", None, True),
        ("in millivolts", None, True),
        ("with only the loudest class", None, False),
        ("with a few wrong labels", None, False),
        ("with only noise", None, False),
        ("with shifted codes", pb.LeftOut.CONTRADICTS, False),
        ("with two codes swapped", pb.LeftOut.CONTRADICTS, False),
        ("with a dead sensor", pb.LeftOut.FLAT, False),
        ("with a dead sensor that jitters", pb.LeftOut.FLAT, False),
    ],
)
def test_each_kind_of_partner_is_kept_realigned_or_left_out(pair, partner, conflict, realigns):
    at_p0, at_partner = pair.run_job(vet, [OWN, PARTNERS[partner]], INTERVALS)
    assert at_p0.kept == at_partner.kept == ([0, 1] if conflict is None else [0])
    assert at_p0.conflicts == at_partner.conflicts == ({} if conflict is None else {1: conflict})
    assert at_p0.realigned_from is None and bool(at_partner.realigned_from) == realigns
    if realigns:
        assert_allclose(at_partner.aligned(PARTNERS[partner][0]), X, atol=0.1 * np.ptp(X))


def test_classes_under_the_owner_s_floor_in_groups_decide_nothing(pair):
    def protocol(session):
        if not session.group.leads:
            session.data = session.data.grouped(np.arange(45) % 6, "the partner")
        return vet(session).kept

    assert pair.run_job(protocol, [OWN, PARTNERS["with shifted codes"]], INTERVALS) == [[0, 1]] * 2


def test_other_partners_learn_who_is_left_out_but_not_why():
    with Parties(3) as parties:
        found = parties.run_job(vet, [OWN, PARTNERS["with shifted codes"], PARTNERS["alike"]], INTERVALS)
    assert [one.kept for one in found] == [[0, 2]] * 3
    assert [list(one.conflicts) for one in found] == [[1], [1], []]


def test_the_comparison_s_traffic_shows_nothing_of_its_outcome():
    transcripts = []
    for partner in ("alike", "in Fahrenheit", "with shifted codes", "with a dead sensor"):
        with Parties(2, record=True) as parties:
            parties.run_job(vet, [OWN, PARTNERS[partner]], INTERVALS)
            transcripts.append({link: list(messages) for link, messages in parties.sent.items()})
        assert_same_sizes(transcripts[0], transcripts[-1])
    assert_transcript_looks_random(transcripts[0])


def recalls_of_a_head(parties, sizes):
    """Two classes that overlap, with more features than series. `sizes` is each party's two counts."""
    rng = np.random.default_rng(0)
    direction = rng.choice([-3, 3], 300)

    def draw(counts):
        codes = np.repeat([0, 1], counts)
        return (rng.normal(0, 30, (len(codes), 300)) + np.outer(2 * codes - 1, direction)).clip(
            -127, 127
        ), codes

    shares, (rows, codes) = [draw(counts) for counts in sizes], draw([300, 300])

    def protocol(session):
        matrix = held_in_the_clear(session, session.series[:, 0].astype(int))
        return logistic.fit_linear(session, [FeatureBlock(matrix, None, 127 * 300**0.5)])

    head = parties.run_job(protocol, shares, pb.Method(linear=linear.parameters()))[0]
    return [np.mean(head.scores(rows[codes == code]).argmax(axis=1) == code) for code in (0, 1)]


@pytest.mark.parametrize("gram", [True, False])
@pytest.mark.parametrize(
    "sizes", [[(15, 15), (150, 3)], [(40, 3), (20, 57)]], ids=["at the partner", "at P0"]
)
def test_a_rare_class_survives_in_a_linear_head(pair, monkeypatch, sizes, gram):
    monkeypatch.setattr(kernels, "gram_is_cheaper", lambda *_: gram)
    assert min(recalls_of_a_head(pair, sizes)) > 0.65


def test_a_class_that_p0_lacks_is_not_held_down_by_its_intercept(pair):
    assert min(recalls_of_a_head(pair, [(40, 0), (20, 60)])) > 0.65


def members(pair, codes, groups=None, jobs=200, whole_groups=True, **parameters):
    """Of 200 trees, from so many jobs."""

    def protocol(session):
        if groups is not None and not session.group.leads:
            session.data = session.data.grouped(groups, "the partner")
        return np.vstack(
            [tree_members(session, usable_series(session, whole_groups), 200 // jobs) for _ in range(jobs)]
        )

    shares = [(np.zeros((40, 4)), np.arange(40) < 2), (np.zeros((len(codes), 4)), codes.astype(bool))]
    own, partner = pair.run_job(protocol, shares, FedIntervalClassifier(**parameters).method())
    assert own.all()
    return partner


def test_a_partner_thins_a_class_for_trees_only_if_it_would_drown_the_rest(pair):
    assert members(pair, np.arange(100) < 25).all()
    given = members(pair, np.arange(100) < 5)
    assert given[:, :5].all() and given[:, 5:].sum(axis=1).mean() == pytest.approx(5, abs=0.6)
    assert members(pair, np.zeros(100)).sum(axis=1).mean() == pytest.approx(16, abs=1.5)


@pytest.mark.parametrize(
    "groups", [None, np.arange(300) // 5, np.arange(300) % 60], ids=["none", "pure", "mixed"]
)
@pytest.mark.parametrize("whole_groups", [True, False])
def test_every_tree_of_a_job_gets_the_same_series(pair, groups, whole_groups):
    given = members(pair, np.arange(300) < 10, groups, jobs=1, whole_groups=whole_groups)
    assert 0 < given[0].sum() < 100 and (given == given[0]).all()


def test_thinning_counts_groups_so_a_long_event_crowds_out_no_short_one(pair):
    groups = np.append(np.zeros(500, int), np.arange(1, 31))
    given = members(pair, groups > 10, groups, jobs=1)[0]
    assert set(groups[given]) == set(groups)
    given = members(pair, np.arange(300) < 15, np.arange(300) // 5).reshape(200, 60, 5)
    assert_array_equal(given.all(axis=2), given.any(axis=2))
    assert given[:, 3:, 0].sum(axis=1).mean() == pytest.approx(3, abs=0.6)


def test_a_class_that_is_rare_in_every_group_is_not_drowned(pair):
    given = members(pair, np.arange(1200) < 36, np.arange(1200) % 12, jobs=1)[0]
    assert given[:36].all() and 12 <= given[36:].sum() < 2 * 36


def test_thinning_is_the_same_whichever_spellings_p0_tells_apart(pair):
    labels = np.repeat(["Fault", "fault", "ok"], [100, 100, 10])

    def given(merged):
        shares = [(np.zeros((3, 4)), ["Fault", "fault", "ok"]), (np.zeros((210, 4)), merged)]
        return pair.run_job(lambda s: usable_series(s, True), shares, FedIntervalClassifier().method())[1]

    assert_array_equal(given(labels), given(np.char.lower(labels)))
    assert given(labels).sum() < 40


def test_one_series_stands_for_each_group_where_repeats_cannot_be_counted(pair):
    codes, groups = np.arange(60) % 2, np.arange(60) % 6
    given = members(pair, codes, groups, whole_groups=False)
    assert_array_equal(given @ np.eye(6)[groups], np.ones((200, 6)))
    assert given.any(axis=0).all() and members(pair, codes, groups).all()
    assert members(pair, codes, groups, whole_groups=False, min_samples_leaf=1).all()


@pytest.mark.parametrize(
    ("groups", "any_kept"), [(None, True), (np.arange(20) % 5, True), (np.arange(20) % 2, False)]
)
def test_a_word_s_support_counts_groups(pair, groups, any_kept):
    def protocol(session):
        session.data = LabelledSeries.check(*planted(20, 0), "a party").grouped(groups, "a party")
        return word_features(session, p0_scales(session), Purpose()).columns

    method = FedWeaselClassifier(n_windows=2).method()
    assert bool(pair.run_job(protocol, [planted(20, 0)] * 2, method)[0]) == any_kept


def test_clearly_worse_weighs_classes_alike_and_allows_for_chance():
    codes = np.repeat([0, 1], [200, 8])
    assert clearly_worse(codes, 0 * codes, codes)
    assert not clearly_worse(codes, np.where(np.arange(208) < 206, codes, 0), codes)
    assert not clearly_worse(codes, codes, 0 * codes)


@pytest.mark.parametrize(
    ("labels", "falls_back"), [("true", False), ("mostly of a class that P0 lacks", True)]
)
def test_p0_gets_its_own_model_in_place_of_a_clearly_worse_one(pair, labels, falls_back):
    series, codes = levels(300, 3)
    codes = codes if labels == "true" else np.where(np.arange(300) < 234, 3, codes)
    method = FedIntervalClassifier(features="tsf", n_estimators=9, max_depth=3).method()
    result = pair.run_job(train, [OWN, (series, codes)], method)[0].result
    assert result.fell_back == falls_back
    scores = decode_part(result.head).scores(decode_part(result.features[0]).transform(X))
    assert np.mean(scores.argmax(axis=1) == y) > 0.85
