"""Labels of any type, and the names by which parties match their classes."""

import math
import numbers
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from fedtsc_client.errors import DataError
from fedtsc_client.wire import fedtsc_pb2 as pb

_RESTORE: dict[int, Any] = {
    pb.Label.TEXT: str,
    pb.Label.INTEGER: int,
    pb.Label.REAL: float,
    pb.Label.BOOLEAN: lambda name: name == "1",
    pb.Label.NONE: lambda _: None,
}
LONGEST_NAME = 500
NO_LABEL = pb.Label(kind=pb.Label.NONE)


def describe(label: Any) -> pb.Label:
    """Equal labels get one name: True, 1 and 1.0 are all "1"."""
    if isinstance(label, bool | np.bool_):
        return pb.Label(name=str(int(label)), kind=pb.Label.BOOLEAN)
    if isinstance(label, numbers.Integral):
        return pb.Label(name=str(label), kind=pb.Label.INTEGER)
    if isinstance(label, float | np.floating):
        return pb.Label(name=str(int(label) if float(label).is_integer() else label), kind=pb.Label.REAL)
    return pb.Label(name=label.decode(errors="backslashreplace") if isinstance(label, bytes) else str(label))


def fold(name: str) -> str:
    """What is left of a name without its case and spaces, with a whole number in its plainest form."""
    squeezed = "".join(unicodedata.normalize("NFC", name).casefold().split())
    return re.sub(r"^(-?\d+)[.,]0*$", r"\1", squeezed)


def find_all(names: Iterable[str], known: Sequence[str]) -> list[int | None]:
    """For each name, the first place of the same one or, failing that, of one that folds to the same."""
    last_first = list(enumerate(known))[::-1]
    exact = {name: place for place, name in last_first}
    folded = {fold(name): place for place, name in last_first}
    return [exact.get(name, folded.get(fold(name))) for name in names]


def find(name: str, known: Sequence[str]) -> int | None:
    return known.index(name) if name in known else find_all([name], known)[0]


def place_among(label: pb.Label, classes: list[pb.Label]) -> int:
    """Where the same class stands, however it is spelled. A new one is appended."""
    place = find(label.name, [known.name for known in classes])
    if place is None:
        classes.append(label)
    return len(classes) - 1 if place is None else place


def as_label_array(labels: Any) -> np.ndarray:
    """One label a series, each of the type that it was given in."""
    if hasattr(labels, "__array__"):
        array = np.asarray(labels)
        return array[:, 0] if array.ndim == 2 and array.shape[1] == 1 else array
    items = list(labels)
    if items and all(isinstance(item, list) and len(item) == 1 for item in items):
        items = [item[0] for item in items]
    if len({type(item) for item in items}) == 1 and np.isscalar(items[0]):
        return np.array(items)
    return np.fromiter(items, object, len(items))


def encode(labels: np.ndarray, owner: str, item: str = "series") -> tuple[np.ndarray, list[pb.Label]]:
    """Each label's index among the classes, which are sorted by name to show no order of rows."""
    described: dict[str, pb.Label] = {}
    # A log has millions of events and few kinds.
    names, seen = [], dict[Any, str]()
    for row, label in enumerate(labels):
        key = label if isinstance(label, (str, int, np.integer)) else None
        if key is None or key not in seen:
            if is_missing(label):
                raise DataError(f"{owner}: {item} {row} has no label")
            description = describe(label)
            if len(description.name) > LONGEST_NAME:
                raise DataError(f"{owner}: {item} {row} has a label of over {LONGEST_NAME} characters")
            seen[key] = described.setdefault(description.name, description).name
        names.append(seen[key])
    if len(described) > max(10, len(names) // 2) and any(
        d.kind == pb.Label.REAL and "." in d.name for d in described.values()
    ):
        raise DataError(f"{owner}: Unknown label type: the labels are continuous numbers, not classes")
    order = {name: code for code, name in enumerate(sorted(described))}
    return np.array([order[name] for name in names], np.int32), [described[name] for name in order]


def restore(classes: Sequence[pb.Label], own: np.ndarray | None = None) -> np.ndarray:
    """The classes as labels: the very ones in `own` where it has them, and of their type where they fit."""
    if own is None:
        return as_label_array([_RESTORE[label.kind](label.name) for label in classes])
    known = {describe(label).name: label for label in own[::-1]}
    labels = [known[c.name] if c.name in known else _like(c, own[0]) for c in classes]
    if own.dtype != object and all(type(label) is type(own[0]) for label in labels):
        return np.array(labels)
    plain = (label.item() if isinstance(label, np.number | np.bool_ | np.str_) else label for label in labels)
    return np.fromiter(plain, object, len(labels))


def _like(label: pb.Label, example: Any) -> Any:
    try:
        converted = type(example)(label.name)
        if describe(converted).name == label.name:
            return converted
    except TypeError, ValueError, OverflowError:
        pass
    return _RESTORE[label.kind](label.name)


def is_missing(label: Any) -> bool:
    if isinstance(label, float | np.floating):
        return not math.isfinite(label)
    return label is None or (not isinstance(label, str) and str(label) in ("<NA>", "NaT"))
