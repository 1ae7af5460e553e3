"""The public data that the benchmarks run on."""

import csv
from functools import partial
from pathlib import Path

from fedtsc_client import FedIntervalClassifier, FedShapeletClassifier, read_dataset

CLASSIFIERS = {
    "shapelet": FedShapeletClassifier,
    "shapelet-forest": partial(FedShapeletClassifier, head="forest"),
    "interval": FedIntervalClassifier,
    "interval-linear": partial(FedIntervalClassifier, head="linear"),
}


def published(data, multivariate=False):
    """Published accuracy by set and classifier. Its sets are the accuracy suite."""
    name = "published_accuracy_multivariate.csv" if multivariate else "published_accuracy.csv"
    with open(Path(data) / name, newline="") as file:
        return {row.pop("dataset"): {k: float(v) for k, v in row.items()} for row in csv.DictReader(file)}


def load(data, name):
    """((X, y) of TRAIN, (X, y) of TEST)."""
    folder = Path(data) / "ucr" / name
    return [read_dataset(next(folder.glob(f"{name}_{part}.*"))) for part in ("TRAIN", "TEST")]
