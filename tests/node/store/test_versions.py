"""Replacing and removing a registered data set."""

import hashlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fedtsc_client import RefusedError
from fedtsc_node.store.folder import NodeFolder

from support.nodes import Node, fedtsc
from support.samples import planted

OLD, NEW = planted(6, 0), planted(8, 1)


@pytest.fixture
def node(tmp_path):
    node = Node(tmp_path, "north")
    node.register("pumps", OLD, "--allow", "plant", "--jobs", 4)
    node.datasets = NodeFolder(node.folder).datasets
    with node.datasets.changing_terms("pumps") as terms:
        terms.started["plant"] = 3
    return node


def replace(node, name, data, *options, exit_code):
    file = node.folder.parent / "new.npz"
    np.savez(file, X=data[0], y=data[1])
    return fedtsc("data", "add", node.folder, name, file, "--replace", *options, exit_code=exit_code)


def test_a_new_version_keeps_the_terms_and_the_jobs_used(node):
    terms, former = node.datasets.terms("pumps"), node.datasets.stored("pumps").digest
    node.register("pumps", NEW, "--replace")
    assert node.datasets.terms("pumps") == terms
    assert_array_equal(node.datasets.load("pumps").values, NEW[0])
    digest = hashlib.sha256((node.folder / "datasets/pumps/series.pb").read_bytes()).hexdigest()
    (entry,) = node.audit()
    assert (entry["action"], entry["digest"], entry["former"]) == ("replaced", digest, former)
    listed = fedtsc("data", "list", node.folder)
    for part in (
        "8 series of 1 channel(s) and 40 samples, 2.",
        entry["time"][:10],
        digest[:16],
        "3 of 4 jobs",
    ):
        assert part in listed
    assert fedtsc("jobs", "list", node.folder) == ""


def test_a_replacement_that_fails_loses_nothing(node):
    assert "keeps the terms" in replace(node, "pumps", NEW, "--allow", "plant", exit_code=2)
    assert "cannot replace it" in replace(node, "pumps", NEW, "--label", "none", exit_code=3)
    (node.folder / "audit.jsonl").mkdir()
    assert "audit log" in replace(node, "pumps", NEW, exit_code=5)
    assert_array_equal(node.datasets.load("pumps").values, OLD[0])
    assert len(list(node.folder.rglob("series.pb"))) == 1


def test_a_second_version_of_a_set_that_releases_models_needs_a_yes(node):
    fedtsc("data", "terms", node.folder, "pumps", "--release", "model")
    assert "show what differs between them" in replace(node, "pumps", NEW, exit_code=1)
    assert len(node.datasets.load("pumps").values) == 6
    node.register("pumps", NEW, "--replace", "--yes")
    assert len(node.datasets.load("pumps").values) == 8


def test_removing_a_set_deletes_its_series_but_gives_no_more_jobs(node):
    fedtsc("data", "remove", node.folder, "pumps")
    assert node.datasets.names() == list(node.folder.rglob("series.pb")) == []
    assert [entry["action"] for entry in node.audit()] == ["removed"]
    assert "no data set named" in fedtsc("data", "remove", node.folder, "pumps", exit_code=3)
    assert "plant (3 of 4 jobs used)" in node.register("pumps", NEW, "--allow", "plant")


def test_a_set_that_another_learns_from_is_protected(node):
    node.register("spare", NEW)
    fedtsc("data", "terms", node.folder, "pumps", "--unlabelled", "spare")
    assert "'pumps' takes its unlabelled" in fedtsc("data", "remove", node.folder, "spare", exit_code=6)
    for name in ("spare", "pumps"):
        assert "do not suit" in replace(node, name, planted(6, 0, channels=2), exit_code=3)
    fedtsc("data", "terms", node.folder, "pumps", "--unlabelled", "")
    fedtsc("data", "remove", node.folder, "spare")


def test_a_job_that_was_offered_on_the_former_version_is_refused_and_not_counted(node, tmp_path):
    plant = Node(tmp_path, "plant")
    plant.trust(node)
    node.trust(plant)
    fedtsc("data", "terms", node.folder, "pumps", "--ask")
    with ThreadPoolExecutor(1) as pool:
        try:
            node.start()
            plant.start()
            fit = pool.submit(plant.fit, "pumps")
            job = node.job_in("approval")
            node.register("pumps", NEW, "--replace")
            fedtsc("jobs", "approve", node.folder, job)
            with pytest.raises(RefusedError, match="north has replaced its data set"):
                fit.result()
        finally:
            for each in (node, plant):
                if each.daemon:
                    each.stop()
    assert node.datasets.terms("pumps").started == {"plant": 3}
