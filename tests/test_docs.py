"""Runs the manual's commands and examples as they are written, and the docstrings' too."""

import doctest
import inspect
import os
import re
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

import click
import numpy as np
import pandas as pd
import pytest

import fedtsc_client
from fedtsc_node import LocalFederation
from fedtsc_node.cli import main

from support.forking import forked_command
from support.nodes import FEDTSC, fedtsc, free_port
from support.samples import alarms

ROOT = Path(__file__).parents[1]
ESTIMATORS = [name for name in fedtsc_client.__all__ if re.match("Fed(?!TSC)", name)]
# Blocks that install or set up a host, by their first words. try_wheel.sh and test_deploy.py stand for them.
NOT_RUN = ("pip install", "python3 -m venv", "useradd", "docker compose")
PAGES = {
    path.stem: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}
IN_ORDER = ["tutorial", "nodes", "README", "classifiers", "explanations", "companions", "sites"]


def blocks(page):
    found = re.findall(r"```(sh|python)\n(.*?) *```", PAGES[page], re.S)
    return [(kind, textwrap.dedent(code)) for kind, code in found if not code.startswith(NOT_RUN)]


def run_script(name, folder):
    subprocess.run([sys.executable, ROOT / name], cwd=folder, check=True)


class Reader:
    """Someone who works through the pages in one folder, and keeps what earlier examples made."""

    def __init__(self, folder):
        self.folder, self.daemons, self.address = folder, [], f"127.0.0.1:{free_port()}"
        self.names = {name: getattr(fedtsc_client, name) for name in fedtsc_client.__all__}
        self.names["LocalFederation"] = LocalFederation

    def follow(self, page):
        for kind, code in blocks(page):
            if kind == "python":
                exec(code, self.names)
                continue
            for line in code.replace("\\\n", " ").splitlines():
                self.type(*shlex.split(re.sub(r"\S+:7700", self.address, line), comments=True))

    def type(self, program, *arguments):
        if program == "python":
            run_script(*arguments, self.folder)
        elif arguments[-1] == "&":
            self.daemons.append(forked_command(arguments[:-1], self.folder / "daemons.log"))
            assert "is serving" in self.daemons[-1].stdout.readline()
        elif arguments[-2] == ">":
            Path(arguments[-1]).write_text(fedtsc(*arguments[:-2]))
        else:
            fedtsc(*arguments)

    def take_what_the_examples_assume(self):
        """The arrays and files that later pages name without making them."""
        run_script("examples/make_recordings.py", self.folder)
        pd.read_csv("test.csv").drop(columns="label").to_csv("spare.csv", index=False)
        for seed, party in enumerate(("plant", "north")):
            pd.DataFrame({"event": alarms(500, seed)}).to_csv(f"{party}-log.csv", index=False)
        for index, file in enumerate(("plant.csv", "north.csv", "south.xlsx")):
            self.names[f"X{index}"], self.names[f"y{index}"] = fedtsc_client.read_dataset(file)
        X, y = self.names["X_test"], self.names["y_test"]
        self.names |= {"U": X[:30], "X_held_out": X, "y_held_out": y, "runs": np.arange(len(y)) // 3}
        self.names |= {"sequence": alarms(20, 9), "labelled_partners": self.names["partners"]}


def test_the_pages_in_order(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    reader = Reader(tmp_path)
    names = reader.names
    try:
        reader.follow("tutorial")
        assert {"report.html", "why.png", "pumps.fedtsc", "ensemble.html"} <= set(os.listdir())
        reader.take_what_the_examples_assume()
        reader.follow("nodes")
        assert list(fedtsc_client.load_model("joint.fedtsc").report_.series) == ["plant", "north", "south"]
        reader.follow("README")
        with LocalFederation({"north": names["partners"]["north"]}) as names["federation"]:
            reader.follow("classifiers")
        assert np.mean(names["model"].predict(names["X"])[names["y"] == "cavitation"] == "cavitation") > 0.6
        reader.follow("explanations")
        assert names["value"] >= 0.9 and 0 < names["high"] - names["low"] < 0.5
        reader.follow("companions")
        assert len(names["model"].chains_) == 2
        names["partners"] = {"north": names["labelled_partners"]["north"]}
        reader.follow("sites")
        assert names["north_model"].score(names["X_test"], names["y_test"]) > 0.65
    finally:
        for daemon in reader.daemons:
            with daemon:
                daemon.terminate()


def test_the_page_on_alarms(tmp_path):
    script = "\n".join(code for _, code in blocks("alarms")).replace("examples/", f"{ROOT}/examples/")
    env = os.environ | {"PATH": f"{FEDTSC.parent}{os.pathsep}{os.environ['PATH']}"}
    script = script.replace(":7400", f":{free_port()}")
    subprocess.run(["sh", "-e", "-c", script], cwd=tmp_path, env=env, check=True, timeout=300)
    shown = re.search(r"```text\n(.*?)\.\.\.", PAGES["alarms"], re.S)[1]
    assert (tmp_path / "alarms.csv").read_text().startswith(shown)
    windows, seizures = (pd.read_csv(tmp_path / name) for name in ("windows.csv", "seizures.csv"))
    assert windows.label.tolist() == [0] * 10 + [1] * 6 + [0] * 4
    assert windows.start[1] == "2025-03-09 10:00:30"
    assert seizures[["label", "windows"]].to_numpy().tolist() == [["seizure", 5]]
    assert pd.Timestamp(seizures.start[0]) == pd.Timestamp("2025-03-09 22:00:20")


def test_no_page_with_examples_is_left_out():
    assert {page for page in PAGES if blocks(page)} == {*IN_ORDER, "alarms"}


@pytest.mark.parametrize("page", PAGES)
def test_each_command_in_the_text_has_the_options_that_it_is_given(page):
    for line in re.findall(r"`fedtsc ([^`]+)`", PAGES[page]):
        command, words = main, line.split()
        while isinstance(command, click.Group) and words and not words[0].startswith("-"):
            command = command.get_command(click.Context(command), words.pop(0))
            assert command, line
        known = {"--help", *(name for parameter in command.params for name in parameter.opts)}
        assert {word for word in words if word.startswith("--")} <= known, line


@pytest.mark.parametrize("name", ESTIMATORS)
def test_a_docstring_lists_every_parameter_and_its_example_runs(name):
    estimator = getattr(fedtsc_client, name)
    section = estimator.__doc__.split("Parameters\n")[1].split("\n\n")[0]
    listed = ", ".join(re.findall(r"^(\w[\w, ]*) : ", section, re.M)).split(", ")
    assert sorted(listed) == sorted(inspect.signature(estimator).parameters)
    example = doctest.DocTestParser().get_doctest(estimator.__doc__, {name: estimator}, name, None, None)
    outcome = doctest.DocTestRunner().run(example)
    assert outcome.attempted > 3 and not outcome.failed
