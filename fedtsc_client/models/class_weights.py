"""The `class_weight` parameter: its checks, and the weight that it gives each class."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fedtsc_client.checks import real
from fedtsc_client.data import labels
from fedtsc_client.errors import DataError

BALANCED = "balanced"
_LEAST, _MOST = 1e-12, 1e12


def by_name(class_weight: Any) -> dict[str, float] | str | None:
    """Checked, with a mapping's labels as their names."""
    if class_weight is None or (isinstance(class_weight, str) and class_weight == BALANCED):
        return class_weight
    if not isinstance(class_weight, Mapping):
        raise DataError(
            f'class_weight must be None, "balanced" or a mapping of labels to weights, not {class_weight!r}'
        )
    return {
        labels.describe(label).name: real(f"class_weight[{label!r}]", weight, _LEAST, _MOST)
        for label, weight in class_weight.items()
    }


def check_names(named: Mapping[str, float], classes: Sequence[str], own: int) -> list[str]:
    """The names that are no class. They pass as partners' classes only if all `own` first ones are named."""
    columns = labels.find_all(named, classes)
    unknown = [name for name, column in zip(named, columns, strict=True) if column is None]
    if unknown and not set(columns) >= set(range(own)):
        raise DataError(
            f"class_weight names {unknown}, but the classes are {sorted(classes)}. To weigh a class that "
            "only partners have, name all of P0's too"
        )
    if len(set(columns) - {None}) < len(named) - len(unknown):
        raise DataError(f"class_weight names one class twice: {list(named)}")
    return unknown


def weights_of(
    class_weight: Any, classes: Sequence[str], own: int, own_counts: np.ndarray
) -> np.ndarray | None:
    """In the order of `classes`, of which the first `own` are P0's. None if they are not weighted."""
    named = by_name(class_weight)
    if named is None:
        return None
    if isinstance(named, str):
        if not own_counts.any():
            raise DataError('class_weight="balanced" needs P0\'s class shares, which this older model lacks')
        # A class that P0 lacks counts as its rarest, which keeps the weight finite.
        return own_counts.sum() / np.maximum(own_counts, own_counts[own_counts > 0].min())
    check_names(named, classes, own)
    weights = np.ones(len(classes))
    for column, weight in zip(labels.find_all(named, classes), named.values(), strict=True):
        if column is not None:
            weights[column] = weight
    return weights
