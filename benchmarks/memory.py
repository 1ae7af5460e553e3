"""Each method's estimate of memory against every node's real peak. It fails if an estimate is too low.

python benchmarks/memory.py DATA_FOLDER [--cases WORD ...]
"""

import argparse
import warnings
from functools import partial

import numpy as np
import suite
from measuring import peak_bytes

from fedtsc_client import (
    Connection,
    Events,
    FedAnomalyDetector,
    FedMarkovMixture,
    FedMultiViewClassifier,
    FedTimeGAN,
)
from fedtsc_client.methods.recipe import Recipe
from fedtsc_node import LocalFederation
from fedtsc_node.jobs.sizing import DAEMON_BYTES, memory_needed
from fedtsc_node.local.baselines import deal


class Noting(Connection):
    def fit(self, request, on_progress):
        self.job = (result := super().fit(request, on_progress)).job
        return result


def cases(data):
    """A name, an estimator, the parties' shares and a release. Few steps, since those add only time."""
    rng, kinds = np.random.default_rng(0), suite.CLASSIFIERS
    X, y = suite.eeg(data)
    inputs = {
        "long": deal(rng.normal(size=(8, 1, 100_000)).cumsum(axis=2), np.arange(8) % 2, 2),
        "many": deal(X[:4000], y[:4000], 2),
        "15 classes": deal(*suite.timing_input(data, "SwedishLeaf"), 3),
    }
    long_shapelets, (own, partner) = (
        partial(kinds["shapelet"], shapelet_lengths=[256], n_steps=2),
        inputs["long"],
    )
    yield "shapelets of 256, long, alone", partial(long_shapelets, n_candidates=64), [own], "model"
    one_series = tuple(array[:1] for array in partner)
    yield "shapelets of 256, long", partial(long_shapelets, n_candidates=1), [own, one_series], "model"
    yield "weasel, long", kinds["weasel"], inputs["long"], "model"
    for name, parameters, size, release in (
        ("shapelet", {"n_candidates": 16, "n_steps": 2}, "many", "model"),
        ("shapelet-forest", {"n_candidates": 64, "n_estimators": 2}, "15 classes", "model"),
        ("interval", {"n_estimators": 5}, "many", "model"),
        ("weasel", {"n_steps": 2}, "many", "model"),
        ("weasel-paper", {"n_steps": 2, "n_windows": 4}, "15 classes", "model"),
        ("ensemble", {}, "many", "labels"),
        ("ensemble", {}, "15 classes", "labels"),
    ):
        yield f"{name}, {size}", partial(kinds[name], **parameters), inputs[size], release
    watch = deal(*suite.timing_input(data, "smartwatch"), 3)
    for name, kind in (
        ("multiview", FedMultiViewClassifier),
        ("anomaly", FedAnomalyDetector),
        ("timegan", FedTimeGAN),
    ):
        yield name, partial(kind, n_rounds=3), watch, "model"
    logs = [(Events([rng.integers(20, size=500_000).tolist()]), None) for _ in range(3)]
    yield "markov", FedMarkovMixture, logs, "model"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--cases", nargs="+", default=[""], help="words that their names hold")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    worst = 0
    for name, kind, (own, *shares), release in cases(arguments.data):
        if not any(word in name for word in arguments.cases):
            continue
        partners = {f"P{index}": share for index, share in enumerate(shares, 1)}
        terms = {"release": release, "methods": Recipe(kind().method()).names, "min_class_size": 1}
        with LocalFederation(partners, own, **terms) as nodes:
            kind(noting := Noting(nodes.folder, nodes.dataset), random_state=0, progress=False).fit()
            peaks = np.array([peak_bytes(pid) for pid in nodes.pids.values()])
            estimates = np.array([DAEMON_BYTES + memory_needed(noting.job, party) for party in nodes.pids])
        worst = max(worst, *peaks / estimates)
        pairs = (
            f"{peak / 1e6:,.0f} of {estimate / 1e6:,.0f}"
            for peak, estimate in zip(peaks, estimates, strict=True)
        )
        print(f"{name}, {release}: {', '.join(pairs)} MB", flush=True)
    print(f"The highest peak was {worst:.0%} of its estimate")
    raise SystemExit(int(worst > 1))


if __name__ == "__main__":
    main()
