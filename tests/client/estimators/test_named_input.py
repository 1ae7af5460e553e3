"""Channels by name, rates and lengths at prediction, and prediction in bulk."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from numpy.testing import assert_array_equal

from fedtsc_client import DataError, FedWeaselClassifier, InputWarning, load_model, with_names
from fedtsc_client.models.feature_model import FeatureModel
from fedtsc_client.readers import Contents
from fedtsc_node import LocalFederation

from support.samples import planted

NAMES, SORTED = ["temp", "flow"], ["flow", "temp"]
X, Y = planted(12, 9, channels=2)
FRAMES = [pd.DataFrame(one[::-1].T, columns=SORTED) for one in X]
FORMS = {
    "array": with_names(X[:, ::-1], SORTED),
    "list": with_names(list(X[:, ::-1]), SORTED),
    "contents": Contents(X[:, ::-1], Y, SORTED),
    "frames": FRAMES,
    "panel": pd.concat(FRAMES, keys=range(len(X))),
}


@pytest.fixture(scope="module")
def federation():
    with LocalFederation({}, own=(*planted(16, 0, channels=2), NAMES), rates=100) as federation:
        yield federation


def small(federation):
    return FedWeaselClassifier(federation, n_windows=8, n_steps=8, random_state=0)


@pytest.fixture(scope="module")
def model(federation):
    # One trailing gap.
    series, labels = planted(16, 0, channels=2)
    series[3, :, -1] = np.nan
    return small(federation).fit(series, labels, NAMES, rate=100)


@pytest.mark.parametrize("form", FORMS)
def test_channels_are_matched_by_name(model, form):
    assert_array_equal(model.predict_proba(FORMS[form]), model.predict_proba(X))
    assert model.evaluate(FORMS[form], Y, alone=model).model.accuracy.value == model.score(X, Y) > 0.8


def test_one_series_is_explained_by_name(model):
    for one in (FORMS["array"][1], FRAMES[1], Contents(X[1:2, ::-1], None, SORTED)):
        assert_array_equal(model.explain(one).saliency, model.explain(X[1]).saliency)


def test_other_names_are_refused(model):
    with pytest.raises(DataError, match=r"X has the channels \['temp', 'load'\]"):
        model.predict(with_names(X, ["temp", "load"]))


@pytest.mark.parametrize("form", ["contents", "panel"])
def test_fit_takes_the_names_that_come_with_the_series(federation, form):
    model = small(federation).fit(FORMS[form], None if form == "contents" else Y)
    assert (model.channel_names_, model.rate_, model.score(FORMS["contents"])) == (SORTED, None, 1)


def test_a_model_knows_the_channels_that_fit_renamed(federation, tmp_path):
    small(federation).fit(FORMS["array"], Y, ["Q", "T"]).save(tmp_path / "model")
    model = load_model(tmp_path / "model")
    assert model.channel_names_ == ["Q", "T"]
    assert_array_equal(model.predict_proba(with_names(X, NAMES)), model.predict_proba(X[:, ::-1]))


def test_unlabelled_series_follow_the_registered_set_s_names(federation):
    model = small(federation).fit(unlabelled=FORMS["array"])
    assert model.rate_ == 100
    assert_array_equal(model.transduction_, model.predict(X))


def test_another_rate_gets_a_warning_from_a_saved_model_too(model, tmp_path):
    model.save(tmp_path / "model")
    with pytest.warns(InputWarning, match="X is sampled at 50 Hz, but the model's series at 100 Hz"):
        load_model(tmp_path / "model").predict(with_names(X, NAMES, 50))


def test_swapped_axes_are_pointed_out(model):
    with (
        pytest.warns(InputWarning, match="40 channels of only 2"),
        pytest.raises(DataError, match="federation"),
    ):
        small(None).fit(X.transpose(0, 2, 1), Y)
    with pytest.raises(DataError, match="axes look swapped"):
        model.predict(X.transpose(0, 2, 1))


def test_one_trailing_gap_leaves_the_length_checked(model):
    longer = list(planted(6, 9, length=80, channels=2)[0])
    longer[2] = longer[2][:, :-1]
    for series in (np.ones((3, 2, 80)), with_names(longer, NAMES)):
        with pytest.raises(DataError, match="of 80 samples, but the model was trained on 2 of 40"):
            model.predict(series)
    unequal = with_names([one[:, : 40 + 8 * row] for row, one in enumerate(longer)], NAMES)
    assert len(model.predict(unequal)) == len(model.predict(longer)) == 6


def test_workers_give_identical_results(model, monkeypatch):
    monkeypatch.setattr("fedtsc_client.models.features.base._VALUES_AT_ONCE", 200)
    series = [one[:, : 40 - row % 3] if row % 2 else np.tile(one, 2) for row, one in enumerate(X)]
    expected, tasks, apply = model.predict_proba(series), [], FeatureModel._apply
    monkeypatch.setattr(model, "n_jobs", 2)
    assert_array_equal(model.predict_proba(series), expected)
    monkeypatch.setattr(FeatureModel, "_apply", lambda *given: tasks.append(1) or apply(*given))
    with parallel_config("threading"):
        assert_array_equal(model.predict_proba(series), expected)
    assert len(tasks) == 5
    with pytest.raises(DataError, match="n_jobs"):
        small(None).set_params(n_jobs=0).fit(X, Y)


# scikit-learn imports pandas if it can, so pandas is made to look absent.
OFFLINE = """
import sys

class NoPandas:
    def find_spec(self, name, *_):
        if name == "pandas":
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, NoPandas())
import numpy as np
from fedtsc_client import load_model

print(load_model(sys.argv[1]).predict(np.load(sys.argv[2])).tolist())
print([name for name in ("grpc", "pandas", "aeon", "torch") if name in sys.modules])
"""


def test_prediction_imports_neither_grpc_pandas_nor_aeon(model, tmp_path):
    model.save(tmp_path / "model")
    np.save(tmp_path / "X.npy", X)
    command = [sys.executable, "-c", OFFLINE, tmp_path / "model", tmp_path / "X.npy"]
    assert subprocess.check_output(command, text=True) == f"{model.predict(X).tolist()}\n[]\n"
