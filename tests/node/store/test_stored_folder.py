"""A node folder of format 1, with its audit log and a model, as its release wrote them.

The fixture has no keys or cards, since those expire. The test makes them, in the same format.
"""

import json
import os
import shutil
from pathlib import Path

import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fedtsc_client import RefusedError, connect, load_model
from fedtsc_node.store.folder import NodeFolder

from support.nodes import Node, fedtsc
from support.samples import planted

STORED = Path(__file__).parents[2] / "stored"
EXPECTED = json.loads((STORED / "node-1.json").read_text())


@pytest.fixture
def plant(tmp_path):
    node = Node(tmp_path, "plant")
    shutil.copytree(STORED / "node-1", node.folder, dirs_exist_ok=True)
    settings = node.folder / "node.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"listen": node.address}))
    return node


def test_its_series_terms_jobs_and_model_open_whole(plant):
    datasets, (X, y) = NodeFolder(plant.folder).datasets, planted(12, 5, (0, 1, 2))
    assert datasets.names() == ["strict", "vibration"]
    assert_array_equal(datasets.load("strict").values, X)
    assert_array_equal(datasets.load("strict").codes, y)
    for name in datasets.names():
        written = json.loads((STORED / f"node-1/datasets/{name}/terms.json").read_text())
        assert datasets.terms(name).release == "labels"
        assert vars(datasets.terms(name)).items() >= written.items()
    assert json.loads(fedtsc("jobs", "list", plant.folder, "--json")) == EXPECTED["jobs"]
    assert "feature quartiles" in fedtsc("jobs", "show", plant.folder, EXPECTED["job"])
    model = load_model(connect(plant.folder).model_path(EXPECTED["job"]))
    assert model.report_.release == "model"
    assert_allclose(model.predict_proba(EXPECTED["series"]), EXPECTED["probabilities"])


def test_it_serves_new_jobs_and_remembers_the_old_ones(plant, tmp_path, monkeypatch):
    north = Node(tmp_path, "north")
    plant.trust(north)
    north.trust(plant)
    plant.start()
    north.start()
    try:
        report = north.fit().report_
        assert (report.series, report.release) == ({"north": 8, "plant": 10}, "labels")
        assert "north (2 of 1000 jobs used)" in fedtsc("data", "list", plant.folder)
        monkeypatch.setattr(os, "urandom", lambda size: bytes.fromhex(EXPECTED["job"]))
        with pytest.raises(RefusedError, match="plant has seen or cancelled that job already"):
            north.fit()
    finally:
        plant.stop()
        north.stop()
    assert (
        (plant.folder / "audit.jsonl").read_bytes().startswith((STORED / "node-1/audit.jsonl").read_bytes())
    )
