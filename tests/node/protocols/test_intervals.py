"""Interval features against NumPy and aeon, and both forests through the SDK."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fedtsc_client import DataError, FedIntervalClassifier, FedShapeletClassifier, RefusedError
from fedtsc_client.models.features.intervals import CATCH22_NAMES, Intervals, Spec, Statistic, View
from fedtsc_node import LocalFederation
from fedtsc_node.protocols.intervals.plan import plan_features

from support.parties import Parties
from support.samples import planted

SMALL = {"n_estimators": 25, "n_steps": 24, "random_state": 0}


def unscaled(specs, channels=3):
    return Intervals(np.zeros(channels), np.ones(channels), np.array(specs), *[np.empty(0)] * 3)


def test_statistics_and_their_names():
    X = np.random.default_rng(0).normal(size=(5, 3, 60))
    piece = X[:, 2, 40:57]
    smoothed = (X[:, 0, 15:25] - X[:, 0, 10:20]) / 5
    cases = [
        (
            (2, View.SERIES, 40, 57, Statistic.QUANTILE, 1, 2),
            np.median(piece, 1),
            "median of channel 2, samples 40 to 56",
        ),
        (
            (2, 0, 40, 57, Statistic.QUANTILE_LESS_MEAN, 1, 3),
            np.quantile(piece, 1 / 3, 1) - piece.mean(1),
            "33.3% quantile less mean of",
        ),
        ((2, 0, 40, 57, Statistic.SLOPE), np.polyfit(range(17), piece.T, 1)[0], "slope of"),
        (
            (2, 0, 40, 57, Statistic.INTERQUARTILE_RANGE),
            np.ptp(np.quantile(piece, [0.25, 0.75], 1), axis=0),
            "interquartile range of",
        ),
        (
            (0, View.DIFFERENCES, 12, 22, Statistic.MEAN),
            smoothed.mean(1),
            "mean of the smoothed differences of channel 0",
        ),
        (
            (1, View.SECOND_DIFFERENCES, 0, 58, Statistic.DEVIATION),
            np.diff(X[:, 1], 2).std(1),
            "deviation of the second differences",
        ),
        (
            (1, View.SPECTRUM, 3, 31, Statistic.QUANTILE, 4, 4),
            np.abs(np.fft.rfft(X[:, 1]))[:, 3:].max(1),
            "maximum of the spectrum of channel 1, frequency bins 3 to 30",
        ),
    ]
    part = unscaled([Spec(*spec) for spec, _, _ in cases])
    for values, name, (_, expected, words) in zip(
        part.statistics(X).T, part.names([f"channel {c}" for c in range(3)]), cases, strict=True
    ):
        assert_allclose(values, expected)
        assert name.startswith(words)


def test_catch22_names_follow_aeon_s_order():
    from aeon.transformations.collection.feature_based._catch22 import feature_names

    keywords = {
        "HistogramMode_5": "5-bin",
        "f1ecac": "1/e",
        "trev": "reversal",
        "pnn40": "large steps",
        "longstretch1": "above the mean",
        "Periodicity": "period",
        "_p_001": "high outliers",
        "centroid": "centroid",
        "longstretch0": "decreasing",
        "_dfa_": "detrended",
        "stderr": "forecast",
        "area_5_1": "lowest fifth",
    }
    assert len(feature_names) == len(CATCH22_NAMES)
    for code, words in keywords.items():
        assert words in next(
            ours for ours, theirs in zip(CATCH22_NAMES, feature_names, strict=True) if code in theirs
        )


@pytest.mark.parametrize("features", ["quantiles", "tsf", "drcif"])
@pytest.mark.parametrize(("channels", "length"), [(1, 1), (1, 2), (1, 3), (2, 37), (1, 5000), (50, 100)])
def test_planned_intervals_stay_inside_the_series_and_cover_it(features, channels, length):
    shares = [(np.zeros((2, channels, length)), [0, 1])]
    specs = Parties(1).run_job(
        lambda s: plan_features(s, s.method.intervals),
        shares,
        FedIntervalClassifier(features=features).method(),
    )[0]
    assert len(set(specs)) == len(specs) <= 6144
    assert all(0 <= spec.start < spec.stop <= View(spec.view).length(length) for spec in specs)
    assert {spec.channel for spec in specs if spec[1:4] == (View.SERIES, 0, length)} == set(range(channels))


def bumps(count, seed, classes=(0, 1, 2), length=40):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(0, 0.3, (count, 2, length)), np.resize(classes, count)
    for series, label in zip(X, y, strict=True):
        series[1, 10 * label : 10 * label + 8] += 2
    return X * 1e-9 + 1e-3, y


@pytest.fixture(scope="module")
def federation():
    with LocalFederation({"north": bumps(21, 1), "south": bumps(9, 2, (2,))}, release="model") as federation:
        yield federation


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"head": "linear"},
        {"features": "tsf", "keep": 1},
        {"features": "drcif"},
        {"n_splits": "all", "keep": 0.05},
    ],
    ids=str,
)
def test_interval_classifier(federation, parameters):
    if parameters.get("features") == "drcif":
        # One daemon compiles catch22 for all, where otherwise each would.
        FedIntervalClassifier(federation, partners=[], **SMALL | parameters).fit(*bumps(4, 0, (0, 1)))
    # No parameter has code of its own for a third party, which triples the time.
    partners = ["north"] if parameters else None
    model = FedIntervalClassifier(federation, partners=partners, **SMALL | parameters).fit(
        *bumps(8, 0, (0, 1))
    )
    X, y = bumps(60, 9)
    assert model.score(X, y) > 0.9
    assert_allclose(model.predict_proba(X[:3]).sum(axis=1), 1)
    assert len(set(model.feature_names_)) == model.features_[0].transform(X[:1]).shape[1]


def test_shapelet_forest():
    with LocalFederation(
        {"north": planted(18, 1, (0, 1, 2)), "south": planted(9, 2, (2,))}, release="model"
    ) as federation:
        model = FedShapeletClassifier(federation, head="forest", n_candidates=96, **SMALL).fit(*planted(8, 0))
    X, y = planted(60, 9, (0, 1, 2))
    assert model.score(X, y) > 0.9
    votes = model.predict_proba(X) * 25
    assert_array_equal(votes.round(6), votes.round())


def test_rounds_follow_depth_and_not_the_number_of_trees(federation):
    def rounds(trees):
        model = FedIntervalClassifier(federation, n_estimators=trees, max_depth=1, n_splits=8).fit(
            *bumps(8, 0)
        )
        return next(phase.rounds for phase in model.report_.phases if phase.name == "growing trees")

    assert rounds(100) <= rounds(1) + 3


@pytest.mark.parametrize("length", [3, 4, 7, 12, 300])
def test_a_signal_only_in_the_last_sample(length):
    def data(count, seed):
        X, y = np.random.default_rng(seed).normal(0, 0.3, (count, length)), np.arange(count) % 2
        X[:, -1] += 3 * y
        return X, y

    with LocalFederation({"north": data(40, 1)}, release="model") as federation:
        for head in ("forest", "linear"):
            model = FedIntervalClassifier(federation, head=head, **SMALL).fit(*data(20, 0))
            assert model.score(*data(100, 9)) > 0.95


def test_a_party_alone_needs_no_floor_on_its_leaves(alone):
    model = FedIntervalClassifier(alone, random_state=0).fit(*bumps(8, 0, (0, 1, 2, 3)))
    assert model.score(*bumps(60, 9, (0, 1, 2, 3))) > 0.9


def test_only_an_owner_can_lower_the_leaf_floor(federation):
    with pytest.raises(RefusedError, match="--min-leaf-size: min_samples_leaf must be at least 3"):
        FedIntervalClassifier(federation, min_samples_leaf=2).fit(*bumps(8, 0))
    with LocalFederation({"north": bumps(9, 1)}, min_leaf_size=1, release="model") as lenient:
        FedIntervalClassifier(lenient, min_samples_leaf=1, n_estimators=2).fit(*bumps(8, 0))


@pytest.mark.parametrize(
    "parameters", [{"features": "all"}, {"head": "tree"}, {"keep": 0}, {"n_splits": None}]
)
def test_bad_parameters_are_named(federation, parameters):
    with pytest.raises(DataError, match=next(iter(parameters))):
        FedIntervalClassifier(federation, **parameters).fit(*bumps(8, 0))
