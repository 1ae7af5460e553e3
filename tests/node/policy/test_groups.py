"""Groups, from files and arrays to the floor on classes and the product's own splits."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import GroupKFold, cross_validate

from fedtsc_client import DataError, Events, FedIntervalClassifier, read_file
from fedtsc_client.data.series import Input, LabelledSeries
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_client.wire.connection import Connection
from fedtsc_node import LocalFederation
from fedtsc_node.jobs.agreement import conform, declare
from fedtsc_node.local.baselines import deal
from fedtsc_node.local.federation import _as_series
from fedtsc_node.policy.terms import Terms
from fedtsc_node.risk.rehearsal import rows_by_role
from fedtsc_node.store.folder import NodeFolder

from support.nodes import Node, fedtsc
from support.samples import planted


def grouped(y, groups):
    return LabelledSeries.check(np.ones((len(y), 4)), y, "north").grouped(groups, "north")


@pytest.fixture
def recording(tmp_path):
    """Seven runs of 32 rows, of which one is a trip. The third is split between the two beds."""
    label = np.repeat(["ok", "leak", "ok", "leak", "ok", "leak", "trip"], 32)
    flow = np.random.default_rng(0).normal(3 * (label == "leak") - 3 * (label == "trip"))
    columns = {"time": range(224), "flow": flow, "bed": np.repeat([7, 9], [80, 144]), "label": label}
    pd.DataFrame(columns).to_csv(tmp_path / "pump.csv", index=False)
    return tmp_path / "pump.csv"


def test_groups_survive_every_step_and_are_not_declared():
    data = grouped(list("abbbb"), ["Ann", "Bo", "Cy", "Di", "Bo"])
    stored = LabelledSeries.decode(data.encode(), "north")
    offer = pb.Offer(method=FedIntervalClassifier().method())
    assert_array_equal(
        conform("north", stored, offer).as_input(Input.SERIES, "north").groups, [0, 1, 2, 3, 1]
    )
    kept, held = Terms(release="model").taking_part(stored)
    assert (kept.groups.tolist(), held) == ([0, 1, 2, 0], ["a"])
    plain = replace(data, groups=None)
    assert declare("north", data) == declare("north", plain)
    assert LabelledSeries.decode(plain.encode(), "north").groups is None


def test_the_floor_counts_groups():
    y = list("aaaabbbb")
    assert Terms(release="model").taking_part(grouped(y, [0, 1, 2, 2, 0, 0, 1, 1]))[1] == ["b"]
    assert Terms().taking_part(grouped(y, [0, 1, 2, 2, 0, 0, 1, 1]))[1] == []
    assert Terms().taking_part(grouped(y, [0, 1] * 4))[1] == ["a", "b"]


@pytest.mark.parametrize(
    ("groups", "cause"),
    [
        ([1], "2 series need one group each"),
        ("ab", "2 series need one group each"),
        ([1, None], "series 1 has no group"),
        (np.array([np.nan, 1]), "series 0 has no group"),
        ([[1, 2], [3, 4]], "must be a name or a number"),
    ],
)
def test_bad_groups_are_named(groups, cause):
    with pytest.raises(DataError, match=f"north: .*{cause}"):
        grouped([0, 1], groups)


def test_what_follows_y_is_groups_or_channel_names(recording):
    X, y = planted(3, 0, channels=3)
    assert _as_series((X, y, list("xyz")), "north").channels == list("xyz")
    assert_array_equal(_as_series((X, y, list("xyx")), "north").groups, [0, 1, 0])
    both = _as_series((X, y, list("xyz"), [5, 5, 2]), "north")
    assert (both.channels, both.groups.tolist()) == (list("xyz"), [0, 0, 1])
    assert _as_series(read_file(recording, window=8), "north").group_count == 7
    with pytest.raises(DataError, match="is neither"):
        _as_series((X, y, [1, 2]), "north")
    with pytest.raises(DataError, match="an event log takes no groups"):
        _as_series((Events(list("abab")), None, None, [0]), "north")


def test_windows_are_grouped_by_event_or_by_a_column(recording):
    assert_array_equal(read_file(recording, window=16).groups, np.repeat(range(7), 2))
    assert read_file(recording, window=16, label="none").groups is None
    X, _, channels = by_bed = read_file(recording, window=32, groups="Bed")
    assert (len(X), channels, by_bed.groups.tolist()) == (6, ["flow"], [0, 0, 1, 1, 1, 1])
    with pytest.raises(DataError, match="no column or array named 'site'"):
        read_file(recording, window=16, groups="site")


def test_groups_in_wide_long_and_npz_files(tmp_path):
    path = tmp_path / "data.csv"
    path.write_text("bed,t0,t1,label\n4,1,2,a\n2,3,4,b\n4,5,6,b\n")
    found = read_file(path, groups="bed")
    assert (found.X.shape, found.groups.tolist()) == ((3, 1, 2), [0, 1, 0])
    long = "id,time,x,bed,label\n1,0,1,Ann,a\n1,1,2,{},a\n2,0,3,Bo,b\n2,1,4,Bo,b\n"
    path.write_text(long.format("ann"))
    assert read_file(path, groups="bed").groups.tolist() == [0, 1]
    for cell, cause in (("Bo", "line 3 changes its series' group"), ("", "line 3 has no group")):
        path.write_text(long.format(cell))
        with pytest.raises(DataError, match=cause):
            read_file(path, groups="bed")
    np.savez(tmp_path / "data.npz", X=np.ones((2, 3)), y=[0, 1], bed=[8, 8])
    assert read_file(tmp_path / "data.npz", groups="bed").groups.tolist() == [8, 8]


def test_one_event_cut_into_many_windows_is_held_back(recording, tmp_path):
    node = Node(tmp_path, "north")
    options = (recording, "--window", 8, "--step", 1, "--release", "model")
    shown = fedtsc("data", "add", node.folder, "events", *options)
    assert "Classes of under 3 groups, held back from others' jobs: ['trip']" in shown
    assert "3 groups in a class" in shown
    assert "2 group(s)" in fedtsc("data", "add", node.folder, "beds", *options, "--groups", "bed")
    assert NodeFolder(node.folder).datasets.load("events").group_count == 7
    assert "under 10 groups" in fedtsc("data", "risk", node.folder, "events", exit_code=3)


def test_fit_and_evaluate_from_the_command_line(recording, tmp_path):
    model, window = tmp_path / "model", ("--window", 8)
    options = ("--model", "intervals", "--set", "n_estimators=3", "--release", "model")
    shown = fedtsc("fit", recording, "--partner", f"north={recording}", "-o", model, *window, *options)
    assert "north holds back its classes of under 3 groups: ['trip']" in shown
    assert "P0 (28 series), north (24 series)" in shown
    assert "count 7 group(s), not the 28 series" in fedtsc("evaluate", model, recording)
    by_bed = ("--groups", "bed", "--channel", "flow", "--channel", "bed", "--alone", model, "--json")
    found = json.loads(fedtsc("evaluate", model, recording, *by_bed))
    assert (found["groups"], found["gain"]["value"]) == (2, 0)
    assert "needs a FILE" in fedtsc("fit", "--node", tmp_path, "-o", model, "--groups", "bed", exit_code=2)


def test_scikit_learn_passes_each_fold_its_groups(monkeypatch):
    (X, y), groups, sent, fit = planted(12, 0), np.repeat(list("abc"), 4), [], Connection.fit

    def recorded(self, request, show):
        sent.append(LabelledSeries.decode(request.series, "P0").groups.tolist())
        return fit(self, request, show)

    monkeypatch.setattr(Connection, "fit", recorded)
    with LocalFederation({}) as federation:
        model = FedIntervalClassifier(federation, n_estimators=2, random_state=0)
        folds = list(GroupKFold(3).split(X, y, groups))
        cross_validate(model, X, y, cv=folds, params={"groups": groups}, error_score="raise")
    assert sent == [[0] * 4 + [1] * 4] * 3
    with pytest.raises(DataError, match="groups need X"):
        model.fit(groups=groups)


def test_a_group_stays_on_one_side_of_every_split():
    groups, y = np.arange(120) // 6, np.arange(120) % 2
    roles = [set(groups[rows]) for rows in rows_by_role(grouped(y, groups))]
    shares = [set(own) for own, _ in deal(groups, y, 3, groups)]
    assert (list(map(len, roles)), list(map(len, shares))) == ([4, 8, 8], [7, 7, 6])
    assert set.union(*roles) == set.union(*shares) == set(range(20))
