"""The whole job without Python."""

import json
import re
import subprocess

import numpy as np
import pandas as pd
import pytest

from support.nodes import FEDTSC, federation, fedtsc
from support.samples import planted

NAMES = ["=cmd|' /C calc'!A0", "ok"]
SMALL = ("--set", "n_candidates=96", "--set", "n_steps=12", "--set", "random_state=0")


def write(path, count, seed, columns=("id", "time", "flow", "temp", "label")):
    X, y = planted(count, seed, channels=2)
    rows = [(i, t, *X[i, :, t], NAMES[y[i]]) for i in range(count) for t in range(X.shape[2])]
    pd.DataFrame(rows, columns=["id", "time", "flow", "temp", "label"])[list(columns)].to_csv(
        path, index=False
    )
    return path


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    north = write(folder / "north.csv", 20, 1, ("label", "temp", "flow", "time", "id"))
    options = (
        "--partner",
        f"north={north}",
        "-o",
        folder / "model",
        "--alone-out",
        folder / "alone",
        "--json",
    )
    summary = json.loads(
        fedtsc("fit", write(folder / "own.csv", 6, 0), *options, *SMALL, "--release", "model")
    )
    assert summary["series"] == {"P0": 6, "north": 20}
    write(folder / "test.csv", 20, 9)
    return folder


def test_predict_needs_no_labels_and_keeps_formulas_as_text(files):
    unlabelled = write(files / "new.csv", 2, 9, ("id", "time", "temp", "flow"))
    rows = [line.split(",")[:2] for line in fedtsc("predict", files / "model", unlabelled).splitlines()]
    assert rows == [["series", "label"], ["0", "'" + NAMES[0]], ["1", "ok"]]
    assert json.loads(fedtsc("predict", files / "model", unlabelled, "--json"))["labels"] == NAMES


def test_evaluate_and_explain(files):
    options = ("--alone", files / "alone", "--report", files / "report.html", "--json")
    scores = json.loads(fedtsc("evaluate", files / "model", files / "test.csv", *options))
    assert (
        scores["accuracy"] == sum(row.get(label, 0) for label, row in scores["confusion"].items()) / 20 > 0.9
    )
    assert f"Trained alone, {scores['alone']:.1%}" in (files / "report.html").read_text(encoding="utf-8")
    options = ("--series", 1, "--top", 2, "--plot", files / "why.png", "--json")
    reasons = json.loads(fedtsc("explain", files / "model", files / "test.csv", *options))
    assert (reasons["label"], len(reasons["features"])) == ("ok", 2)
    assert "temp" in reasons["features"][0]["feature"]
    assert (files / "why.png").read_bytes()[:4] == b"\x89PNG"
    assert "low speaks for" in fedtsc("explain", files / "model")


def test_fit_with_unlabelled_series_whose_columns_are_in_another_order(files, tmp_path):
    spare, labels = (
        write(tmp_path / "spare.csv", 10, 5, ("id", "time", "temp", "flow")),
        tmp_path / "labels.csv",
    )
    options = (
        "fit",
        files / "own.csv",
        "--partner",
        f"north={files / 'north.csv'}",
        "-o",
        tmp_path / "m",
        *SMALL,
    )
    assert "Release: labels" in fedtsc(*options, "--unlabelled", spare, "--transduction", labels)
    table = pd.read_csv(labels)
    assert table["by the joint model"].all()
    assert (table.label == ["'" + NAMES[0], "ok"] * 5).sum() >= 7
    assert "Release: model" in fedtsc(*options, "--release", "model")
    assert "needs --unlabelled" in fedtsc(*options, "--transduction", labels, exit_code=2)


def test_exit_codes(files, tmp_path):
    model, test = files / "model", files / "test.csv"
    assert "either --node" in fedtsc("fit", "-o", tmp_path / "m", exit_code=2)
    assert "cannot write" in fedtsc("fit", test, "-o", tmp_path / "no" / "m", exit_code=2)
    assert "not one of the parameters" in fedtsc(
        "fit", test, "-o", tmp_path / "m", "--set", "depth=1", exit_code=3
    )
    assert "not a FedTSC model" in fedtsc("predict", test, test, exit_code=3)
    assert "at most 19" in fedtsc("explain", model, test, "--series", 20, exit_code=3)
    assert "has the channels ['temp']" in fedtsc("predict", model, test, "--channel", "temp", exit_code=3)
    fedtsc("evaluate", model, test, "--report", tmp_path / "no" / "r.html", exit_code=7)
    with federation(tmp_path) as (plant, north, _):
        options = ("fit", "--node", plant.folder, "-o", tmp_path / "m", "--model", "weasel", "--dataset")
        assert "Trained with plant (10 series)" in fedtsc(
            *options, "vibration", "--set", "n_steps=1", "--set", "n_windows=1"
        )
        fedtsc(*options, "other", test, exit_code=4)
        north.stop()
        fedtsc(*options, "vibration", exit_code=5)
        plant.stop()
        fedtsc(*options, "vibration", exit_code=6)


def test_demo_on_given_files(files):
    output = fedtsc("demo", files / "north.csv", files / "test.csv", "--report", files / "demo.html")
    table = {row[0]: row[1:4] for row in map(str.split, output.splitlines()[3:7])}
    assert [table[way][0] for way in ("alone", "labels", "model", "pooled")] == ["7", "20", "20", "20"]
    assert float(table["model"][1].rstrip("%")) > 90
    assert float(table["labels"][2].rstrip("%")) < float(table["model"][2].rstrip("%"))
    assert "a gain of" in (files / "demo.html").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def valve(tmp_path_factory):
    """A model of a file that needs options, and that file's text."""
    folder, seconds = tmp_path_factory.mktemp("valve"), np.arange(390)
    shut = seconds % 130 >= 70
    columns = {"bed": "=7", "clock": seconds, "flow": np.sin(seconds) - 9 * shut, "spare": np.cos(seconds)}
    text = pd.DataFrame(columns | {"state": np.where(shut, "shut", "open")}).to_csv(index=False)
    (folder / "a.csv").write_text(text)
    options = ("--ids", "bed", "--time", "clock", "--label", "state", "--ignore", "spare", "--window", 30)
    shown = fedtsc("fit", folder / "a.csv", "-o", folder / "model", "--model", "intervals", *options)
    assert "Channels: flow\n" in shown and "open (6), shut (6)" in shown
    return folder, text


def test_a_model_remembers_its_description_and_cuts_windows_with_no_regard_to_labels(valve):
    folder, _ = valve
    pd.read_csv(folder / "a.csv").drop(columns="state").to_csv(folder / "b.csv", index=False)
    labelled, bare = (fedtsc("predict", folder / "model", folder / name) for name in ("a.csv", "b.csv"))
    assert labelled == bare and len(bare.splitlines()) == 1 + 13
    assert bare.splitlines()[2].endswith(",'=7,30,59")
    assert "with --normal" in fedtsc("predict", folder / "model", folder / "b.csv", "--events", exit_code=3)
    alarms = fedtsc("predict", folder / "model", folder / "b.csv", "--events", "--normal", "open", "--json")
    assert [alarm["label"] for alarm in json.loads(alarms)] == ["shut"] * 3


def test_a_stream_is_scored_before_it_ends(valve):
    folder, text = valve
    lines = text.splitlines(keepends=True)
    command = [FEDTSC, "predict", folder / "model", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        process.stdin.write("".join(lines[:31]))
        process.stdin.flush()
        early = process.stdout.readline() + process.stdout.readline()
        rest = process.communicate("".join(lines[31:]))[0]
    assert early + rest == fedtsc("predict", folder / "model", folder / "a.csv")


def test_an_alarm_is_explained_by_its_time(valve):
    folder, _ = valve
    model, file = folder / "model", folder / "a.csv"
    alarm = json.loads(fedtsc("predict", model, file, "--events", "--normal", "open", "--json"))[0]
    shown = fedtsc("explain", model, file, "--at", alarm["peak_at"], "--plot", folder / "why.png")
    assert re.match(rf"Series \d+ \({alarm['peak_at']} to \d+\) is shut: share of the votes", shown)
    assert "the first starts at 0" in fedtsc("explain", model, file, "--at", "noon", exit_code=3)
    assert "takes the place of" in fedtsc("explain", model, file, "--at", 0, "--series", 0, exit_code=2)
