"""The classifiers in scikit-learn's own checks and tools."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

from fedtsc_client import (
    DataError,
    FedEnsembleClassifier,
    FedIntervalClassifier,
    FedShapeletClassifier,
    FedWeaselClassifier,
)
from fedtsc_node import LocalFederation

from support.samples import QUICK, planted


@pytest.fixture(scope="module")
def federation():
    with LocalFederation({"north": planted(12, 1)}, release="model") as federation:
        yield federation


@pytest.mark.parametrize(
    "estimator",
    [
        FedShapeletClassifier(n_candidates=32, n_steps=16),
        FedIntervalClassifier(n_estimators=10, keep=1),
        FedWeaselClassifier(n_windows=12, n_steps=16, min_support=1),
        FedEnsembleClassifier(n_candidates=16, n_windows=4, n_steps=16),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_check_estimator(federation, estimator):
    estimator.set_params(federation=federation, partners=())
    results = check_estimator(estimator, on_fail=None)
    assert [
        (result["check_name"], result["exception"]) for result in results if result["status"] == "failed"
    ] == []


def test_pipelines_searches_and_parallel_folds(federation):
    X, y = planted(16, 0)
    model = FedShapeletClassifier(federation, **QUICK)
    assert (
        cross_val_score(make_pipeline(FunctionTransformer(np.asarray), model), X, y, cv=2, n_jobs=2).min()
        > 0.85
    )
    search = GridSearchCV(model, {"n_candidates": [32, 64]}, cv=2, error_score="raise")
    assert search.fit(X, y).score(*planted(40, 9)) > 0.85


def test_pandas_read_only_and_float32_inputs(federation):
    X, y = planted(16, 0)
    frame = pd.DataFrame(X[:, 0].astype(np.float32), columns=[f"t{time}" for time in range(40)])
    model = FedShapeletClassifier(federation, **QUICK).fit(frame, pd.Series(y, dtype="category"))
    assert_array_equal(model.predict(frame), y)
    assert model.explain(frame.iloc[1]).label == 1
    with pytest.raises(DataError, match="feature names"):
        model.predict(frame.iloc[:, ::-1])
    X.flags.writeable = False
    assert_array_equal(model.fit(X, y).predict(X), y)
