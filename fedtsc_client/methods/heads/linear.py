"""Logistic regression of each class against the rest."""

from collections.abc import Iterator
from typing import Any

from fedtsc_client.checks import real, whole
from fedtsc_client.methods.disclosures import Disclosure
from fedtsc_client.methods.records import HeadRecord
from fedtsc_client.methods.sizes import Limit, Sizes
from fedtsc_client.models.heads.linear import LinearHead
from fedtsc_client.wire import fedtsc_pb2 as pb

LEAST_PENALTY = 2**-11
# With no n_steps, a time contract may take up to about this many.
_MOST_CHOSEN_STEPS = 200
_MOST_WORK = 1 << 30


def parameters(steps: Any = None, penalty: Any = LEAST_PENALTY, damped: Any = 16) -> pb.LinearParameters:
    return pb.LinearParameters(
        steps=0 if steps is None else whole("n_steps", steps, 1, 10_000),
        penalty=real("penalty", penalty, LEAST_PENALTY, 0.25),
        damped=whole("the number of damped directions", damped, 0, 64),
    )


class LinearRecord(HeadRecord):
    name = "linear"
    opens_with_model = (Disclosure.WEIGHT_SCALES, Disclosure.WEIGHTS, Disclosure.INTERCEPTS)
    parts = (LinearHead,)

    def check(self, method: pb.Method) -> None:
        own = method.linear
        parameters(own.steps or None, own.penalty, own.damped)

    def limits(self, sizes: Sizes) -> Iterator[Limit]:
        steps = sizes.method.linear.steps or _MOST_CHOSEN_STEPS
        work = steps * sizes.classes * (sizes.total + sizes.columns)
        yield Limit("steps × classes × (series + features)", work, _MOST_WORK)


RECORD = LinearRecord()
