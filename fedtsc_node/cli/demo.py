"""`fedtsc demo`: one real data set, three daemons, four ways to train."""

from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np
lazy from aeon.datasets import load_japanese_vowels

from fedtsc_client.data.series import check_series, in_channel_order, padded
from fedtsc_client.errors import DataError
from fedtsc_client.estimators.ensemble import FedEnsembleClassifier
from fedtsc_client.methods.release import UNLABELLED_COST
from fedtsc_client.readers import read_file
from fedtsc_node.local.baselines import Arrays, deal, train_each_way
from fedtsc_node.risk.rehearsal import found_by_probing, found_in_model
from fedtsc_node.risk.roles import Roles

_PARTIES = 3
_LEGEND = """\
labels: the default. The joint model stays in shares, and P0 trains its own on a few of its labels.
model:  P0 gets the joint model, if every owner's terms say --release model.
pooled: all the series in one place, in the clear.
found:  the share of the partners' series that P0 could pick out of a list, with 1% false positives."""


def run_demo(files: Sequence[Path], report_path: Path) -> None:
    groups = test_groups = None
    if files:
        name, train_file, test_file = files[0].name, read_file(files[0]), read_file(files[1])
        (X, y, channels), groups, test_groups = train_file, train_file.groups, test_file.groups
        test = (list(in_channel_order(test_file.X, test_file.channels, channels, str(files[1]))), test_file.y)
    else:
        name = "JapaneseVowels (nine speakers, from the UEA archive)"
        (series, y), test = load_japanese_vowels("train"), load_japanese_vowels("test")
        X = check_series(series, name)
    if len(test[0][0]) != X.shape[1]:
        raise DataError("TRAIN and TEST differ in their number of channels")
    if y is None or len(y) < _PARTIES:
        raise DataError(f"TRAIN needs at least {_PARTIES} labelled series to split")
    if groups is not None and len(np.unique(groups)) < _PARTIES:
        raise DataError(f"TRAIN needs at least {_PARTIES} runs of one label, since each stays with one party")

    click.echo(f"{name}: {len(y)} series dealt to {_PARTIES} daemons, {len(test[0])} kept for testing\n")
    shares = deal(X, y, _PARTIES, groups)
    estimator = FedEnsembleClassifier(random_state=0)
    models = train_each_way(estimator, shares)
    roles = _roles(shares, padded(check_series(test[0], name), X.shape[2]), np.asarray(test[1]))
    found = {
        "alone": 0.0,
        "labels": found_by_probing(estimator, roles, [models["labels"].report_.labels // UNLABELLED_COST])[
            0
        ].found,
        "model": found_in_model(estimator, roles).found,
        "pooled": 1.0,
    }
    click.echo(f"{'':10} {'series':>7} {'accuracy':>9} {'found':>6} {'time':>9} {'traffic':>11}")
    for way, model in models.items():
        report = model.report_
        click.echo(
            f"{way:10} {sum(report.series.values()):7} {model.score(*test):9.1%} {found[way]:6.0%} "
            f"{report.seconds:7.1f} s {report.bytes_sent / 1e6:8,.0f} MB"
        )
    click.echo(f"\n{_LEGEND}\n\nThe default job disclosed only:")
    for opening in models["labels"].report_.openings:
        click.echo(f"  {opening.name}, to {', '.join(opening.audience)}")
    models["labels"].html_report(*test, alone=models["alone"], groups=test_groups).save(report_path)
    click.echo(f"\nExplanations are in {report_path}")


def _roles(shares: list[Arrays], outsiders: np.ndarray, labels: np.ndarray) -> Roles:
    """The candidates are the partners' series, and as many test series."""
    X, y = map(np.concatenate, zip(*shares[1:], strict=True))
    rows = np.random.default_rng(0).permutation(np.flatnonzero(np.isin(labels, y)))[: len(y)]
    if not len(rows):
        raise DataError("TRAIN and TEST have no class in common")
    return Roles.of(shares[0], (X, y), (outsiders[rows], labels[rows]))
