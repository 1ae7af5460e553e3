"""Balanced accuracy at P0's site where one of two partners differs from it: alone, and under each release.

python benchmarks/sites.py DATA_FOLDER [--classifiers ensemble interval] [--seeds 0 1 2] [--cases pump]
"""

import argparse
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import suite
from sklearn.metrics import balanced_accuracy_score

from fedtsc_node.local.baselines import WAYS, train_each_way

WINDOW = 30


def pump(data, **runs):
    """Back-to-back windows of SKAB's runs, by folder and number, that are wholly normal or wholly faulty."""
    windows = []
    for folder, numbers in runs.items():
        for number in numbers:
            table = pd.read_csv(Path(data) / f"other/skab/{folder}/{number}.csv", sep=";", index_col=0)
            whole = table.drop(columns="changepoint").to_numpy()[: len(table) // WINDOW * WINDOW]
            windows.append(whole.reshape(-1, WINDOW, whole.shape[1]).swapaxes(1, 2))
    windows = np.concatenate(windows)
    windows = windows[np.ptp(windows[:, -1], axis=1) == 0]
    return windows[:, :-1], windows[:, -1, 0].astype(int)


def split(X, y, sizes, rng):
    """Disjoint sets, where sizes[set][class] is a number of series."""
    ends = np.cumsum(sizes, axis=0).T
    by_class = [
        np.split(rng.permutation(np.flatnonzero(y == label))[::-1], own)[:-1]
        for label, own in zip(np.unique(y), ends, strict=True)
    ]
    return [(X[rows], y[rows]) for rows in map(np.concatenate, zip(*by_class, strict=True))]


def cases(data, seed):
    """Each case's sets: P0's, a like partner's, the odd partner's, and the test's."""
    rng, found = np.random.default_rng(seed), {}
    found["pump at another operating point"] = [
        pump(data, valve1=range(2)),
        pump(data, valve1=range(2, 9)),
        pump(data, valve2=range(3), other=range(1, 6)),
        pump(data, valve1=range(12, 16), valve2=[3]),
    ]

    eeg = pd.read_csv(Path(data) / "other/epilepsy_178.csv", index_col=["recording", "chunk"])
    states, segments = eeg.pop("label").to_numpy(), eeg.to_numpy(float)
    own, like, (X, y), test = split(segments, states, np.outer([8, 30, 30, 100], [1] * 5), rng)
    mislabelled = rng.random(len(y)) < 0.4
    for name, odd in {
        "other units": (X / 1000, y),
        "offset and gain": (1.8 * X + 2000, y),
        "shifted class codes": (X, y % 5 + 1),
        "dead sensor": (np.zeros_like(X), y),
        "two labels in five at random": (X, np.where(mislabelled, rng.permutation(y), y)),
    }.items():
        found[name] = [own, like, odd, test]
    sizes = [[8] * 5, [60, 60, 0, 0, 0], [0, 0, 60, 60, 60], [100] * 5]
    found["partners lack classes"] = split(segments, states, sizes, rng)
    sizes, ill = [[15, 15], [240, 4], [240, 4], [250, 250]], states < 4
    found["rare class at the partners"] = split(segments[ill], (states[ill] == 2).astype(int), sizes, rng)

    X, y, person = suite.smartwatch(data)
    people = rng.permutation(np.unique(person))
    sites = [np.isin(person, people[first:last]) for first, last in ((0, 1), (1, 3), (3, 5), (5, 13))]
    turn = np.kron(np.eye(2), [[0, 1, 0], [0, 0, -1], [-1, 0, 0]])
    found["watch worn another way"] = [
        (turn @ X[rows] if site == 2 else X[rows], y[rows]) for site, rows in enumerate(sites)
    ]
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    usual = ["ensemble", "shapelet", "interval", "weasel"]
    parser.add_argument("--classifiers", nargs="+", choices=suite.CLASSIFIERS, default=usual)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--cases", nargs="+", default=[""], help="words that their names hold")
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=WAYS[:3])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)

    by_case = defaultdict(dict)
    for seed in arguments.seeds:
        for name, sets in cases(arguments.data, seed).items():
            if any(word in name for word in arguments.cases):
                by_case[name][seed] = sets
    for kind in arguments.classifiers:
        print(f"{kind:32}", *(f"{way:>7}" for way in arguments.ways), " left out, fell back")
        means = []
        for name, by_seed in by_case.items():
            scores, left_out, fell_back = [], 0, 0
            for seed, (*shares, (X, y)) in by_seed.items():
                estimator = suite.CLASSIFIERS[kind](random_state=seed, progress=False)
                models = train_each_way(estimator, shares, arguments.ways).values()
                scores.append([100 * balanced_accuracy_score(y, model.predict(X)) for model in models])
                left_out += sum(len(model.report_.left_out) for model in models)
                fell_back += sum(model.report_.fell_back for model in models)
            means.append(np.mean(scores, axis=0))
            print(f"{name:32}", *(f"{s:7.1f}" for s in means[-1]), f"{left_out:9} {fell_back:10}", flush=True)
        print(f"{'mean':32}", *(f"{score:7.1f}" for score in np.mean(means, axis=0)), flush=True)


if __name__ == "__main__":
    main()
