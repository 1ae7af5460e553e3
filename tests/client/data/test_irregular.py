"""Unequal lengths, gaps, and labels and channels that the parties write differently."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fedtsc_client import (
    DataError,
    FedEnsembleClassifier,
    FedIntervalClassifier,
    FedShapeletClassifier,
    FedWeaselClassifier,
)
from fedtsc_client.data.series import LabelledSeries, completed
from fedtsc_node import LocalFederation
from fedtsc_node.jobs.agreement import declare

from support.samples import QUICK, planted


def ragged(count, seed, longest):
    rng, series = np.random.default_rng(seed), []
    for row in range(count):
        X = planted(1, seed * 1000 + row, (2 * (row % 2),), rng.integers(20, longest), channels=2)[0][0]
        X[rng.random(X.shape) < 0.1] = np.nan
        X[0] = np.nan if row % 5 == 0 else X[0]
        series.append(X)
    return series, np.arange(count) % 2


@pytest.fixture(scope="module")
def federation():
    with LocalFederation(
        {"north": ragged(30, 1, 60), "south": (planted(12, 2, (0, 2), 33, 2)[0], [0, 1] * 6)}
    ) as federation:
        yield federation


@pytest.mark.parametrize(
    "estimator",
    [
        FedShapeletClassifier(**QUICK),
        FedShapeletClassifier(head="forest", n_estimators=15, **QUICK),
        FedIntervalClassifier(n_estimators=15),
        FedWeaselClassifier(n_windows=32, n_steps=16),
        FedEnsembleClassifier(n_candidates=32, n_windows=8, n_steps=16),
    ],
    ids=lambda estimator: type(estimator).__name__ + getattr(estimator, "head", ""),
)
def test_unequal_lengths_and_gaps_in_training_and_prediction(federation, estimator):
    # The ensemble has every family, so it alone needs the partner whose series are all of one length.
    partners = None if isinstance(estimator, FedEnsembleClassifier) else ["north"]
    model = estimator.set_params(federation=federation, partners=partners, random_state=0).fit(
        *ragged(12, 0, 40)
    )
    X, y = ragged(60, 9, 75)
    assert model.n_timepoints_ == 64
    assert model.score(X, y) > 0.85
    # A series' neighbours in a batch must not change its result.
    assert_array_equal(
        model.predict_proba(X[:12]).round(9), np.vstack([model.predict_proba([x]) for x in X[:12]]).round(9)
    )
    assert model.explain(max(X, key=np.size)).saliency.shape[1] > 64


def test_the_declared_length_hides_the_longest_series():
    def declared(*lengths):
        return declare("north", LabelledSeries.check([np.ones(n) for n in lengths], [0, 1], "north"))

    assert declared(5, 321) == declared(384, 100) == declared(340, 341)
    assert (declared(5, 321).length, declared(321, 321).length) == (384, 321)


def test_gaps_become_lines_and_an_absent_channel_its_centre():
    series = np.array([[[np.nan, 1, np.nan, 3, np.nan], [np.nan] * 5]])
    assert completed(series, np.array([0, 7])).tolist() == [[[1, 1, 2, 3, 3], [7] * 5]]


def fit(partner, own, release="model", **options):
    with LocalFederation({"north": partner}, release=release, **options) as federation:
        return FedShapeletClassifier(federation, **QUICK).fit(*own)


def relabelled(data, names):
    return data[0], [names[label] for label in data[1]]


def test_labels_that_differ_in_case_spaces_or_form_are_one_class_in_p0_s_spelling():
    theirs = relabelled(planted(15, 1, (0, 1, 2)), [" bearing  FAULT", "1.0", "New"])
    model = fit(theirs, relabelled(planted(6, 0), ["Bearing fault", "1"]))
    assert model.classes_.tolist() == ["1", "Bearing fault", "New"]
    assert model.score(*relabelled(planted(60, 9, (0, 1, 2)), ["bearing fault", 1.0, "new "])) > 0.9


def test_class_lists_that_barely_overlap_stop_the_job_unless_declared():
    theirs, own = (
        relabelled(planted(8, 1, (2, 3)), [0, 0, "good", "bad"]),
        relabelled(planted(6, 0), ["ok", "fault"]),
    )
    with pytest.raises(
        DataError, match=r"barely overlap: P0 has \['fault', 'ok'\], and north has \['bad', 'good'\]"
    ):
        fit(theirs, own)
    assert len(fit(theirs, own, classes=["ok", "fault"]).classes_) == 4


def test_a_held_back_class_does_not_change_whether_the_lists_overlap():
    theirs = (planted(9, 1)[0], ["good", "bad"] * 4 + ["rare"])
    own = relabelled(planted(6, 0), ["rare", "other"])
    with (
        pytest.warns(UserWarning, match="holds back"),
        pytest.raises(DataError, match=r"north has \['bad', 'good'\]"),
    ):
        fit(theirs, own)


def test_a_small_class_that_takes_part_does_not_change_whether_the_lists_overlap():
    theirs = (planted(9, 1)[0], ["good", "bad"] * 4 + ["rare"])
    with pytest.raises(DataError, match=r"north has \['bad', 'good'\]"):
        fit(theirs, relabelled(planted(6, 0), ["rare", "other"]), release="labels")


def test_named_channels_are_put_in_p0_s_order():
    X, y = planted(20, 1, channels=2)
    own = (*planted(2, 0, channels=2), ["Flow", "Temp"])
    assert fit((X[:, ::-1], y, ["temp", "flow"]), own).score(*planted(60, 9, channels=2)) > 0.9
    with pytest.raises(
        DataError, match=r"north has the channels \['temp', 'load'\], but \['Flow', 'Temp'\] are expected"
    ):
        fit((X, y, ["temp", "load"]), own)
