"""The formats of the UCR and UEA archives that are not plain tables, and NumPy's.

aeon's own readers lower-case labels, and name no line for a bad value.
"""

import csv
import io
import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from fedtsc_client.data.series import padded
from fedtsc_client.errors import DataError
from fedtsc_client.readers.column_names import is_id, is_label
from fedtsc_client.readers.contents import Contents
from fedtsc_client.readers.labels import REGRESSION, typed_labels
from fedtsc_client.readers.tables.text import as_utf8
from fedtsc_client.readers.times import seconds_of

# A line's cells by channel, and its label.
_Parsed = tuple[list[list[str]], str]


def read_npz(content: bytes, groups: str | None = None) -> Contents:
    if content[:2] != b"PK":
        raise DataError("it is not an .npz file")
    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        if "X" not in arrays:
            raise DataError(f"expected the arrays X and y, but it has {list(arrays)}")
        channels = [str(name) for name in arrays.get("channels", [])]
        return Contents(arrays["X"], arrays.get("y"), channels, arrays.get(groups) if groups else None)


def read_npy(content: bytes) -> Contents:
    """A flat array is one series."""
    if not content.startswith(b"\x93NUMPY"):
        raise DataError("it is not an .npy file")
    return Contents(np.atleast_2d(np.load(io.BytesIO(content), allow_pickle=False)), None)


def read_ts(content: bytes) -> Contents:
    header, lines = _sections(content)
    if re.search(r"^@targetlabel\s+true", header, re.M | re.I):
        raise DataError(REGRESSION)
    labelled = bool(re.search(r"^@classlabel\s+true", header, re.M | re.I))
    stamped = re.search(r"^@timestamps\s+true", header, re.M | re.I)

    def parse(line: str) -> _Parsed:
        parts = re.split(r":(?![^()]*\))", line) if stamped else line.split(":")
        channels = parts[: len(parts) - labelled]
        return _by_stamps(channels) if stamped else [part.split(",") for part in channels], parts[-1]

    return _collect(lines, parse, labelled)


def _by_stamps(channels: list[str]) -> list[list[str]]:
    """Each channel's values at every stamp that any of them has, in order of time."""
    pairs = [re.findall(r"\(\s*([^()]*?)\s*,([^(),]*)\)", channel) for channel in channels]
    if any(len(dict(own)) < len(own) for own in pairs) or not any(pairs):
        raise ValueError("a channel repeats a time stamp, or there is none")
    stamps = pd.Series(list(dict.fromkeys(stamp for own in pairs for stamp, _ in own)))
    numbers = pd.to_numeric(stamps, errors="coerce")
    ordered = stamps[np.argsort(seconds_of(stamps) if numbers.hasnans else numbers.to_numpy())]
    return [[values.get(stamp, "?") for stamp in ordered] for values in map(dict, pairs)]


def read_arff(content: bytes) -> Contents:
    header, lines = _sections(content)
    inner: list[str] = []
    if bag := re.search(r"^(@attribute[^\n]*\srelational)\n(.*?)^@end[^\n]*", header, re.M | re.I | re.S):
        inner, header = [name for name, _ in _attributes(bag[2])], header.replace(bag[0], bag[1])
    attributes = _attributes(header)
    nominal = [at for at, (_, kind) in enumerate(attributes) if kind.startswith("{")]
    if not nominal:
        raise DataError(f"none of its attributes is a list of classes: {REGRESSION}")
    label = next((at for at in nominal if is_label(attributes[at][0])), nominal[-1])
    kinds = ("relational",) if bag else ("numeric", "real", "integer")
    used = [
        at for at, (name, kind) in enumerate(attributes) if kind.lower() in kinds and (bag or not is_id(name))
    ]
    # The archives number a bag's attributes, which are moments. Weka names them, and they are channels.
    are_channels = len({re.sub(r"\d+", "", name) for name in inner}) > 1

    def parse(line: str) -> _Parsed:
        if line.startswith("{"):
            raise ValueError("sparse rows are not supported; write out every value")
        quote = "'" if "'" in line else '"'
        cells = next(
            csv.reader([line.replace("\t", "," * ("," not in line))], quotechar=quote, skipinitialspace=True)
        )
        if len(cells) != len(attributes) or not used:
            raise ValueError(f"expected {len(used)} values and a label")
        if not bag:
            return [[cells[at] for at in used]], cells[label]
        rows = [part.split(",") for part in cells[used[0]].split("\\n")]
        if any(len(row) != len(inner) for row in rows):
            raise ValueError(f"expected {len(inner)} values and a label")
        return list(map(list, zip(*rows, strict=True))) if are_channels else rows, cells[label]

    others = [name for at, (name, _) in enumerate(attributes) if at not in (*used, label)]
    notes = [f"Left out, as ids or text: {', '.join(others)}"] if others else []
    return replace(_collect(lines, parse, labelled=True), channels=inner if are_channels else (), notes=notes)


def _attributes(header: str) -> list[tuple[str, str]]:
    found = re.findall(r"""^@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)\s*(.*)""", header, re.M | re.I)
    return [(name.strip("'\""), kind) for name, kind in found]


def _sections(content: bytes) -> tuple[str, dict[int, str]]:
    """The header, and the data lines by number."""
    stripped = enumerate(map(str.strip, as_utf8(content).decode("utf-8-sig").splitlines()), 1)
    lines = {number: line for number, line in stripped if line and line[0] not in "#%"}
    start = next((number for number, line in lines.items() if line.lower() == "@data"), None)
    if start is None:
        raise DataError("it has no @data line")
    header = "\n".join(line for number, line in lines.items() if number < start)
    return header, {number: line for number, line in lines.items() if number > start}


def _collect(lines: dict[int, str], parse: Callable[[str], _Parsed], labelled: bool) -> Contents:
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
    return Contents(series, typed_labels(pd.Series(labels), exact=True) if labelled and series else None)
