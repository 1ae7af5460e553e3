"""Whole jobs under default terms, each beside the first release or aeon in the same run.

python benchmarks/whole_jobs.py DATA_FOLDER BASELINE_FOLDER [--parts ...] [--inputs ...] [--whole]

BASELINE_FOLDER is a built copy of the first release. Without --whole, the largest inputs are left out of
the parts in which they take longest, and the run takes under half an hour on two cores.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import suite
from aeon.classification.dictionary_based import WEASEL
from aeon.classification.shapelet_based import ShapeletTransformClassifier
from measuring import timed
from scipy.stats import gmean
from wide_area import add_wide_area

from fedtsc_node.local.baselines import deal, federation_of

SMALL = ("GunPoint", "OSULeaf", "SwedishLeaf")


def job(code, kind, X, y, parties):
    """Seconds, bytes and rounds, by the FedTSC in the folder `code`."""
    with tempfile.TemporaryDirectory() as folder:
        np.savez(file := Path(folder) / "shares.npz", *(a for share in deal(X, y, parties) for a in share))
        command = [sys.executable, Path(__file__).with_name("one_job.py"), kind, file]
        return np.array(
            json.loads(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(code)}))
        )


def summarise(what, ratios):
    print(f"{what}: geometric mean {gmean(ratios):.2f}, worst {max(ratios):.2f}", flush=True)


def beside_the_first_release(baseline, inputs, parties):
    ratios = []
    for name, (X, y) in inputs.items():
        now, first = (job(code, "Ensemble", X, y, parties) for code in (Path(__file__).parents[1], baseline))
        ratios.append(now / first)
        figures = (
            f"{seconds:.1f} s, {sent / 1e6:,.0f} MB, {rounds:,.0f} rounds"
            for seconds, sent, rounds in (now, first)
        )
        print(f"ensemble, {parties} parties, {name}: {' against '.join(figures)}", flush=True)
    for what, column in zip(("time", "bytes", "rounds"), np.transpose(ratios), strict=True):
        summarise(f"ensemble, {parties} parties, {what}", column)


def beside_aeon(kind, rival, inputs):
    """aeon has all the series in the clear, both cores, and compiled code."""
    ratios = []
    for name, (X, y) in inputs.items():
        rival().fit(X[:40], np.arange(40) % 3)
        ours, theirs = job(Path(__file__).parents[1], kind, X, y, 3)[0], timed(rival().fit, X, y)
        ratios.append(ours / theirs)
        print(f"{kind}, {name}: {ours:.1f} s against aeon's {theirs:.1f}", flush=True)
    summarise(f"{kind} beside aeon", ratios)


def sixteen_parties(X, y):
    seconds, sent, _ = job(Path(__file__).parents[1], "Ensemble", X, y, 16)
    print(f"ensemble, 16 parties, SwedishLeaf: {seconds:.0f} s, {sent / 1e6:,.0f} MB", flush=True)


def over_a_wide_area(X, y):
    with federation_of(deal(X, y, 3)) as federation:
        add_wide_area(federation)
        model = suite.CLASSIFIERS["ensemble"](federation, random_state=0, progress=False)
        print(f"ensemble, wide area, SwedishLeaf: {timed(model.fit):.0f} s, {model.report_}", flush=True)


def main():
    parts = {
        "three": lambda: beside_the_first_release(arguments.baseline, inputs, 3),
        "eight": lambda: beside_the_first_release(arguments.baseline, fewer, 8),
        "sixteen": lambda: sixteen_parties(*suite.timing_input(arguments.data, "SwedishLeaf")),
        "wide": lambda: over_a_wide_area(*suite.timing_input(arguments.data, "SwedishLeaf")),
        "weasel": lambda: beside_aeon(
            "Weasel", lambda: WEASEL(support_probabilities=True, n_jobs=2, random_state=0), fewer
        ),
        "shapelets": lambda: beside_aeon(
            "Shapelet", lambda: ShapeletTransformClassifier(n_jobs=2, random_state=0), fewer
        ),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("baseline", type=lambda text: Path(text).resolve())
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--inputs", nargs="+", default=suite.TIMING_INPUTS)
    parser.add_argument("--whole", action="store_true")
    arguments = parser.parse_args()
    inputs = {name: suite.timing_input(arguments.data, name) for name in arguments.inputs}
    fewer = {name: arrays for name, arrays in inputs.items() if arguments.whole or name in SMALL}
    for part in arguments.parts:
        parts[part]()


if __name__ == "__main__":
    main()
