"""Which of an owner's series stay out of others' jobs."""

from dataclasses import replace

import numpy as np

from fedtsc_client.data.series import LabelledSeries


def hold_back(data: LabelledSeries, min_class_size: int) -> tuple[LabelledSeries, list[str]]:
    """The data without its small classes, whose series would show in a model, and those classes' names.

    A class's size is its number of groups: many windows of one event hide it no better than one does.
    """
    if data.states:
        # One long log is a whole data set. Its floor is on the counts of events.
        return data, []
    kept = data.groups_in_each_class() >= min_class_size
    rows = kept[data.codes]
    classes = [label for label, keep in zip(data.classes, kept, strict=True) if keep]
    held = [label.name for label, keep in zip(data.classes, kept, strict=True) if not keep]
    codes = (np.cumsum(kept) - 1)[data.codes[rows]]
    groups = None if data.groups is None else np.unique(data.groups[rows], return_inverse=True)[1]
    return replace(data, values=data.values[rows], codes=codes, classes=classes, groups=groups), held
