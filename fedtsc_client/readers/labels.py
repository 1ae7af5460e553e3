"""Labels, ids and events, which are text as it was typed."""

import re
import unicodedata

import numpy as np
import pandas as pd

from fedtsc_client.errors import DataError

REGRESSION = "its targets are continuous numbers, so it is a regression data set; FedTSC needs class labels"
# No leading zero, and no mark before exactly three digits, which may stand for thousands.
_WHOLE = re.compile(r"-?(0|[1-9]\d*)(?![.,]\d{3}$)([.,]0*)?")
_SCIENTIFIC = re.compile(r"-?\d(\.\d*)?[eE][-+]\d+")


def distinct_names(cells: pd.Series, what: str, exact: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's place among the names. The cells' index gives their lines.

    Unless `exact`, names that differ only in case or spaces take their commonest spelling.
    """
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    names = pd.Series(np.asarray(distinct, object), dtype=object).astype("string").str.strip().fillna("")
    if len(empty := cells.index[names.isin(["", "?"]).to_numpy()[codes]]):
        raise DataError(f"line {empty[0]} has no {what}")
    if not exact:
        commonest: dict[str, str] = {}
        for name in names.iloc[np.argsort(-np.bincount(codes), kind="stable")]:
            usual = commonest.setdefault(_folded(name), name)
            if usual != name and len(name) == 1 and what == "label":
                raise DataError(
                    f"{usual!r} and {name!r} may be two classes; if so pass exact_labels, and if not "
                    "spell them alike"
                )
        names = names.map(lambda name: commonest[_folded(name)])
    places, unique = pd.factorize(names)
    return places[codes], np.asarray(unique, object)


def typed_labels(cells: pd.Series, exact: bool = False) -> np.ndarray:
    """Numbers if every label is a number's plain spelling, and otherwise text."""
    codes, names = distinct_names(cells, "label", exact)
    points = [name.replace(",", ".") for name in names]
    numbers = pd.to_numeric(pd.Series(points, dtype=object), errors="coerce").to_numpy(float)
    if not (np.abs(numbers) < 2**53).all():
        return names.astype(str)[codes]
    if (numbers % 1).any() and len(names) > max(2, len(cells) // 2):
        raise DataError(REGRESSION)
    if not all(
        _WHOLE.fullmatch(name) or _SCIENTIFIC.fullmatch(name) or point == str(number)
        for name, point, number in zip(names, points, numbers.tolist(), strict=True)
    ):
        return names.astype(str)[codes]
    return (numbers if (numbers % 1).any() else numbers.astype(np.int64))[codes]


def _folded(name: str) -> str:
    return "".join(unicodedata.normalize("NFC", name).casefold().split())
