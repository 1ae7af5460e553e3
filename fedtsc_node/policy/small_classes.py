"""Which of an owner's series stay out of others' jobs."""

import numpy as np

from fedtsc_client.data.series import LabelledSeries


def hold_back(data: LabelledSeries, min_class_size: int) -> tuple[LabelledSeries, list[str]]:
    """The data without its small classes, whose series would show in a model, and those classes' names."""
    if data.states:
        # One long log is a whole data set. Its floor is on the counts of events.
        return data, []
    kept = np.bincount(data.codes, minlength=len(data.classes)) >= min_class_size
    rows = kept[data.codes]
    classes = [label for label, keep in zip(data.classes, kept, strict=True) if keep]
    held = [label.name for label, keep in zip(data.classes, kept, strict=True) if not keep]
    return LabelledSeries(
        data.values[rows], (np.cumsum(kept) - 1)[data.codes[rows]], classes, data.channels
    ), held
