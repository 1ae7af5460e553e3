"""What a model keeps of its owner's series, for use at prediction. None of it goes to another party."""

import numpy as np

from fedtsc_client.data import labels
from fedtsc_client.data.series import Input, LabelledSeries
from fedtsc_client.models.profile import Profile
from fedtsc_client.wire import fedtsc_pb2 as pb


def describe_own_series(data: LabelledSeries, result: pb.FitResult) -> None:
    """`result` must already have its classes."""
    result.description = data.description
    if data.kind != Input.EVENTS:
        result.profile.CopyFrom(Profile.of(data.values).encode())
    if data.kind == Input.LABELLED:
        names = [label.name for label in result.classes]
        places = labels.find_all((label.name for label in data.classes), names)
        # A partner's undeclared classes are none of the model's.
        columns = np.array([len(names) if place is None else place for place in places])
        result.own_counts.extend(
            np.bincount(columns[data.codes], minlength=len(names))[: len(names)].tolist()
        )
