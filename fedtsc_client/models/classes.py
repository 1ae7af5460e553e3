"""A classifier's classes. Its head scores them in the job's order, and its user sees them sorted."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fedtsc_client.data import labels
from fedtsc_client.errors import DataError
from fedtsc_client.wire import fedtsc_pb2 as pb


class Classes:
    def __init__(self, described: Sequence[pb.Label], own_labels: np.ndarray | None = None) -> None:
        # Both in the head's order.
        self.labels = labels.restore(described, own_labels)
        self.names = [label.name for label in described]
        try:
            self.order = np.argsort(self.labels, kind="stable")
        except TypeError:
            self.order = np.arange(len(self.labels))
        self.sorted = self.labels[self.order]

    def column_of(self, label: Any, scores: np.ndarray) -> int:
        """The head's column for `label` or, if that is None, for the class that `predict` would give."""
        if label is None:
            return int(self.order[scores[self.order].argmax()])
        column = labels.find(labels.describe(label).name, self.names)
        if column is None:
            raise DataError(f"{label!r} is not one of the classes {self.sorted.tolist()}")
        return column
