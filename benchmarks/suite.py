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
from fedtsc_node.risk.roles import Roles

CLASSIFIERS = {
    "shapelet": FedShapeletClassifier,
    "shapelet-forest": partial(FedShapeletClassifier, head="forest"),
    "interval": FedIntervalClassifier,
    "interval-linear": partial(FedIntervalClassifier, head="linear"),
    "weasel": FedWeaselClassifier,
    "weasel-paper": partial(FedWeaselClassifier, variant="paper"),
    "ensemble": FedEnsembleClassifier,
}
TIMING_INPUTS = ("GunPoint", "OSULeaf", "SwedishLeaf", "smartwatch", "eeg")
# Series that are trained on, in the tests of membership.
MEMBERSHIP_SIZES = {
    "ECG200": 99,
    "Ham": 108,
    "FacesUCR": 210,
    "MedicalImages": 381,
    "OSULeaf": 201,
    "MoteStrain": 60,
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


def timing_input(data, name):
    """(X, y) of one of TIMING_INPUTS, or of any set of the archive."""
    X, y = {"smartwatch": smartwatch, "eeg": eeg}.get(name, lambda data: load(data, name)[0])(data)[:2]
    return np.asarray(X), np.asarray(y)


def membership_roles(data, name, seed, parties=3):
    """The parties' shares of a resample, and a list of the partners' series with as many others."""
    X, y = map(np.concatenate, zip(*load(data, name), strict=True))
    size = MEMBERSHIP_SIZES.get(name, len(y) // 2)
    # Rare classes are left out, so that P0 has them all.
    _, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    common = counts[codes] * size / len(y) >= 12
    X, y = X[common], np.unique(y[common], return_inverse=True)[1]
    train, rest = np.split(np.random.default_rng(seed).permutation(len(y)), [size])
    own, *partners = (train[np.argsort(y[train], kind="stable")][party::parties] for party in range(parties))
    members = np.concatenate(partners)
    roles = Roles.of(*((X[rows], y[rows]) for rows in (own, members, rest[: len(members)])))
    return [(X[share], y[share]) for share in (own, *partners)], roles
