"""The generator of series. It has only the round loop's parameters."""

from fedtsc_client.data.series import Input
from fedtsc_client.methods.disclosures import Disclosure
from fedtsc_client.methods.neural import NeuralRecord


class TimeGanRecord(NeuralRecord):
    name, takes = "timegan", Input.SERIES
    opens = (Disclosure.CHANNEL_QUARTILES, Disclosure.GENERATOR_AVERAGES)


RECORD = TimeGanRecord()
