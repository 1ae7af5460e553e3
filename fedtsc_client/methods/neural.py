"""What the neural companions' records share: the round loop's parameters, limits and memory."""

from collections.abc import Iterator
from typing import Any

from fedtsc_client.checks import real, whole
from fedtsc_client.methods.records import CompanionRecord
from fedtsc_client.methods.sizes import Limit, Sizes
from fedtsc_client.models.weights import Weights
from fedtsc_client.wire import fedtsc_pb2 as pb

_MOST_CHANNELS = 512
_MOST_WORK = 1 << 42
_PYTORCH_VALUES = 40_000_000


def round_parameters(
    rounds: Any, steps: Any, batch: Any, learning_rate: Any, proximal: Any, width: Any
) -> pb.RoundParameters:
    # The average of a few small steps is close to the gradient of a few series, which would show them.
    return pb.RoundParameters(
        rounds=whole("n_rounds", rounds, 1, 1000),
        steps=whole("local_steps", steps, 5, 10_000),
        batch=whole("batch_size", batch, 16, 1024),
        learning_rate=real("learning_rate", learning_rate, 1e-5, 0.1),
        proximal=real("proximal", proximal, 0, 100),
        width=whole("width", width, 2, 256),
    )


class NeuralRecord(CompanionRecord):
    neural = True
    parts = (Weights,)

    def check(self, method: pb.Method) -> None:
        own = method.rounds
        round_parameters(own.rounds, own.steps, own.batch, own.learning_rate, own.proximal, own.width)

    def limits(self, sizes: Sizes) -> Iterator[Limit]:
        own = sizes.method.rounds
        samples = own.rounds * own.steps * own.batch * sizes.length
        yield Limit("channels", sizes.channels, _MOST_CHANNELS)
        yield Limit(
            "rounds × steps × batch × length × width × (width + channels)",
            samples * own.width * (own.width + sizes.channels),
            _MOST_WORK,
        )

    def memory(self, sizes: Sizes, party: int) -> float:
        """A batch's activations, and the weights with their gradients and moments."""
        own = sizes.method.rounds
        for_each_unit = 60 * own.batch * sizes.length + 400 * own.width
        return _PYTORCH_VALUES + (own.width + sizes.channels) * for_each_unit
