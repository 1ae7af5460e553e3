"""Every classifier's cost by phase, through the SDK and the command line, by input and number of parties.

python benchmarks/speed.py DATA_FOLDER [--classifiers ...] [--inputs ...] [--parties ...]

The whole grid takes many hours on two cores.
"""

import argparse
import subprocess
import sys
import tempfile
import warnings
from itertools import product
from pathlib import Path

import numpy as np
import suite
from measuring import peak_bytes, reset_peak, timed

from fedtsc_client import Connection, DataError
from fedtsc_node.local.baselines import deal, federation_of


class Watched(Connection):
    """Notes the largest daemon's peak memory in each of P0's phases."""

    def __init__(self, federation):
        super().__init__(federation.folder, federation.dataset)
        self.pids, self.peaks = list(federation.pids.values()), {}

    def fit(self, request, on_progress):
        current = "agreeing the job"

        def note(phase, _):
            nonlocal current
            self.peaks[current] = max(self.peaks.get(current, 0), *map(peak_bytes, self.pids))
            for pid in self.pids:
                reset_peak(pid)
            current = phase

        result = super().fit(request, note)
        note("", 0)
        return result


def fedtsc(*arguments):
    subprocess.run([Path(sys.executable).with_name("fedtsc"), *arguments], check=True, capture_output=True)


def measure(kind, X, y, parties, folder, release):
    np.savez(file := folder / "series.npz", X=X, y=y)
    with federation_of(deal(X, y, parties), release=release) as federation:
        model = suite.CLASSIFIERS[kind](watched := Watched(federation), random_state=0, progress=False)
        sdk = timed(model.fit), timed(model.predict, X)
        options = [
            f"--set={name}={value}"
            for name, value in getattr(suite.CLASSIFIERS[kind], "keywords", {}).items()
        ]
        options += [
            "--set=random_state=0",
            "--model",
            kind.split("-")[0],
            "--dataset",
            federation.dataset,
        ]
        command_line = (
            timed(fedtsc, "fit", "--node", federation.folder, "--out", folder / "model", *options),
            timed(fedtsc, "predict", folder / "model", file),
        )
    print(f"  {len(model.report_.series)} parties took part. Fit and predict: ", end="")
    print("SDK {:.2f} s and {:.3f} s; command line {:.2f} s and {:.2f} s".format(*sdk, *command_line))
    print(f"  {'':22} {'wall s':>8} {'CPU s':>8} {'MB':>9} {'rounds':>7} {'peak MB':>8}")
    report = model.report_
    totals = ("all", report.seconds, report.cpu_seconds, report.bytes_sent, report.rounds)
    for name, wall, cpu, sent, rounds in (*report.phases, totals):
        peak = watched.peaks.get(name, max(watched.peaks.values()))
        print(
            f"  {name:22} {wall:8.2f} {cpu:8.2f} {sent / 1e6:9.1f} {rounds:7} {peak / 1e6:8.0f}", flush=True
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument(
        "--classifiers", nargs="+", choices=suite.CLASSIFIERS, default=list(suite.CLASSIFIERS)
    )
    parser.add_argument("--inputs", nargs="+", default=suite.TIMING_INPUTS)
    parser.add_argument("--parties", nargs="+", type=int, default=[2, 3, 5, 8])
    parser.add_argument("--release", choices=["labels", "model"], default="labels")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", ".*took no part")
    for name, parties, kind in product(arguments.inputs, arguments.parties, arguments.classifiers):
        print(f"{kind} on {name}, {parties} parties")
        try:
            with tempfile.TemporaryDirectory() as folder:
                measure(
                    kind, *suite.timing_input(arguments.data, name), parties, Path(folder), arguments.release
                )
        except DataError as refusal:
            print(f"  refused: {refusal}")


if __name__ == "__main__":
    main()
