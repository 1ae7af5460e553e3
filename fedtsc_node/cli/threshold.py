"""`fedtsc threshold`: store a decision threshold in a model file."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from fedtsc_client.errors import DataError
from fedtsc_node.cli.common import FILE, say
from fedtsc_node.cli.reading import DATA, Reader, reads_files
lazy from fedtsc_client.estimators.loading import load_model


@click.command()
@click.argument("model_file", metavar="MODEL", type=FILE)
@click.argument("file", type=DATA, required=False)
@click.option("--class", "wanted", metavar="LABEL", help="The class to detect.")
@click.option("--recall", type=float, help="The share of that class to find, such as 0.9.")
@click.option("--false-alarms", type=float, help="Or the share of other series to allow, such as 0.01.")
@click.option("--clear", is_flag=True, help="Remove the threshold, and predict the likeliest class again.")
@click.option(
    "--out", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Where to write the model. [MODEL]"
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")
@reads_files
def threshold(
    model_file: Path,
    file: Path | None,
    wanted: str | None,
    recall: float | None,
    false_alarms: float | None,
    clear: bool,
    out: Path | None,
    as_json: bool,
    read: Reader,
) -> None:
    """Choose when a classifier gives one class, on a labelled FILE that it was not trained on."""
    given = (file is not None, wanted is not None, (recall is not None) + (false_alarms is not None))
    if given != ((0, 0, 0) if clear else (1, 1, 1)):
        raise click.UsageError("give FILE, --class and one of --recall and --false-alarms; or only --clear")
    model, out = load_model(model_file), out or model_file
    if not hasattr(model, "choose_threshold"):
        raise DataError(f"{model_file} holds a {type(model).__name__}, which takes no decision threshold")
    if file:
        X, y, _ = read.for_model(model, file, labelled=True)
        model.choose_threshold(X, y, wanted, recall=recall, false_alarms=false_alarms)
    else:
        model.clear_threshold()
    model.save(out)
    chosen = model.threshold_
    if as_json:
        return click.echo(json.dumps({"model": str(out), "threshold": chosen and asdict(chosen)}))
    if chosen:
        say(
            f"A series is now {chosen.label} from a probability of {chosen.probability:.4g}. In {file} that "
            f"finds {chosen.recall:.1%} of {chosen.positives:,} such series, with false alarms on "
            f"{chosen.false_alarms:.1%} of the other {chosen.negatives:,}."
        )
    say(f"Wrote {out}")
