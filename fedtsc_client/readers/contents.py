"""What every reader takes and gives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fedtsc_client.checks import whole
from fedtsc_client.data.labels import fold
from fedtsc_client.errors import DataError

LABEL_NAMES = {"label", "labels", "class", "classlabel", "classval", "target"}
MISSING = ["", "?", "-", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NAN", "null", "NULL", "None"]
# As the option `label`.
NO_LABELS = "none"
REGRESSION = "its targets are continuous numbers, so it is a regression data set; FedTSC needs class labels"


@dataclass(frozen=True)
class Options:
    """Those of `read_dataset`, the groups' column, and three for files that are only to be classified."""

    label: str | None = None
    channels: Sequence[str] | None = None
    layout: str | None = None
    window: int | None = None
    step: int | None = None
    needs_labels: bool = True
    # A table with no header and exactly this many columns has no label.
    expected_length: int | None = None
    groups: str | None = None
    needs_groups: bool = True

    def __post_init__(self) -> None:
        if self.layout not in (None, "wide", "long", "recording", "events"):
            raise DataError(f'layout must be "wide", "long", "recording" or "events", not {self.layout!r}')
        for name in ("window", "step"):
            if getattr(self, name) is not None:
                whole(name, getattr(self, name), 1, 10**7)


@dataclass(frozen=True, eq=False)
class Contents:
    """Unpacks as `X, y, channels`, the first arguments of `fit`."""

    X: Any
    y: np.ndarray | None
    channels: Sequence[str] = ()
    # One for each series, or None if each is its own group.
    groups: np.ndarray | None = None

    def __iter__(self) -> Iterator[Any]:
        return iter((self.X, self.y, self.channels))

    def __getitem__(self, index: int | slice) -> Any:
        return tuple(self)[index]


def distinct_names(cells: pd.Series, what: str, typed_by_hand: bool = True) -> tuple[np.ndarray, pd.Index]:
    """Each cell's place among the names. The cells' index gives their lines.

    Names typed by hand that differ only in case or spaces take their commonest spelling.
    """
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    names = distinct.astype("string").str.strip().fillna("")
    if len(empty := cells.index[names.isin(["", "?"])[codes]]):
        raise DataError(f"line {empty[0]} has no {what}")
    if typed_by_hand:
        commonest = {fold(name): name for name in names[np.argsort(-np.bincount(codes), kind="stable")[::-1]]}
        names = names.map(lambda name: commonest[fold(name)])
    return codes, names


def typed_labels(cells: pd.Series, typed_by_hand: bool = True) -> np.ndarray:
    """Whole numbers if all of them are, and otherwise text."""
    codes, names = distinct_names(cells, "label", typed_by_hand)
    numbers = pd.to_numeric(names.str.replace(",", "."), errors="coerce").to_numpy(float, na_value=np.nan)
    if not np.isfinite(numbers).all():
        return np.array(names, str)[codes]
    if (numbers % 1 == 0).all():
        return (numbers.astype(np.int64) if np.abs(numbers).max() < 2**53 else np.array(names, str))[codes]
    if names.nunique() > max(2, len(cells) // 2):
        raise DataError(REGRESSION)
    return numbers[codes]
