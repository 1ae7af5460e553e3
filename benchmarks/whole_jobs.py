"""Whole jobs under default terms, each beside the first release or aeon in the same run.

python benchmarks/whole_jobs.py DATA_FOLDER BASELINE_FOLDER [--parts ...] [--inputs ...]

BASELINE_FOLDER is a built copy of the first release. On two cores the default inputs take under half an hour,
and smartwatch and eeg take hours. An input such as eeg:1150 is cut to so many series.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from select import select
from typing import NamedTuple

import numpy as np
import suite
from measuring import timed
from scipy.stats import gmean
from wide_area import add_wide_area

from fedtsc_node.local.baselines import deal, federation_of

NOW = Path(__file__).parents[1]
SMALL_INPUTS = ["GunPoint", "OSULeaf", "SwedishLeaf"]
# aeon is stopped once it has taken over two minutes, and this many times as long as we did.
MOST_LEAD, LEAST_PATIENCE = 2.2, 120


class Cost(NamedTuple):
    # Of the whole command, with its start-up, the reading and the daemons' start.
    command_seconds: float
    seconds: float
    bytes: int
    rounds: int
    peak_bytes: int

    def __str__(self):
        times = f"{self.seconds:.1f} s (command {self.command_seconds:.1f})"
        return f"{times}, {self.bytes / 1e6:,.0f} MB, {self.rounds:,} rounds"


def job(code, kind, X, y, parties, *options):
    """With the FedTSC in the folder `code`."""
    with tempfile.TemporaryDirectory() as name:
        files = [Path(name, f"P{party}.npz") for party in range(parties)]
        for file, (series, labels) in zip(files, deal(X, y, parties), strict=True):
            np.savez(file, X=series, y=labels)
        figures = Path(name, "figures.json")
        command = [sys.executable, NOW / "benchmarks/one_job.py", kind, figures, "fit", files[0], *options]
        command += [f"--partner={file.stem}={file}" for file in files[1:]]
        command += ["--model", kind.lower(), "--set", "random_state=0", "--out", Path(name, "model")]
        env = os.environ | {"PYTHONPATH": str(code), "PYTHONWARNINGS": "ignore"}
        seconds = timed(lambda: subprocess.check_output(command, env=env))
        return Cost(seconds, *json.loads(figures.read_text()))


def summarise(what, measures, ratios):
    for measure, column in zip(measures, np.transpose(ratios), strict=True):
        print(f"{what}, {measure}: geometric mean {gmean(column):.2f}, worst {max(column):.2f}", flush=True)


def beside_the_first_release(baseline, inputs, kind, parties, *options):
    ratios = []
    for name, (X, y) in inputs.items():
        now, first = job(NOW, kind, X, y, parties, *options), job(baseline, kind, X, y, parties)
        ratios.append(np.divide(now, first)[:4])
        print(f"{kind}, {parties} parties, {name}: {now} against {first}", flush=True)
    summarise(f"{kind}, {parties} parties", ("command", "fit", "bytes", "rounds"), ratios)


def aeon_seconds(kind, X, y, limit):
    """With False, it was stopped at the limit or ran out of memory, and would have taken longer."""
    with tempfile.TemporaryDirectory() as folder:
        np.savez(file := Path(folder, "series.npz"), X, y)
        command = [sys.executable, NOW / "benchmarks/aeon_fit.py", kind, file]
        with subprocess.Popen(command, stdout=subprocess.PIPE, bufsize=0, process_group=0) as aeon:
            aeon.stdout.readline()
            start = time.perf_counter()
            printed = aeon.stdout.readline() if select([aeon.stdout], [], [], limit)[0] else b""
            waited = time.perf_counter() - start
            # Its workers must not run on beside the next job.
            os.killpg(aeon.pid, signal.SIGKILL)
    return float(printed or waited), bool(printed)


def beside_aeon(kind, inputs):
    """aeon has all the series in the clear, both cores, and compiled code. It has no command line."""
    ratios = []
    for name, (X, y) in inputs.items():
        ours = job(NOW, kind, X, y, 3)
        theirs, finished = aeon_seconds(kind, X, y, max(LEAST_PATIENCE, MOST_LEAD * ours.seconds))
        ratios.append(np.divide(ours[:2], theirs))
        print(
            f"{kind}, {name}: {ours} against aeon's {theirs:.1f} s{'' if finished else ', unfinished'}",
            flush=True,
        )
    summarise(f"{kind} beside aeon", ("command", "fit"), ratios)


def ten_times_the_series(X, y):
    few, many = (job(NOW, "Ensemble", X[:count], y[:count], 3) for count in (len(y) // 10, len(y)))
    print(f"Ensemble, a tenth of the EEG segments: {few}; all: {many}, peak {many.peak_bytes / 1e6:,.0f} MB")


def sixteen_parties(X, y):
    print(f"Ensemble, 16 parties, SwedishLeaf: {job(NOW, 'Ensemble', X, y, 16)}", flush=True)


def over_a_wide_area(X, y):
    with federation_of(deal(X, y, 3)) as federation:
        add_wide_area(federation)
        model = suite.CLASSIFIERS["ensemble"](federation, random_state=0, progress=False)
        print(f"Ensemble, wide area, SwedishLeaf: {timed(model.fit):.1f} s, {model.report_}", flush=True)


def main():
    parts = {
        "three": lambda: beside_the_first_release(arguments.baseline, inputs, "Ensemble", 3),
        "wide": lambda: over_a_wide_area(*suite.timing_input(arguments.data, "SwedishLeaf")),
        "weasel": lambda: beside_aeon("Weasel", inputs),
        "shapelets": lambda: beside_aeon("Shapelet", inputs),
        "forest": lambda: beside_the_first_release(
            arguments.baseline, inputs, "Interval", 3, "--release=model"
        ),
        "scaling": lambda: ten_times_the_series(*suite.eeg(arguments.data)),
        "sixteen": lambda: sixteen_parties(*suite.timing_input(arguments.data, "SwedishLeaf")),
        "eight": lambda: beside_the_first_release(arguments.baseline, inputs, "Ensemble", 8),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("baseline", type=lambda text: Path(text).resolve())
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--inputs", nargs="+", default=SMALL_INPUTS)
    arguments = parser.parse_args()
    inputs = {}
    for text in arguments.inputs:
        name, _, count = text.partition(":")
        inputs[text] = [
            array[: int(count) if count else None] for array in suite.timing_input(arguments.data, name)
        ]
    for part in arguments.parts:
        parts[part]()


if __name__ == "__main__":
    main()
