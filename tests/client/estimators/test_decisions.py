"""Class weights and stored thresholds, in the SDK and the commands."""

import copy
import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from fedtsc_client import DataError, FedEnsembleClassifier, FedIntervalClassifier, load_model
from fedtsc_client.models.class_weights import weights_of
from fedtsc_client.models.threshold import Threshold
from fedtsc_node import LocalFederation

from support.nodes import fedtsc

pytestmark = pytest.mark.filterwarnings("error")


def overlapping(count, seed):
    """Shares of 4 : 1 : 1, with labels that sort otherwise as numbers than as text."""
    codes = np.resize([0, 0, 0, 0, 1, 2], count)
    X = np.random.default_rng(seed).normal(size=(count, 16)) + 0.5 * np.array([0, 1, -1])[codes, None]
    return X, np.array([2, 10, 30])[codes]


OWN, (X, y) = overlapping(48, 0), overlapping(120, 1)


@pytest.fixture(scope="module")
def federation():
    with LocalFederation({}, own=OWN) as federation:
        yield federation


@pytest.fixture(scope="module")
def fitted(federation):
    return {
        "linear": FedEnsembleClassifier(federation, n_candidates=16, n_windows=4, random_state=0).fit(*OWN),
        "forest": FedIntervalClassifier(federation, n_estimators=40, random_state=0).fit(),
    }


@pytest.fixture(params=["linear", "forest"])
def model(fitted, request):
    return copy.copy(fitted[request.param])


@pytest.mark.parametrize(
    ("class_weight", "weights"), [("balanced", [1, 4, 4]), ({np.int64(10): 7}, [1, 7, 1])]
)
def test_weights_multiply_probabilities_and_are_saved_but_not_sent(model, class_weight, weights, tmp_path):
    expected, method, before = model.predict_proba(X) * weights, model.method(), model.predict(X)
    is_forest = model.head_.kind == "forest"
    model.set_params(class_weight=class_weight).save(tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    assert (loaded.class_weight, model.method()) == (class_weight, method)
    assert_allclose(
        loaded.predict_proba(X), expected / expected.sum(axis=1, keepdims=True), atol=1e-3 * is_forest
    )
    row = np.flatnonzero(loaded.predict(X) != before)[0]
    why = loaded.explain(X[row])
    assert why.label == loaded.predict(X)[row]
    assert_allclose(why.base + why.contributions.sum(), why.score)
    share = why.score if is_forest else expit(why.score)
    assert_allclose(share, loaded.predict_proba(X)[row].max())


def test_family_scores_add_up_to_the_weighted_log_odds(fitted):
    model = copy.copy(fitted["linear"]).set_params(class_weight="balanced")
    assert_allclose(expit(sum(model.family_scores(X).values())), model.predict_proba(X))


def test_balanced_counts_a_class_that_p0_lacks_as_its_rarest():
    assert weights_of("balanced", ["a", "b", "c"], 2, np.array([8, 2, 0])).tolist() == [1.25, 5, 5]


def test_an_older_model_has_no_shares_to_balance():
    stored = Path(__file__).parents[2] / "stored"
    expected = json.loads((stored / "expected.json").read_text())
    model = load_model(stored / f"{next(iter(expected['probabilities']))}.fedtsc")
    with pytest.raises(DataError, match="this older model lacks"):
        model.set_params(class_weight="balanced").predict(expected["series"])


@pytest.mark.parametrize(
    ("class_weight", "message"),
    [
        ("balance", 'must be None, "balanced" or a mapping'),
        ({2: 0}, r"class_weight\[2\] must be a number"),
        ({11: 3}, r"names \['11'\], but the classes are \['10', '2', '30'\]"),
    ],
)
def test_bad_weights_are_refused_before_the_job(federation, class_weight, message, monkeypatch):
    monkeypatch.setattr(FedIntervalClassifier, "_fit", lambda *_: pytest.fail("a job was started"))
    for arrays in (OWN, ()):
        with pytest.raises(DataError, match=message):
            FedIntervalClassifier(federation, class_weight=class_weight).fit(*arrays)


def test_a_weight_for_a_class_that_no_party_has_gets_a_warning(federation):
    with pytest.warns(UserWarning, match=r"names \['4'\], which no party has"):
        FedIntervalClassifier(federation, n_estimators=1, class_weight={2: 1, 10: 1, 30: 1, 4: 9}).fit(*OWN)


def test_a_threshold_leaves_room_for_the_next_series():
    probabilities, is_label = np.r_[82:101, 1:100] / 100, np.arange(118) < 19
    expected = Threshold(1, 0.83, 18 / 19, 17 / 99, 19, 99)
    assert Threshold.choose(1, probabilities, is_label, 0.9, None) == expected
    assert Threshold.choose(1, probabilities, is_label, None, 0.01).probability == np.nextafter(0.99, 1)
    with pytest.raises(DataError, match="only by calling every series 1"):
        Threshold.choose(1, probabilities * 0, is_label, 0.9, None)
    with pytest.raises(DataError, match="only by finding no series of 1"):
        Threshold.choose(1, probabilities * 0 + 1, is_label, None, 0.1)


def test_a_threshold_is_used_saved_and_cleared_by_fit(model, tmp_path):
    before = model.predict(X)
    model.choose_threshold(X, y, 10, recall=0.8).save(tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    after = loaded.predict(X)
    assert loaded.threshold_ == model.threshold_
    assert_array_equal(after == 10, model.predict_proba(X)[:, 1] >= model.threshold_.probability)
    assert np.mean(after[y == 10] == 10) == model.threshold_.recall >= 0.8
    assert loaded.score(X, y) == np.mean(after == y)
    row = np.flatnonzero(after != before)[0]
    assert loaded.explain(X[row]).label == after[row]
    with pytest.raises(DataError, match="class_weight has changed"):
        loaded.set_params(class_weight="balanced").predict(X)
    assert model.fit(*OWN).threshold_ is None


@pytest.mark.parametrize(
    ("label", "target", "message"),
    [
        (10, {"recall": 0.99}, "needs at least 99 held-out series of 10, not 20"),
        (10, {"false_alarms": 0.001}, "needs at least 999 held-out series that are not 10, not 100"),
        (10, {"recall": 1}, "over 0 and under 1"),
        (10, {}, "either recall or false_alarms"),
        (11, {"recall": 0.5}, "11 is not one of the classes"),
    ],
)
def test_a_target_that_cannot_be_supported_is_refused(fitted, label, target, message):
    with pytest.raises(DataError, match=message):
        fitted["forest"].choose_threshold(X, y, label, **target)


def test_the_commands_weigh_classes_and_store_a_threshold(tmp_path):
    own, held, path = tmp_path / "own.npz", tmp_path / "held.npz", tmp_path / "model"
    np.savez(own, X=OWN[0], y=OWN[1])
    np.savez(held, X=X, y=y)
    small = ("--set", "n_candidates=16", "--set", "random_state=0")
    fedtsc("fit", own, "-o", path, "--class-weight", "balanced", *small)
    assert "on 1.0% of the other 100" in fedtsc(
        "threshold", path, held, "--class", 10, "--false-alarms", 0.02
    )
    model = load_model(path)
    expected = model.predict(X).tolist()
    assert model.class_weight == "balanced"
    assert json.loads(fedtsc("predict", path, held, "--json"))["labels"] == expected
    assert [int(row.split(",")[1]) for row in fedtsc("predict", path, held).splitlines()[1:]] == expected
    assert json.loads(fedtsc("evaluate", path, held, "--json"))["accuracy"] == np.mean(expected == y)
    fedtsc("threshold", path, held, "--class", 10, exit_code=2)
    fedtsc("threshold", path, "--clear")
    assert load_model(path).predict(X).tolist() != expected
