"""A damaged file is named with its repair, and fails nothing else. Terms and text hold whatever is typed."""

import os

import numpy as np
import pandas as pd
import pytest

from fedtsc_client import DataError, FedIntervalClassifier, FedTSCError, connect
from fedtsc_node.cli.output import as_csv
from fedtsc_node.store.folder import NodeFolder
from fedtsc_node.store.sealing import is_sealed, unsealed

from support.nodes import Node, federation, fedtsc
from support.samples import planted


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    with federation(tmp_path_factory.mktemp("damage")) as nodes:
        yield nodes


def overwrite(path, change):
    content = path.read_bytes()
    path.unlink()
    path.write_bytes(change(content))
    path.chmod(0o600)
    return content


def problems(node):
    return [
        line for line in fedtsc("node", "check", node.folder, exit_code=1).splitlines() if "PROBLEM" in line
    ]


@pytest.mark.parametrize(
    "change",
    [
        lambda old: old[:600] + bytes(512) + old[1112:],
        lambda old: bytes(512) + old[512:],
        lambda old: old[:-7],
        lambda _: b"",
    ],
    ids=["zeroed", "zeroed at the start", "cut", "empty"],
)
def test_damaged_series_never_train_and_can_be_replaced(nodes, change):
    plant, north, _ = nodes
    overwrite(north.folder / "datasets/vibration/series.pb", change)
    with pytest.raises(FedTSCError, match=r"north's data set 'vibration' is damaged.*--replace"):
        plant.fit(partners=["north"])
    assert "is damaged" in fedtsc("data", "list", north.folder)
    north.register("vibration", planted(10, 1), "--replace", "--yes")
    assert len(NodeFolder(north.folder).datasets.load("vibration").values) == 10


def test_damaged_terms_and_cards_fail_only_the_jobs_that_need_them(nodes):
    plant, north, south = nodes
    north.register("spare", planted(10, 1))
    overwrite(north.folder / "datasets/spare/terms.json", lambda old: old[:40])
    overwrite(north.folder / "peers/south.json", lambda old: old[:40])
    found = " ".join(problems(north))
    assert "card of south is damaged" in found and "terms of north's data set 'spare' are damaged" in found
    assert plant.fit(partners=["north"]).report_.series == {"plant": 8, "north": 10}
    with pytest.raises(FedTSCError, match="north's card of south is damaged"):
        plant.fit()
    north.trust(south)
    fedtsc("data", "remove", north.folder, "spare")
    assert "registered:" in north.register("spare", planted(10, 1))


def test_a_daemon_outlives_an_empty_key(nodes):
    _plant, north, _ = nodes
    key = overwrite(north.folder / "node.key", lambda _: b"")
    try:
        assert (
            connect(north.folder).running() == {} and "node.key or node.crt is damaged" in problems(north)[0]
        )
    finally:
        overwrite(north.folder / "node.key", lambda _: key)
    assert north.daemon.poll() is None


def test_a_second_daemon_is_refused_after_the_settings_are_saved_anew(nodes):
    from fedtsc_node.store.locks import locked

    overwrite(nodes[0].folder / "node.json", bytes)
    with pytest.raises(BlockingIOError), locked(nodes[0].folder / "daemon.lock", wait=False):
        pass


def test_half_written_settings_and_root_are_named(tmp_path, monkeypatch):
    node = Node(tmp_path, "plant")
    if os.geteuid() == 0:
        os.chown(node.folder, 4321, -1)
    with monkeypatch.context() as as_root:
        as_root.setattr(os, "geteuid", lambda: 0)
        assert "sudo -u" in fedtsc("data", "list", node.folder, exit_code=6)
    overwrite(node.folder / "node.json", lambda old: old[:20])
    assert "node.json is damaged" in fedtsc("data", "list", node.folder, exit_code=6)


def test_a_set_stored_without_a_digest_gets_one_and_keeps_its_series_and_date(tmp_path):
    node = Node(tmp_path, "plant")
    node.register("old", planted(10, 1))
    path, datasets = node.folder / "datasets/old/series.pb", NodeFolder(node.folder).datasets
    overwrite(path, unsealed)
    written = datasets.stored("old").written
    datasets.seal_all()
    assert is_sealed(path.read_bytes()) and datasets.stored("old").written == written
    assert np.array_equal(datasets.load("old").values, planted(10, 1)[0])


def test_an_initiator_s_spellings_switch_no_series_in_or_out(nodes):
    plant, north, _ = nodes
    labels = ["fault"] * 5 + ["ok"] * 5 + ["Fault"]
    north.register("spelt", (planted(11, 1)[0], labels), "--allow", "plant", "--release", "model")
    offers = (["fault", "ok"], ["Fault", "fault", "ok"])
    models = [plant.fit("spelt", (planted(9, 0)[0], np.resize(own, 9)), partners=["north"]) for own in offers]
    assert [model.report_.series["north"] for model in models] == [10, 10]


def test_deny_ignores_case_and_says_if_it_finds_nobody(tmp_path):
    node = Node(tmp_path, "north")
    node.register("set", planted(10, 1), "--allow", "plant")
    assert "nothing to deny" in fedtsc("data", "terms", node.folder, "set", "--deny", "plnat")
    assert "may start jobs: nobody" in fedtsc("data", "terms", node.folder, "set", "--deny", "Plant")


def test_others_text_stays_text(nodes):
    plant, north, _ = nodes
    before = fedtsc("jobs", "list", north.folder).count("\n")
    with pytest.raises(FedTSCError):
        plant.fit("a\nb\tc", partners=["north"])
    assert fedtsc("jobs", "list", north.folder).count("\n") == before + 1
    assert as_csv(pd.DataFrame({"label": ["a;=1+1", "-1.5", "-x"]})).split() == [
        "label",
        "a;'=1+1",
        "-1.5",
        "'-x",
    ]


@pytest.mark.parametrize(
    ("parameters", "label", "message"),
    [
        ({"dataset": 5}, "a", "dataset must be"),
        ({"random_state": -1}, "a", "random_state cannot be -1"),
        ({}, "a" * 501, "over 500 characters"),
    ],
)
def test_wrong_arguments_are_named(nodes, parameters, label, message):
    with pytest.raises(DataError, match=message):
        FedIntervalClassifier(connect(nodes[0].folder), **parameters).fit(planted(4, 0)[0], [label, "b"] * 2)


def test_spellings_that_p0_merges_do_not_lift_a_class_over_the_floor_of_the_comparison(nodes):
    plant, north, _ = nodes
    # Each class contradicts P0's, and passes the floor of 12 only if its two spellings count as one.
    X, y = planted(40, 1)
    labels = np.array([["b", "a"], ["B", "A"]])[np.arange(40) // 20, y]
    north.register("merged", (X, labels), "--allow", "plant", "--min-class-size", 12, "--exact-labels")
    X, y = planted(20, 0)
    model = plant.fit("merged", (X, np.array(["a", "b"])[y]), partners=["north"])
    assert model.report_.series == {"plant": 20, "north": 40}
