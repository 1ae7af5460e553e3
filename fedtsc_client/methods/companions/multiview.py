"""The multi-view classifier."""

from typing import Any

from fedtsc_client.checks import flag, real
from fedtsc_client.data.series import Input
from fedtsc_client.methods.disclosures import Disclosure
from fedtsc_client.methods.neural import NeuralRecord
from fedtsc_client.wire import fedtsc_pb2 as pb


def parameters(personal: Any, orthogonality: Any, pull: Any, frequency: Any) -> pb.MultiViewParameters:
    return pb.MultiViewParameters(
        personal=flag("personal", personal),
        orthogonality=real("orthogonality", orthogonality, 0, 100),
        pull=real("prototype_pull", pull, 0, 100),
        frequency=flag("frequency_view", frequency),
    )


class MultiViewRecord(NeuralRecord):
    name, takes = "multiview", Input.LABELLED
    opens = (Disclosure.CHANNEL_QUARTILES, Disclosure.MULTIVIEW_AVERAGES, Disclosure.PROTOTYPES)

    def check(self, method: pb.Method) -> None:
        super().check(method)
        own = method.multiview
        parameters(own.personal, own.orthogonality, own.pull, own.frequency)


RECORD = MultiViewRecord()
