"""Which levels count as wandering, on made-up recordings."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal

from fedtsc_node.companions.drift import fit_levels, rows_to_next_window, wandering_shares


def windows(recording, step=1):
    return sliding_window_view(recording, 10, axis=1).swapaxes(0, 1)[::step]


@pytest.mark.parametrize(("step", "rows"), [(1, 10), (3, 4), (5, 2), (10, 1), (25, 1)])
def test_the_overlap_of_windows_is_found_across_recordings(step, rows):
    recordings = np.random.default_rng(0).normal(size=(3, 2, 300))
    assert rows_to_next_window(np.concatenate([windows(one, step) for one in recordings])) == rows


@pytest.mark.parametrize("step", [1, 10])
def test_the_wandering_share_is_the_slow_part_of_the_variance(step):
    ramp = np.linspace(-(3**0.5), 3**0.5, 5000)
    recording = np.random.default_rng(0).normal(size=(3, 5000)) + np.outer([0, 1, 3], ramp)
    assert_allclose(wandering_shares(windows(recording, step)), [0, 0.5, 0.9], atol=0.02)


def test_independent_series_do_not_wander_however_their_levels_differ():
    rng = np.random.default_rng(0)
    series = rng.normal(size=(40, 200, 1)) + rng.normal(0, 0.1, (40, 200, 10))
    assert np.mean(wandering_shares(series) == 0) > 0.95


@pytest.mark.parametrize(
    "series",
    [np.zeros((30, 1, 10)), np.ones((1, 1, 10)), windows(np.arange(15.0)[None])],
    ids=["resting", "one series", "all overlapping"],
)
def test_without_evidence_of_drift_the_whole_level_is_kept(series):
    levels = fit_levels(series)
    assert_array_equal(levels.kept, 1)
    assert np.isfinite(levels.weights).all()
