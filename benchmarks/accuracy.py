"""Accuracy alone, federated over three daemons, and pooled, on the accuracy suite.

python benchmarks/accuracy.py DATA_FOLDER [--classifier shapelet] [--sets GunPoint CBF]
"""

import argparse

import numpy as np
import suite

from fedtsc_node.trial import deal, run_trial


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--classifier", choices=suite.CLASSIFIERS, default="shapelet")
    parser.add_argument("--sets", nargs="+")
    parser.add_argument("--multivariate", action="store_true", help="the five multivariate sets")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()

    estimator = suite.CLASSIFIERS[arguments.classifier](random_state=arguments.seed, progress=False)
    print(f"{'':30} {'alone':>7} {'federated':>9} {'pooled':>7} {'seconds':>8} {'MB':>7}")
    rows = []
    for name in arguments.sets or suite.published(arguments.data, arguments.multivariate):
        train, test = suite.load(arguments.data, name)
        trial = run_trial(estimator, deal(*train, 3))
        report = trial.federated.report_
        rows.append([*(100 * model.score(*test) for model in trial), report.seconds, report.bytes_sent / 1e6])
        show(name, rows[-1])
    show("mean", np.mean(rows, axis=0))


def show(name, row):
    print("{:30} {:7.2f} {:9.2f} {:7.2f} {:8.1f} {:7.0f}".format(name, *row), flush=True)


if __name__ == "__main__":
    main()
