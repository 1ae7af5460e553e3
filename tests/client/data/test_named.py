"""Names and rates that travel with series."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import train_test_split

from fedtsc_client import DataError, with_names
from fedtsc_client.data.inputs import unpacked

VALUES = np.arange(36.0).reshape(4, 3, 3)
NAMES = ("a", "b", "c")


def overwritten(X, key, value):
    X[key] = value
    return X


@pytest.mark.parametrize(
    "change",
    [
        lambda X: X[1:],
        lambda X: X[[2, 0], ...],
        lambda X: X[np.array([True, False, True, True])],
        lambda X: X[..., :2],
        lambda X: X[1][None],
        lambda X: (X - X.mean(axis=(0, 2), keepdims=True)) / 2,
        lambda X: np.concatenate([X, X[:1]]),
        lambda X: np.stack(list(X)),
        lambda X: np.nan_to_num(X.astype(np.float32)),
        lambda X: copy.deepcopy(X),
        lambda X: pickle.loads(pickle.dumps(X, 5)),
        lambda X: train_test_split(X, random_state=0)[0],
        lambda X: overwritten(X, np.s_[:, 0], X[:, 0] * 2),
    ],
)
def test_names_last_while_the_channels_stay_in_place(change):
    found = change(with_names(VALUES.copy(), NAMES, 50))
    assert (found.channel_names, found.rate) == (NAMES, 50)
    assert_array_equal(found, change(VALUES.copy()))


@pytest.mark.parametrize(
    "change",
    [
        lambda X: X[:, ::-1],
        lambda X: X[:, [1, 0, 2]],
        lambda X: X[:, 0],
        lambda X: X[0][::-1],
        lambda X: X[..., ::-1, :],
        lambda X: X.transpose(0, 2, 1),
        lambda X: X.reshape(4, 3, 3),
        lambda X: np.roll(X, 1, axis=1),
        lambda X: np.flip(X, 1),
        lambda X: np.take(X, [2, 1, 0], axis=1),
        lambda X: np.ones((3, 3)) @ X,
        lambda X: X.cumsum(axis=1),
        lambda X: np.concatenate([X, with_names(VALUES, NAMES[::-1])]),
        lambda X: overwritten(X, np.s_[:], X[:, ::-1].copy()),
    ],
)
def test_names_are_dropped_once_the_channels_may_have_moved(change):
    found = change(with_names(VALUES.copy(), NAMES))
    assert not getattr(found, "channel_names", ())
    assert_array_equal(found, change(VALUES.copy()))


def test_skipping_samples_drops_the_rate():
    found = with_names(VALUES, NAMES, 50)[..., ::2]
    assert (found.channel_names, found.rate) == (NAMES, None)


def test_any_list_of_named_series_is_put_in_order():
    X = with_names([VALUES[0], VALUES[1][:, :2], VALUES[2][:, :1]], NAMES, 50)
    for some in (X[:2], pickle.loads(pickle.dumps(X)), train_test_split(X, shuffle=False)[0]):
        given = unpacked(some, "X", ["C", "a", "b"])
        assert (given.rate, given.any_length) == (50, True)
        assert_array_equal(given.X[1], VALUES[1][[2, 0, 1], :2])


def test_a_frame_of_interleaved_series_keeps_them_apart_and_shows_its_rate():
    times = pd.date_range("2024-01-01", periods=3, freq="250ms")
    index = pd.MultiIndex.from_product([times, ["z", "y"]]).swaplevel()
    panel = pd.DataFrame({"b": range(6), "a": range(10, 16)}, index)
    given = unpacked(panel, "X", ["a", "b"])
    assert np.array(given.X).tolist() == [[[10, 12, 14], [0, 2, 4]], [[11, 13, 15], [1, 3, 5]]]
    assert given.rate == 4
    with pytest.raises(DataError, match="series y: the times in the index must rise"):
        unpacked(panel[::-1], "X")
    with pytest.raises(DataError, match="the column 'site' holds"):
        unpacked(panel.assign(site="north"), "X")
