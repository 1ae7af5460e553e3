"""`fedtsc predict`: a row for each series or window, or for each alarm, from files or a stream."""

import gzip
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
lazy import pandas as pd

from fedtsc_node.cli.common import FILE
from fedtsc_node.cli.output import json_option, print_csv, print_json
from fedtsc_node.cli.reading import Reader, in_model_s_order, reads_files, takes
lazy from fedtsc_client.data.series import Input
lazy from fedtsc_client.estimators.loading import load_model
lazy from fedtsc_client.readers.contents import Contents
lazy from fedtsc_client.readers.files import TEXT_SUFFIXES, suffix_of
lazy from fedtsc_client.readers.options import Options
lazy from fedtsc_client.readers.streams import read_stream
lazy from fedtsc_client.reporting.alarms import Alarm, alarms_in

# A recording in a larger text file is read piece by piece.
_LARGE_FILE = 1 << 25


@click.command()
@click.argument("model_file", metavar="MODEL", type=FILE)
@click.argument(
    "files",
    metavar="FILE...",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, allow_dash=True, path_type=Path),
)
@click.option(
    "--events", is_flag=True, help="Merge flagged windows into alarms with a start, an end and a peak."
)
@click.option("--normal", metavar="CLASS", help="The class that raises no alarm, unless its name says so.")
@json_option
@reads_files
def predict(
    model_file: Path, files: tuple[Path, ...], events: bool, normal: str | None, as_json: bool, read: Reader
) -> None:
    """Print each series' label or anomaly score, or each event's chain, as CSV.

    FILE need have no labels. It may be a folder, or - to score a stream as it arrives.
    """
    if Path("-") in files and (files[1:] or as_json):
        raise click.UsageError("a stream is scored by itself, and as CSV")
    if normal is not None and not events:
        raise click.UsageError("--normal needs --events")
    model = load_model(model_file)
    presenter = model.presenter()
    if as_json and not events:
        found = read.for_model(model, files, labelled=False)
        return print_json(presenter.predictions_as_json(found.X) | _places(found, "ids", "starts", "ends"))
    batches = _batches(model, files, read)
    if events:
        alarms = alarms_in(_flagged(presenter, batch, normal) for batch in batches)
        if as_json:
            return print_json([alarm._asdict() for some in alarms for alarm in some])
        tables: Iterator[pd.DataFrame] = (pd.DataFrame(some, columns=Alarm._fields) for some in alarms)
    else:
        tables = _predictions(presenter, batches)
    for index, table in enumerate(tables):
        print_csv(table, header=not index)


def _batches(model: Any, files: tuple[Path, ...], read: Reader) -> Iterator[Contents]:
    path, options = files[0], Options(**read.options_for(model, labelled=False))
    layout = options.layout or (options.remembered or {}).get("layout")
    is_stream, is_packed = path == Path("-"), path.suffix.lower() == ".gz"
    if is_stream and takes(model) == Input.EVENTS:
        raise click.UsageError("an event log cannot be scored as a stream")
    is_large = path.is_file() and path.stat().st_size > _LARGE_FILE // (4 if is_packed else 1)
    in_pieces = (
        is_large
        and not files[1:]
        and suffix_of(path) in TEXT_SUFFIXES
        and not (options.sort or options.framed().footer)
    )
    if not (is_stream or (in_pieces and (layout == "recording" or options.window or options.step))):
        yield read.for_model(model, files, labelled=False)
        return
    name = "the stream" if is_stream else str(path)
    source: Any = sys.stdin.buffer if is_stream else (gzip.open if is_packed else open)(path, "rb")
    with source:
        for batch in read_stream(source, name, options):
            yield in_model_s_order(model, batch, name)


def _places(found: Contents, *names: str) -> dict[str, Any]:
    return dict(zip(names, found.places or (), strict=False))


def _predictions(presenter: Any, batches: Iterator[Contents]) -> Iterator[pd.DataFrame]:
    done = 0
    for batch in batches:
        table = presenter.predictions(batch.X)
        if batch.places:
            table["series"] += done
            table = table.assign(**_places(batch, "id", "start", "end"))
        done += len(table)
        yield table


def _flagged(presenter: Any, batch: Contents, normal: str | None) -> pd.DataFrame:
    labels, strengths = presenter.flags(batch.X, normal)
    table = pd.DataFrame(_places(batch, "id", "start", "end", "follows"))
    return table.assign(label=pd.Series(labels, dtype=object), strength=strengths)
