"""The SDK against real daemons, with data as it comes."""

import datetime
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from fedtsc_client import (
    DataError,
    FedEnsembleClassifier,
    FedIntervalClassifier,
    FedShapeletClassifier,
    FedWeaselClassifier,
)
from fedtsc_client.methods.disclosures import Disclosure
from fedtsc_client.models.features.shapelets import Windows, WindowShape
from fedtsc_node import LocalFederation

from support.openings import documented, ledger
from support.samples import QUICK, planted

pytestmark = pytest.mark.filterwarnings("error")


def fit(partners, X, y, **parameters):
    with LocalFederation(partners, release="model") as federation:
        return FedShapeletClassifier(federation, **QUICK | parameters).fit(X, y)


@pytest.fixture(scope="module")
def federation():
    partners = {"north": planted(12, 1, (0, 1)), "south": planted(12, 2, (1, 2))}
    with LocalFederation(partners, own=planted(8, 0), release="model") as federation:
        yield federation


@pytest.fixture(scope="module")
def model(federation):
    return FedShapeletClassifier(federation, **QUICK).fit(*planted(8, 0))


def test_p0_learns_a_class_that_it_lacks(model):
    X, y = planted(90, 9, (0, 1, 2))
    assert list(model.classes_) == [0, 1, 2]
    assert model.score(X, y) > 0.9
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)
    assert_array_equal(model.predict(X[:, 0]), model.predict(X))
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))


def test_the_report_covers_all_parties(model):
    report = model.report_
    assert report.series == {"P0": 8, "north": 12, "south": 12}
    assert report.seconds > 0 and report.cpu_seconds > 0.2
    assert report.bytes_sent > 6 * 1_184_000  # well past the keys' set-up on every link
    assert report.rounds > 5 * QUICK["n_steps"]


def test_the_documented_table_lists_every_possible_opening():
    assert documented() == {(entry.label, entry.who.value) for entry in Disclosure}


@pytest.mark.parametrize(
    ("estimator", "rows"),
    [
        (FedShapeletClassifier(n_candidates=8, n_steps=1), ["shapelets", "linear head"]),
        (FedShapeletClassifier(head="forest", n_estimators=3, n_candidates=8), ["shapelets", "forest"]),
        (FedIntervalClassifier(n_estimators=3), ["intervals", "forest"]),
        (FedIntervalClassifier(head="linear", n_steps=3), ["intervals", "linear head"]),
        (FedWeaselClassifier(n_windows=4, n_steps=3), ["words", "linear head"]),
        (FedWeaselClassifier(variant="paper", n_windows=1, n_steps=3), ["words", "linear head"]),
        (
            FedEnsembleClassifier(n_candidates=16, n_windows=4, n_steps=3, time_limit=3600),
            ["shapelets", "intervals", "words", "linear head", "time contract"],
        ),
    ],
)
def test_the_ledger_equals_the_documented_table(federation, estimator, rows):
    partners = None if "time contract" in rows else ["north"]
    assert ledger(estimator.set_params(federation=federation, partners=partners).fit()) == documented(
        "any job", *rows, release="model"
    )


def test_fit_without_arrays_uses_the_registered_set(federation):
    model = clone(FedShapeletClassifier(federation, partners=["north"], **QUICK)).fit()
    assert model.report_.series == {"P0": 8, "north": 12}
    assert model.score(*planted(60, 9)) > 0.9


def test_p0_alone_sends_nothing_and_random_state_fixes_its_model():
    models = [fit({}, *planted(20, 0), random_state=state) for state in (0, 0, 1)]
    assert models[0].report_.bytes_sent == models[0].report_.rounds == 0
    assert models[0].score(*planted(60, 9)) > 0.9
    assert_array_equal(models[0].head_.weights, models[1].head_.weights)
    assert not np.array_equal(models[0].features_[0].values, models[2].features_[0].values)


@pytest.mark.parametrize(("scale", "offset"), [(1e9, 0), (1e-9, 0), (1e-3, 1e9), (1e140, 0)])
def test_any_units_keep_both_shape_and_level(scale, offset):
    def data(count, seed):
        X, y = planted(count, seed, (0, 1, 1), channels=2)
        # The third class differs from the second only by its level.
        X[2::3] += 2
        y[2::3] = 2
        X[:, 1] = X[:, 1] * scale + offset
        return X, y

    assert fit({"north": data(24, 1)}, *data(12, 0)).score(*data(90, 9)) > 0.9


def test_flat_windows_flat_series_and_a_channel_that_mostly_rests():
    def data(count, seed):
        rng = np.random.default_rng(seed)
        X, y = np.zeros((count, 2, 40)), np.arange(count) % 3
        X[np.arange(count), 1, rng.integers(1, 39, count)] = y**2 * rng.uniform(0.9, 1.1, count) * 1e-6
        return X, y

    # A model blind to the spikes' height would score two thirds.
    assert fit({"north": data(60, 1)}, *data(12, 0), n_candidates=512).score(*data(90, 9)) > 0.85


def test_series_that_are_all_constant_give_the_class_shares():
    X, y = np.full((12, 20), 3.0), np.arange(12) % 4 == 0
    with pytest.warns(UserWarning, match="P0's series are all flat|north was left out"):
        model = fit({"north": (X, y)}, X, y)
    assert_allclose(model.predict_proba(X[:1]), [[0.75, 0.25]], atol=0.05)


@pytest.mark.parametrize("party", [0, 1])
def test_one_wildly_noisy_series_does_no_harm(party):
    shares = [planted(10, 0), planted(20, 1)]
    shares[party][0][3] = np.random.default_rng(0).normal(0, 1e6, 40)
    assert fit({"north": shares[1]}, *shares[0]).score(*planted(100, 9)) > 0.95


def test_p0_may_have_one_series():
    assert fit({"north": planted(30, 1)}, *planted(1, 0)).score(*planted(100, 9)) > 0.9


@pytest.mark.parametrize("length", [1, 2, 3, 5, 12])
def test_short_series_with_a_signal_in_the_last_sample(length):
    def data(count, seed):
        X, y = np.random.default_rng(seed).normal(0, 0.3, (count, length)), np.arange(count) % 2
        X[:, -1] += 3 * y
        return X, y

    assert fit({"north": data(20, 1)}, *data(10, 0), n_candidates=512).score(*data(100, 9)) > 0.9


@pytest.mark.parametrize("length", [11, 12])
def test_the_joint_model_s_windows_reach_the_last_sample(length):
    series = np.zeros((2, 1, length))
    series[1, 0, -1] = 1
    shape = WindowShape(channel=0, length=7, dilation=1, normalised=False, stride=2)
    windows = Windows(series, np.zeros(1), np.ones(1))
    last = windows.pieces(shape, np.array([1]), np.array([length - 7]))
    flat, marked = windows.least_distances(shape, last)[:, 0]
    assert marked == 0 < flat and windows.matrix(shape).shape[2] == shape.count(length)


DAY = datetime.date(2020, 1, 1)


@pytest.mark.parametrize(
    ("own", "theirs", "expected"),
    [
        (["ok", "é,\n"], ["a longer name", "ok"], ["a longer name", "ok", "é,\n"]),
        ([10, -2], [3.0, 10.0], [-2, 3, 10]),
        ([0.5, 2.0], [2, 7], [0.5, 2.0, 7.0]),
        ([True, False], [0, 1], [False, True]),
        ([1, 2], ["2", "other"], [1, 2, "other"]),
        ([(1, "a"), DAY], [DAY, (1, "a")], [(1, "a"), DAY]),
    ],
)
def test_labels_come_back_as_given(own, theirs, expected):
    X, _ = planted(8, 0)
    model = fit({"north": (planted(8, 1, (2, 3))[0], theirs * 4)}, X, own * 4, n_candidates=32, n_steps=8)
    assert [(type(c), c) for c in model.classes_.tolist()] == [(type(c), c) for c in expected]
    assert model.predict(X).tolist() == own * 4
    assert model.score(X, own * 4) == 1


def test_a_partner_holds_back_small_classes():
    X, y = planted(12, 1)
    y[:2] = 2
    with pytest.warns(UserWarning) as caught:
        model = fit({"north": (X, y), "south": planted(4, 2)}, *planted(6, 0))
    assert [str(warning.message) for warning in caught] == [
        "north holds back its classes of under 3 series: ['2']",
        "south holds back its classes of under 3 series: ['0', '1']",
        "south took no part: it held back all of its classes as too small",
    ]
    assert list(model.classes_) == [0, 1]
    assert model.report_.series == {"P0": 6, "north": 10}


def with_value(value):
    X, y = planted(6, 0)
    X[4, 0, 7] = value
    return X, y


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (planted(6, 0, length=41), "north has series of length 41, but P0 of 40"),
        (planted(6, 0, channels=3), r"north has 3 channel\(s\), but P0 has 1"),
        (with_value(np.inf), "north: series 4 has an infinity at sample 7 of channel 0"),
        (with_value(-1e200), "north: series 4 has a value past"),
        ((np.ones((6, 40)), [0] * 5), "north: 6 series need as many labels"),
        ((np.ones((3, 40)), [0, None, 1]), "north: series 1 has no label"),
        ((np.ones(40), [0]), "north: expected a non-empty array"),
        (([["a", "b"]], [0]), "north: the series must hold only real numbers"),
        (planted(6, 0, classes=(0,)), "the series of P0, north have only one class"),
    ],
)
def test_bad_data_names_the_party_and_the_cause(data, message):
    with pytest.raises(DataError, match=message):
        fit({"north": data}, *planted(6, 0, classes=(0,)))


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"n_candidates": 0}, "n_candidates must be a whole number from 1 to 10,000"),
        ({"n_shapelets": 2000}, "n_shapelets must be a whole number from 1 to 1,024"),
        ({"shapelet_lengths": []}, "number of shapelet_lengths"),
        ({"penalty": float("nan")}, "penalty must be"),
        ({"partners": ["east"]}, "P0 has no peer named 'east'"),
        ({"federation": None}, "federation must be"),
        ({"n_candidates": 10_000}, "40,240,000 series × candidates, past the limit"),
    ],
)
def test_bad_parameters_are_refused(federation, parameters, message):
    with pytest.raises(DataError, match=message):
        FedShapeletClassifier(federation).set_params(**parameters).fit(*planted(4000, 0))


def test_bad_input_to_predict(model):
    with pytest.raises(
        DataError, match=r"1 channel\(s\) of 39 samples, but the model was trained on 1 of 40"
    ):
        model.predict(np.ones((2, 1, 39)))
    with pytest.raises(DataError, match="X has 39 features, but FedShapeletClassifier is expecting 40"):
        model.predict(np.ones((2, 39)))
    with pytest.raises(NotFittedError):
        FedShapeletClassifier().predict(np.ones((2, 40)))
