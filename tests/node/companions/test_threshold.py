"""The detector's threshold, from made-up scores."""

import numpy as np
import pytest

from fedtsc_node.companions.threshold import highest_normal


@pytest.mark.parametrize(
    ("stretches", "expected"),
    [([1, 1, 1, 1, 3], 3), ([1, 1.5, 1, 1, 0.5], 1.5), ([1, 50, 50, 1, 1], 1)],
    ids=["held-out series score higher", "the held-out stretch is calm", "a fault was trained on"],
)
def test_the_threshold_is_the_higher_of_the_held_out_and_the_sound_stretches(stretches, expected):
    assert highest_normal(np.repeat(stretches, 100), 400, 99) == expected


def test_two_series_are_enough():
    assert highest_normal(np.array([1.0, 2.0]), 1, 99) == 2
