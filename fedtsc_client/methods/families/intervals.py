"""Statistics of fixed intervals."""

import math
from typing import Any

from fedtsc_client.checks import one_of, real
from fedtsc_client.methods.disclosures import Disclosure
from fedtsc_client.methods.records import FamilyRecord
from fedtsc_client.methods.sizes import MOST_FEATURE_VALUES, Sizes
from fedtsc_client.models.features.interval_waves import IntervalWaves
from fedtsc_client.models.features.intervals import Intervals
from fedtsc_client.wire import fedtsc_pb2 as pb

_MOST_FEATURES = 6144
_MOST_CATCH22_FEATURES = 1536
# In a model that only gives noisy labels, more add nothing that those can show.
_JOINT_FEATURES = 1536
_JOINT_FEATURES_PER_CHANNEL = 256


def parameters(features: Any = "quantiles", keep: Any = 0.5) -> pb.IntervalParameters:
    statistics = one_of("features", features, pb.IntervalParameters.Statistics)
    return pb.IntervalParameters(statistics=statistics, keep=real("keep", keep, 0.001, 1))


def most_features(own: pb.IntervalParameters, sizes: Sizes) -> int:
    most = _MOST_CATCH22_FEATURES if own.statistics == pb.IntervalParameters.DRCIF else _MOST_FEATURES
    if sizes.labels:
        most = min(most, max(_JOINT_FEATURES, _JOINT_FEATURES_PER_CHANNEL * sizes.channels))
    return min(most, MOST_FEATURE_VALUES // sizes.total)


class IntervalRecord(FamilyRecord):
    name, also_called = "intervals", ("interval",)
    opens = (Disclosure.INTERVALS, Disclosure.FEATURE_SPREADS)
    opens_with_model = (Disclosure.KEPT_FEATURES,)
    parts = (Intervals, IntervalWaves)
    suits_trees = True
    # As measured, its labels show more of who was in the data.
    label_cost = 2

    def usual(self) -> pb.Method:
        return pb.Method(intervals=parameters())

    def check(self, method: pb.Method) -> None:
        parameters(method.intervals.statistics, method.intervals.keep)

    def columns(self, sizes: Sizes) -> int:
        own = sizes.method.intervals
        return math.ceil((1 if sizes.labels else own.keep) * most_features(own, sizes))

    def memory(self, sizes: Sizes, party: int) -> float:
        return 6 * sizes.counts[party] * self.columns(sizes)


RECORD = IntervalRecord()
