"""A classifier's figures on a test set, and whether their intervals can be trusted."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import binomtest
from sklearn import metrics

from fedtsc_client import DataError
from fedtsc_client.data.labels import describe
from fedtsc_client.estimators.classifier import FederatedClassifier
from fedtsc_client.models.classes import Classes
from fedtsc_client.models.schema import Schema
from fedtsc_client.reporting.confidence import mean_over_classes


class Threshold(FederatedClassifier):
    """Reads the probability of its second class from one channel of a series of one sample."""

    partners = _profile = None

    def __init__(self, channel=0, names=("normal", "seizure"), channels=("a", "b")):
        self.channel, self._classes = channel, Classes(list(map(describe, names)))
        self.classes_, self.schema_ = self._classes.sorted, Schema(2, 1, False, channels)
        self.report_ = SimpleNamespace(series={"P0": 1, "north": 1})

    def _probabilities(self, series):
        return np.hstack([1 - series[:, self.channel], series[:, self.channel]])


def ward():
    """5% seizures. The first channel misses 10 of the 30 with 2 false alarms, and the second misses 24."""
    rng, y = np.random.default_rng(0), np.array(["seizure"] * 30 + ["normal"] * 570)
    X = rng.uniform(0, 0.4, (600, 2, 1))
    X[10:32, 0] += 0.55
    X[24:30, 1] += 0.55
    return X, y


def exact(hits, trials):
    return (hits / trials, *binomtest(hits, trials).proportion_ci())


def test_missed_seizures_are_plain_to_see():
    X, y = ward()
    found = Threshold().evaluate(X, y, alone=Threshold(1))
    seizure = found.model.classes["seizure"]
    assert_allclose(seizure.recall, exact(20, 30))
    assert_allclose(seizure.precision, exact(20, 22))
    assert_allclose(found.model.accuracy, exact(588, 600))
    assert_allclose(found.alone.classes["seizure"].recall, exact(6, 30))
    assert_allclose(
        [found.model.balanced_accuracy.value, seizure.average_precision.value],
        [
            metrics.balanced_accuracy_score(y, Threshold().predict(X)),
            metrics.average_precision_score(y == "seizure", X[:, 0, 0]),
        ],
    )
    assert found.gain.value == pytest.approx((14 / 30 - 2 / 570) / 2)
    lines = str(found).splitlines()
    assert lines[0].split() == ["federated", "alone"]
    assert lines[1].split()[:3] == ["balanced", "accuracy", "83.2%"]
    for sentence in ("'seizure': 10 of its 30 series are missed", "95.0% accuracy", "This model is better"):
        assert sentence in str(found)
    assert "This model is worse" in str(Threshold(1).evaluate(X, y, alone=Threshold()))
    assert [axes.get_title() for axes in found.plot().axes] == ["seizure", "normal"]


def test_more_windows_of_the_same_groups_narrow_no_interval():
    X, y = ward()
    rows = np.repeat(np.arange(600), 5)
    once = Threshold().evaluate(X, y, alone=Threshold(1))
    cut = Threshold().evaluate(X[rows], y[rows], [f"run {row}" for row in rows], Threshold(1))
    assert (cut.series, cut.groups) == (3000, 600)
    assert_allclose(cut.gain, once.gain)
    for figure in ("balanced_accuracy", "accuracy"):
        assert_allclose(getattr(cut.model, figure), getattr(once.model, figure))
    for figure in ("recall", "precision", "average_precision"):
        assert_allclose(*(getattr(one.model.classes["seizure"], figure) for one in (cut, once)))


def test_one_event_that_is_all_found_or_all_missed_proves_little():
    X, y = ward()
    rows, groups = np.r_[10:24, 40:100], np.r_[[0] * 14, 1:61]
    found = Threshold().evaluate(X[rows], y[rows], groups, Threshold(1))
    assert_allclose(found.model.classes["seizure"].recall, (1, 0.025, 1))
    assert_allclose(found.alone.classes["seizure"].recall, (0, 0, 0.975))
    assert found.model.balanced_accuracy.low < 0.52
    assert "cannot tell the two apart" in str(found)
    assert "undefined" in str(found)
    as_json = json.loads(json.dumps(found.as_json(), allow_nan=False))
    assert as_json["scores"]["alone"]["classes"]["seizure"]["precision"] is None


@pytest.mark.parametrize("recall", [0.6, 0.97])
def test_the_interval_covers_when_a_patient_is_right_or_wrong_in_every_class(recall):
    rng, covered = np.random.default_rng(0), 0
    for _ in range(150):
        groups = np.repeat(np.arange(20), rng.integers(5, 40, 20))
        found = mean_over_classes(
            (rng.random(20) < recall)[groups], rng.integers(4, size=len(groups)), groups
        )
        covered += found.low <= recall <= found.high
    assert covered >= 0.95 * 150


def test_small_classes_with_an_error_each_are_no_surer_than_all_their_series_together():
    found = mean_over_classes(np.arange(12) % 3 > 0, np.arange(12) // 3, np.arange(12))
    assert found.high == pytest.approx(exact(8, 12)[2])


def test_models_and_labels_that_differ_in_classes_spelling_and_channel_order():
    X, y = ward()
    same = Threshold(1, ("Normal", " SEIZURE"), ("b", "a"))
    assert Threshold().evaluate(X, np.char.upper(y), alone=same).gain.value == 0
    found = Threshold().evaluate(X, ["new", *y[1:]], alone=Threshold(1, ("normal", "other")))
    recalls = {name: one.recall.value for name, one in found.alone.classes.items()}
    assert recalls == pytest.approx({"normal": 1, "seizure": 0, "other": np.nan, "new": 0}, nan_ok=True)
    assert found.model.balanced_accuracy.value == pytest.approx((568 / 570 + 20 / 29 + 0) / 3)


def test_bad_input_is_named():
    X, y = ward()
    for arguments, cause in [
        ((None,), "no labels"),
        ((y[1:],), "600 series need as many labels"),
        ((y, [1, 2]), "600 series need one group each"),
        ((y, None, "alone.fedtsc"), "a str cannot be compared"),
    ]:
        with pytest.raises(DataError, match=cause):
            Threshold().evaluate(X, *arguments)
    with pytest.raises(DataError, match="two classes"):
        Threshold().evaluate(X[:30], y[:30]).plot()
