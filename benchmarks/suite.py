"""The public data that the benchmarks run on."""

import csv
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from fedtsc_client import (
    FedEnsembleClassifier,
    FedIntervalClassifier,
    FedShapeletClassifier,
    FedWeaselClassifier,
    read_dataset,
)

CLASSIFIERS = {
    "shapelet": FedShapeletClassifier,
    "shapelet-forest": partial(FedShapeletClassifier, head="forest"),
    "interval": FedIntervalClassifier,
    "interval-linear": partial(FedIntervalClassifier, head="linear"),
    "weasel": FedWeaselClassifier,
    "weasel-paper": partial(FedWeaselClassifier, variant="paper"),
    "ensemble": FedEnsembleClassifier,
}


def published(data, multivariate=False):
    """Published accuracy by set and classifier. Its sets are the accuracy suite."""
    name = "published_accuracy_multivariate.csv" if multivariate else "published_accuracy.csv"
    with open(Path(data) / name, newline="") as file:
        return {row.pop("dataset"): {k: float(v) for k, v in row.items()} for row in csv.DictReader(file)}


def smartwatch(data):
    """(X, y, person) of 1,842 windows."""
    with np.load(Path(data) / "other/smartwatch_windows.npz") as arrays:
        return arrays["X"], arrays["y"], arrays["subject"]


def eeg(data):
    """(X, y) of 11,500 segments in a fixed random order, labelled seizure or not."""
    table = pd.read_csv(Path(data) / "other/epilepsy_178.csv").sample(frac=1, random_state=0)
    return table.drop(columns=["recording", "chunk", "label"]).to_numpy(float), table["label"].to_numpy() == 1


def load(data, name):
    """((X, y) of TRAIN, (X, y) of TEST)."""
    folder = Path(data) / "ucr" / name
    return [read_dataset(next(folder.glob(f"{name}_{part}.*"))) for part in ("TRAIN", "TEST")]
