"""Accuracy alone, under each release over three daemons, and pooled, on the accuracy suite.

python benchmarks/accuracy.py DATA_FOLDER [--classifier shapelet] [--sets GunPoint CBF]
"""

import argparse
import json
import warnings
from pathlib import Path

import numpy as np
import suite

from fedtsc_node.local.baselines import WAYS, deal, train_each_way


def equal_splits(data, names):
    for name in names:
        train, test = suite.load(data, name)
        yield name, deal(*train, 3), test


def unlike_splits(data):
    X, y, person = suite.smartwatch(data)
    # Each party has two people, and everyone else is kept for testing.
    party = np.unique(person, return_inverse=True)[1] // 2
    yield (
        "smartwatch, by person",
        [(X[party == p], y[party == p]) for p in range(3)],
        (X[party > 2], y[party > 2]),
    )

    # Each class has 80% of its series at one party, and 10% at each of the others.
    (X, y), test = suite.load(data, "SwedishLeaf")
    away = np.random.default_rng(0).choice(3, len(y), p=[0.8, 0.1, 0.1])
    party = (np.unique(y, return_inverse=True)[1] + away) % 3
    yield "SwedishLeaf, skewed classes", [(X[party == p], y[party == p]) for p in range(3)], test


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--classifier", choices=suite.CLASSIFIERS, default="shapelet")
    parser.add_argument("--sets", nargs="+")
    parser.add_argument("--multivariate", action="store_true", help="the five multivariate sets")
    parser.add_argument("--unlike", action="store_true", help="splits in which the parties differ")
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=WAYS)
    parser.add_argument("--labels", type=int, help="the owners' cap, in place of the default")
    parser.add_argument("--unlabelled", action="store_true", help="give P0 half of TEST, and score the rest")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--save", help="write each set's row to this JSON file")
    arguments = parser.parse_args()

    estimator = suite.CLASSIFIERS[arguments.classifier](random_state=arguments.seed, progress=False)
    warnings.simplefilter("ignore", UserWarning)
    columns = [f"{way}{what}" for what in ("", " s", " MB") for way in arguments.ways]
    print(f"{'':30}", *(f"{column:>10}" for column in columns))
    rows = {}
    names = arguments.sets or suite.published(arguments.data, arguments.multivariate)
    for name, shares, test in (
        unlike_splits(arguments.data) if arguments.unlike else equal_splits(arguments.data, names)
    ):
        unlabelled = None
        if arguments.unlabelled:
            spare, scored = np.array_split(np.random.default_rng(0).permutation(len(test[1])), 2)
            unlabelled, test = test[0][spare], (test[0][scored], test[1][scored])
        models = train_each_way(estimator, shares, arguments.ways, unlabelled, arguments.labels).values()
        figures = [(100 * m.score(*test), m.report_.seconds, m.report_.bytes_sent / 1e6) for m in models]
        rows[name] = np.transpose(figures).ravel().tolist()
        show(name, rows[name])
    show("mean", np.mean(list(rows.values()), axis=0))
    if arguments.save:
        Path(arguments.save).write_text(
            json.dumps({name: dict(zip(columns, row, strict=True)) for name, row in rows.items()})
        )


def show(name, row):
    print(f"{name:30}", *(f"{value:10.2f}" for value in row), flush=True)


if __name__ == "__main__":
    main()
