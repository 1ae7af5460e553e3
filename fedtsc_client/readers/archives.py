"""The formats of the UCR and UEA archives that are not plain tables, and NumPy's.

aeon's own readers lower-case labels, and name no line for a bad value.
"""

import csv
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from fedtsc_client.data.series import padded
from fedtsc_client.errors import DataError
from fedtsc_client.readers.contents import REGRESSION, Contents, typed_labels


def read_npz(path: Path, groups: str | None = None) -> Contents:
    if not path.read_bytes()[:2] == b"PK":
        raise DataError("it is not an .npz file")
    with np.load(path, allow_pickle=False) as arrays:
        if "X" not in arrays:
            raise DataError(f"expected the arrays X and y, but it has {list(arrays)}")
        channels = [str(name) for name in arrays.get("channels", [])]
        return Contents(arrays["X"], arrays.get("y"), channels, arrays.get(groups) if groups else None)


def read_ts(path: Path) -> Contents:
    header, lines = _sections(path)
    if re.search(r"^@targetlabel\s+true", header, re.M):
        raise DataError(REGRESSION)
    labelled = bool(re.search(r"^@classlabel\s+true", header, re.M))
    stamped = re.search(r"^@timestamps\s+true", header, re.M)

    def parse(line: str) -> tuple[list[list[str]], str]:
        # Only the order of stamped values is used.
        parts = (re.sub(r"\([^()]*,([^(),]*)\)", r"\1", line) if stamped else line).split(":")
        return [part.split(",") for part in parts[: len(parts) - labelled]], parts[-1]

    return _collect(lines, parse, labelled)


def read_arff(path: Path) -> Contents:
    header, lines = _sections(path)
    attributes = re.findall(r"^@attribute\s+(.*)", header, re.M)
    if not attributes or "{" not in attributes[-1]:
        raise DataError(f"its last attribute is not a list of classes: {REGRESSION}")
    samples = sum(attribute.split()[-1] in ("numeric", "real", "integer") for attribute in attributes)

    def parse(line: str) -> tuple[list[list[str]], str]:
        *values, label = next(
            csv.reader([line], quotechar="'" if "'" in line else '"', skipinitialspace=True)
        )
        channels = [part.split(",") for part in values[0].split("\\n")] if len(values) == 1 else [values]
        if any(len(channel) != samples for channel in channels):
            raise ValueError(f"expected {samples} values and a label")
        return channels, label

    return _collect(lines, parse, labelled=True)


def _sections(path: Path) -> tuple[str, dict[int, str]]:
    """The header in lower case, and the data lines by number."""
    stripped = enumerate(map(str.strip, path.read_text("utf-8-sig").split("\n")), 1)
    lines = {number: line for number, line in stripped if line and line[0] not in "#%"}
    start = next((number for number, line in lines.items() if line.lower() == "@data"), None)
    if start is None:
        raise DataError("it has no @data line")
    header = "\n".join(line.lower() for number, line in lines.items() if number < start)
    return header, {number: line for number, line in lines.items() if number > start}


def _collect(
    lines: dict[int, str], parse: Callable[[str], tuple[list[list[str]], str]], labelled: bool
) -> Contents:
    series: list[np.ndarray] = []
    labels = {}
    for number, line in lines.items():
        try:
            cells, labels[number] = parse(line)
            channels = [
                np.array(["nan" if c.strip() == "?" else c for c in channel], float) for channel in cells
            ]
            if not channels or (series and len(channels) != len(series[0])):
                raise ValueError("a channel or the label is missing, or there is one too many")
        except (ValueError, csv.Error) as error:
            raise DataError(f"line {number}: {error}") from None
        series.append(np.array([padded(channel, max(map(len, channels))) for channel in channels]))
    return Contents(
        series, typed_labels(pd.Series(labels), typed_by_hand=False) if labelled and series else None
    )
