"""Model files of every released format, trained on generated series, must keep giving the same answers."""

import json
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from fedtsc_client import load_model

STORED = Path(__file__).parents[2] / "stored"
EXPECTED = json.loads((STORED / "expected.json").read_text())


@pytest.mark.parametrize("name", EXPECTED["probabilities"])
def test_a_released_model_file_still_predicts_and_explains(name):
    model = load_model(STORED / f"{name}.fedtsc")
    assert_allclose(model.predict_proba(EXPECTED["series"]), EXPECTED["probabilities"][name], atol=1e-5)
    assert model.explain(EXPECTED["series"][0]).label == model.predict(EXPECTED["series"])[0]


COMPANIONS = json.loads((STORED / "companions/expected.json").read_text())
RESULTS = {
    "multiview": lambda model: model.predict_proba(COMPANIONS["series"]),
    "anomaly": lambda model: model.decision_function(COMPANIONS["series"]),
    "timegan": lambda model: model.sample(1, random_state=0),
    "markov": lambda model: model.score(COMPANIONS["log"]),
}


@pytest.mark.parametrize("name", RESULTS)
def test_a_released_companion_still_gives_the_same_results(name):
    model = load_model(STORED / f"companions/{name}.fedtsc")
    assert_allclose(RESULTS[name](model), COMPANIONS[name], rtol=1e-3, atol=1e-3)
