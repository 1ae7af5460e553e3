"""`fedtsc demo`: one real data set, three daemons, three ways to train."""

from collections.abc import Sequence
from pathlib import Path

import click

from fedtsc_client.data.series import check_series, in_channel_order
from fedtsc_client.errors import DataError
from fedtsc_client.estimators.shapelets import FedShapeletClassifier
from fedtsc_client.readers import read_file
from fedtsc_node.local.baselines import deal, train_baselines

_PARTIES = 3


def run_demo(files: Sequence[Path], report_path: Path) -> None:
    if files:
        name, (X, y, channels), test_file = files[0].name, read_file(files[0]), read_file(files[1])
        test = (list(in_channel_order(test_file.X, test_file.channels, channels, str(files[1]))), test_file.y)
    else:
        from aeon.datasets import load_japanese_vowels

        name = "JapaneseVowels (nine speakers, from the UEA archive)"
        (series, y), test = load_japanese_vowels("train"), load_japanese_vowels("test")
        X = check_series(series, name)
    if len(test[0][0]) != X.shape[1]:
        raise DataError("TRAIN and TEST differ in their number of channels")
    if y is None or len(y) < _PARTIES:
        raise DataError(f"TRAIN needs at least {_PARTIES} labelled series to split")

    click.echo(f"{name}: {len(y)} series dealt to {_PARTIES} daemons, {len(test[0])} kept for testing\n")
    models = train_baselines(FedShapeletClassifier(random_state=0), deal(X, y, _PARTIES))
    click.echo(f"{'':10} {'series':>7} {'accuracy':>9} {'time':>9} {'traffic':>11}")
    for way, model in models._asdict().items():
        report = model.report_
        click.echo(
            f"{way:10} {sum(report.series.values()):7} {model.score(*test):9.1%} "
            f"{report.seconds:7.1f} s {report.bytes_sent / 1e6:8,.0f} MB"
        )
    click.echo("\nThe federated job disclosed only:")
    for opening in models.federated.report_.openings:
        click.echo(f"  {opening.name}, to {', '.join(opening.audience)}")
    models.federated.html_report(*test, alone=models.alone).save(report_path)
    click.echo(f"\nExplanations are in {report_path}")
