"""Input that is not like the training data, and training data with no signal."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fedtsc_client import DataError, FedEnsembleClassifier, FedWeaselClassifier, InputWarning, load_model
from fedtsc_client.data.flatness import steadied
from fedtsc_client.models.profile import Profile, Sign
from fedtsc_node import LocalFederation

from support.samples import planted

pytestmark = pytest.mark.filterwarnings("error")


def pumps(count, seed):
    X, y = planted(count, seed, channels=2)
    X[:, 0] += 20
    return X, y


@pytest.fixture(scope="module")
def federation():
    X, y = pumps(8, 1)
    with LocalFederation({"north": (X * [[1000], [1]], y)}, release="model") as federation:
        yield federation


@pytest.fixture(scope="module")
def model(federation):
    model = FedEnsembleClassifier(federation, partners=[], n_candidates=32, n_windows=8, random_state=0)
    return model.fit(*pumps(12, 0), ["temp", "flow"])


def test_ordinary_series_gaps_and_short_series_pass_in_silence(model):
    X, _ = pumps(200, 9)
    X[::2, :, 5:9] = np.nan
    assert len(model.predict([*X, X[0, :, :1]])) == 201


@pytest.mark.parametrize(
    ("change", "sign"),
    [
        (lambda values: values * np.nan, "has no values"),
        (lambda values: values * 0, "is stuck at one value"),
        (lambda values: values * 1.8 + 32, "is far from its level in training"),
        (lambda values: (values - 20) / 1000 + 20, "varies far more or less than in training"),
        (lambda values: (values - 20) * 1000 + 20, "varies far more or less than in training"),
    ],
)
def test_a_warning_names_the_channel_and_counts_the_series(model, change, sign):
    X, _ = pumps(10, 9)
    X[[3, 7], 0] = change(X[[3, 7], 0])
    with pytest.warns(InputWarning) as caught:
        model.predict(X)
    assert [(str(each.message).split(". ")[0], each.filename) for each in caught] == [
        (f"'temp' {sign} in 2 of 10 series (series 3, 7)", __file__)
    ]


def test_a_wholly_empty_channel_is_refused_by_a_saved_model_too(model, tmp_path):
    X, _ = pumps(5, 9)
    X[:, 1] = np.nan
    model.save(tmp_path / "model")
    with pytest.raises(DataError, match="no values for 'flow' in any of its 5 series"):
        load_model(tmp_path / "model").predict(X)
    with pytest.warns(InputWarning, match="'flow' is empty"):
        model.explain(X[0])


def test_the_profile_is_of_p0_s_series_and_not_the_partners(federation):
    model = FedWeaselClassifier(federation, n_windows=2, n_steps=2, random_state=0).fit(*pumps(8, 0))
    with pytest.warns(InputWarning, match="'channel 0' is far from its level in training in 4 of 4"):
        model.predict(pumps(4, 9)[0] * [[1000], [1]])


@pytest.mark.parametrize(("value", "sign"), [(np.nan, Sign.MISSING), (20, Sign.STUCK)])
def test_what_p0_s_series_show_at_times_is_reported_only_in_excess(value, sign):
    def with_every(step, seed):
        X, _ = pumps(40, seed)
        X[::step, 0] = value
        return X

    profile = Profile.of(with_every(5, 0))
    assert list(profile.departures(with_every(4, 9))) == []
    assert [(each.sign, len(each.rows)) for each in profile.departures(with_every(1, 9))] == [(sign, 40)]
    assert list(Profile.of(with_every(1, 0)).departures(with_every(1, 9))) == []


@pytest.mark.parametrize(
    ("X", "state"),
    [(np.arange(8.0)[:, None] * np.ones(20), "flat"), ([np.sin(np.arange(20))] * 8, "identical")],
)
def test_training_data_with_no_signal_gets_a_warning(federation, X, state):
    with pytest.warns(InputWarning, match=f"P0's series are all {state}"):
        FedWeaselClassifier(federation, partners=[], n_windows=2, n_steps=2).fit(X, [0, 1] * 4)


def test_flat_series_are_named_when_they_leave_no_word(federation):
    model = FedWeaselClassifier(federation, partners=[], min_support=9)
    with pytest.warns(InputWarning, match="are all flat"), pytest.raises(DataError, match="no word occurs"):
        model.fit(np.arange(8.0)[:, None] * np.ones(20), [0, 1] * 4)


@pytest.mark.parametrize("level", [20.1, np.float32(20.1), 0.0, -1e9 / 3])
def test_a_flat_series_has_the_same_features_if_its_last_bit_jitters(model, level):
    flat = np.full((1, 2, 40), level)
    step = np.spacing(flat) if level else 0.1 + 0.2 - 0.3
    jittery = flat + step * np.random.default_rng(0).integers(-1, 2, flat.shape).astype(flat.dtype)
    assert np.ptp(jittery) > 0
    for family in model.features_:
        assert_array_equal(family.transform(jittery.astype(float)), family.transform(flat.astype(float)))


def test_small_moves_on_a_large_level_are_not_jitter():
    series = np.array([[[1e9, 1e9 + 1e-5, 1e9], [1e7, 1e7 + 1, 1e7], [0, 1e-30, 0]]])
    assert_array_equal(steadied(series, np.array([1, 1, 1e-30])), series)
