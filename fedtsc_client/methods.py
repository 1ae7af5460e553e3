"""The limits of each method's parameters. The SDK checks them, and so does every node."""

import numbers
from typing import Any

import numpy as np

from fedtsc_client.errors import DataError
from fedtsc_client.features.shapelets import LONGEST_SHAPELET
from fedtsc_client.wire import fedtsc_pb2 as pb

MOST_FEATURES = 10_000
LEAST_PENALTY = 2**-11


def whole(name: str, value: Any, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not low <= int(value) <= high:
        raise DataError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}")
    return int(value)


def shapelet_parameters(candidates: Any, kept: Any, lengths: Any) -> pb.ShapeletParameters:
    candidates = whole("n_candidates", candidates, 1, MOST_FEATURES)
    kept = whole("n_shapelets", -(-3 * candidates // 4) if kept is None else kept, 1, candidates)
    lengths = list(lengths) if np.iterable(lengths) else [lengths]
    whole("the number of shapelet_lengths", len(lengths), 1, 32)
    lengths = [whole("each of shapelet_lengths", length, 2, LONGEST_SHAPELET) for length in lengths]
    return pb.ShapeletParameters(candidates=candidates, kept=kept, lengths=lengths)


def linear_parameters(steps: Any, penalty: Any) -> pb.LinearParameters:
    if not isinstance(penalty, numbers.Real) or not LEAST_PENALTY <= float(penalty) <= 0.25:
        raise DataError(f"penalty must be a number from 2**-11 to 0.25, not {penalty!r}")
    return pb.LinearParameters(steps=whole("n_steps", steps, 1, 10_000), penalty=float(penalty))


def check_method(method: pb.Method) -> None:
    shapelet_parameters(method.shapelets.candidates, method.shapelets.kept, method.shapelets.lengths)
    linear_parameters(method.linear.steps, method.linear.penalty)
