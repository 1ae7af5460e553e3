"""The anomaly detector, which keeps an encoder and its decoder private."""

from typing import Any

from fedtsc_client.checks import flag, real
from fedtsc_client.data.series import Input
from fedtsc_client.methods.disclosures import Disclosure
from fedtsc_client.methods.neural import NeuralRecord
from fedtsc_client.wire import fedtsc_pb2 as pb


def parameters(shared_weight: Any, percentile: Any, validation: Any, drift: Any) -> pb.AnomalyParameters:
    return pb.AnomalyParameters(
        shared_weight=real("shared_weight", shared_weight, 0, 1),
        percentile=real("percentile", percentile, 50, 100),
        validation=real("validation_fraction", validation, 0.01, 0.5),
        drift=flag("drift", drift),
    )


class AnomalyRecord(NeuralRecord):
    name, takes = "anomaly", Input.SERIES
    opens = (Disclosure.ENCODER_AVERAGES,)

    def check(self, method: pb.Method) -> None:
        super().check(method)
        own: pb.AnomalyParameters = getattr(method, self.name)
        parameters(own.shared_weight, own.percentile, own.validation, own.drift)


RECORD = AnomalyRecord()
