"""The limits of each method's parameters. The SDK checks them, and so does every node."""

import numbers
from typing import Any

import numpy as np

from fedtsc_client.errors import DataError
from fedtsc_client.features.shapelets import LONGEST_SHAPELET
from fedtsc_client.wire import fedtsc_pb2 as pb

MOST_FEATURES = 10_000
LEAST_PENALTY = 2**-11
DEFAULT_STEPS = 80


def whole(name: str, value: Any, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not low <= int(value) <= high:
        raise DataError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}")
    return int(value)


def real(name: str, value: Any, low: float, high: float) -> float:
    if not isinstance(value, numbers.Real) or not low <= float(value) <= high:
        raise DataError(f"{name} must be a number from {low} to {high}, not {value!r}")
    return float(value)


def shapelet_parameters(candidates: Any, kept: Any, lengths: Any) -> pb.ShapeletParameters:
    candidates = whole("n_candidates", candidates, 1, MOST_FEATURES)
    kept = whole("n_shapelets", -(-3 * candidates // 4) if kept is None else kept, 1, candidates)
    lengths = list(lengths) if np.iterable(lengths) else [lengths]
    whole("the number of shapelet_lengths", len(lengths), 1, 32)
    lengths = [whole("each of shapelet_lengths", length, 2, LONGEST_SHAPELET) for length in lengths]
    return pb.ShapeletParameters(candidates=candidates, kept=kept, lengths=lengths)


def linear_parameters(steps: Any, penalty: Any) -> pb.LinearParameters:
    return pb.LinearParameters(
        steps=whole("n_steps", steps, 1, 10_000), penalty=real("penalty", penalty, LEAST_PENALTY, 0.25)
    )


def interval_parameters(features: Any, keep: Any) -> pb.IntervalParameters:
    if features not in ("quantiles", "tsf", "drcif"):
        raise DataError(f'features must be "quantiles", "tsf" or "drcif", not {features!r}')
    return pb.IntervalParameters(statistics=features.upper(), keep=real("keep", keep, 0.001, 1))


def forest_parameters(trees: Any, depth: Any, splits: Any, min_leaf: Any) -> pb.ForestParameters:
    return pb.ForestParameters(
        trees=whole("n_estimators", trees, 1, 1000),
        depth=whole("max_depth", depth, 1, 64),
        splits=0
        if splits in ("auto", "all")
        else whole('n_splits, unless "auto" or "all",', splits, 1, 10_000),
        every_feature=splits == "all",
        min_leaf=whole("min_samples_leaf", min_leaf, 1, 50_000),
    )


def check_method(method: pb.Method) -> None:
    shapelets, intervals, forest = method.shapelets, method.intervals, method.forest
    if method.HasField("shapelets") == method.HasField("intervals"):
        raise DataError("a method needs one family of features")
    if method.HasField("shapelets"):
        shapelet_parameters(shapelets.candidates, shapelets.kept, shapelets.lengths)
    if method.HasField("intervals"):
        names = {number: name.lower() for name, number in pb.IntervalParameters.Statistics.items()}
        interval_parameters(names.get(intervals.statistics), intervals.keep)
    if method.HasField("forest"):
        forest_parameters(forest.trees, forest.depth, forest.splits or "auto", forest.min_leaf)
    else:
        linear_parameters(method.linear.steps, method.linear.penalty)
