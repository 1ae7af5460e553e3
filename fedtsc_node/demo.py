"""`fedtsc demo`: one real data set, three daemons, three ways to train."""

from collections.abc import Sequence
from pathlib import Path

import click

from fedtsc_client.errors import DataError
from fedtsc_client.readers import read_dataset
from fedtsc_client.series import LabelledSeries
from fedtsc_client.shapelet_classifier import FedShapeletClassifier
from fedtsc_node.trial import deal, run_trial

_PARTIES = 3


def run_demo(files: Sequence[Path]) -> None:
    if files:
        name, (train, test) = files[0].name, map(read_dataset, files)
    else:
        from aeon.datasets import load_gunpoint

        name = "GunPoint (hand motions, from the UCR archive)"
        train, test = load_gunpoint(split="train"), load_gunpoint(split="test")
    shape = LabelledSeries.check(*train, "TRAIN").values.shape
    if LabelledSeries.check(*test, "TEST").values.shape[1:] != shape[1:]:
        raise DataError("TRAIN and TEST differ in their length or their number of channels")
    if shape[0] < _PARTIES:
        raise DataError(f"TRAIN needs at least {_PARTIES} series to split")

    click.echo(f"{name}: {shape[0]} series dealt to {_PARTIES} daemons, {len(test[1])} kept for testing\n")
    trial = run_trial(FedShapeletClassifier(random_state=0), deal(*train, _PARTIES))
    click.echo(f"{'':10} {'series':>7} {'accuracy':>9} {'time':>9} {'traffic':>11}")
    for way, model in trial._asdict().items():
        report = model.report_
        click.echo(
            f"{way:10} {sum(report.series.values()):7} {model.score(*test):9.1%} "
            f"{report.seconds:7.1f} s {report.bytes_sent / 1e6:8,.0f} MB"
        )
    click.echo("\nThe federated job disclosed only:")
    for opening in trial.federated.report_.openings:
        click.echo(f"  {opening.name}, to {', '.join(opening.audience)}")
