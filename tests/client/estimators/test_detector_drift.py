"""The detector on made-up recordings, steady and drifting, through a real daemon."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal

from fedtsc_client import DataError, FedAnomalyDetector, load_model

QUICK = {"n_rounds": 5, "width": 8, "random_state": 0}


def recording(points, seed, start=0, slope=0.002):
    """Windows of two channels of unit noise, of which the second climbs."""
    values = np.random.default_rng(seed).normal(size=(points, 2))
    values[:, 1] += slope * np.arange(start, start + points)
    return sliding_window_view(values, 10, axis=0)


def flagged(model, X):
    return np.mean(model.predict(X) == -1)


@pytest.fixture(scope="module")
def detector(alone):
    return FedAnomalyDetector(alone, **QUICK).fit(recording(10_000, 0))


@pytest.fixture(scope="module")
def later():
    return recording(10_000, 1, start=10_000)


def test_a_stationary_signal_gets_about_the_promised_false_alarms(alone):
    model = FedAnomalyDetector(alone, **QUICK).fit(recording(20_000, 0, slope=0))
    assert_allclose(model.level_shares_, 1, atol=0.05)
    assert flagged(model, recording(20_000, 1, slope=0)) == pytest.approx(0.01, abs=0.006)


def test_drift_that_goes_on_raises_no_more_alarms_unless_asked(alone, detector, later):
    assert_allclose(detector.level_shares_, [1, 0], atol=0.05)
    assert flagged(detector, later) < 0.025
    plain = FedAnomalyDetector(alone, drift=False, **QUICK).fit(recording(10_000, 0))
    assert_array_equal(plain.level_shares_, 1)
    assert flagged(plain, later) > 0.5


def test_a_step_in_the_steady_channel_is_found_and_explained(detector, later):
    stepped = later + np.array([[2], [0]])
    assert flagged(detector, stepped) > 0.99
    parts = detector.channel_scores(stepped[:1])[0]
    assert parts[0] > 100 * parts[1]
    assert_allclose(detector.explain(stepped[0]).saliency.sum(axis=1), parts, rtol=1e-4)


def test_a_drifting_channel_still_shows_a_spike_and_a_wild_level(detector, later):
    spiked = later[:200].copy()
    spiked[:, 1, 4] += 80
    assert flagged(detector, spiked) == 1
    assert flagged(detector, later[:200] + np.array([[0], [5000]])) == 1


def test_the_discount_is_saved(detector, later, tmp_path):
    detector.save(tmp_path / "model")
    assert_array_equal(
        load_model(tmp_path / "model").decision_function(later[:50]), detector.decision_function(later[:50])
    )


def test_drift_must_be_a_flag():
    with pytest.raises(DataError, match="drift must be True or False"):
        FedAnomalyDetector(drift="no").method()
