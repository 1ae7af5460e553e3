"""The anomaly detector with no private part. It reveals more, so owners allow it by a name of its own."""

from fedtsc_client.methods.companions.anomaly import AnomalyRecord
from fedtsc_client.methods.disclosures import Disclosure


class AutoencoderRecord(AnomalyRecord):
    name = "autoencoder"
    opens = (Disclosure.AUTOENCODER_AVERAGES,)


RECORD = AutoencoderRecord()
