"""Results as JSON, and as CSV in which users' text stays text."""

import json
import re
from pathlib import Path
from typing import Any

import click
lazy import pandas as pd

from fedtsc_node.cli.common import say

OUTPUT = click.Path(dir_okay=False, path_type=Path)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, default=lambda item: item.tolist()))


def print_csv(table: pd.DataFrame, header: bool = True) -> None:
    if header or len(table):
        say(as_csv(table, header).rstrip("\n"))


def as_csv(table: pd.DataFrame, header: bool = True) -> str:
    safe = table.apply(lambda cells: cells if cells.dtype.kind in "fiub" else cells.map(_as_text))
    return safe.rename(columns=_as_text).to_csv(index=False, header=header, lineterminator="\n")


def _as_text(label: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running text as a formula, wherever it may split the cell."""
    return (
        re.sub(r"(^|[;\t\r\n])(?=\s*(?!-\d*\.?\d+$)[-=+@])", r"\1'", label)
        if isinstance(label, str)
        else label
    )
