"""Every protocol on extreme inputs, with each shared value checked against its stated range."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fedtsc_client import (
    FedEnsembleClassifier,
    FedIntervalClassifier,
    FedShapeletClassifier,
    FedWeaselClassifier,
)
from fedtsc_client.methods.heads.linear import parameters as linear_parameters
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.mpc import comparison, scaling
from fedtsc_node.protocols.features import FeatureBlock, held_in_the_clear
from fedtsc_node.protocols.forest import gini
from fedtsc_node.protocols.labels.answers import noisy_labels
from fedtsc_node.protocols.linear import kernels, least_squares, logistic
from fedtsc_node.protocols.shapelets import distances
from fedtsc_node.protocols.statistics import f_statistic
from fedtsc_node.protocols.words import entropy
from fedtsc_node.training.pipeline import train

from support import ranges
from support.parties import Parties
from support.samples import dealt, planted

MOST_SERIES = 100_000


@pytest.fixture(scope="module")
def trio():
    with Parties(3) as parties:
        yield parties


@pytest.fixture(autouse=True)
def breaches(monkeypatch):
    found = ranges.check_ranges(monkeypatch)
    yield found
    assert not found, "\n".join(f"{where}: {what}" for where, what in found.items())


@pytest.mark.parametrize("operation", [lambda x: scaling.widen(x, 32), comparison.is_negative])
def test_an_overflow_is_caught_even_if_it_wraps_to_a_small_value(trio, breaches, operation):
    trio.compute(lambda x: operation(x * 256), [32], bits=16)
    assert not breaches
    trio.compute(lambda x: operation(x * 256), [256], bits=16)
    assert "65536 is outside" in breaches.popitem()[1]


def extreme_series(kind):
    X, y = planted(36, 0, classes=(0, 1, 2), channels=2, length=24)
    rng = np.random.default_rng(0)
    if kind == "outliers":
        X[14], X[15], X[30, :, ::2], X[31] = 1e12, -X[0], -1e12, 0
    elif kind == "alike at P0":
        X[:12] = X[0] + 1e-4 * rng.normal(size=X[:12].shape)
    elif kind == "two levels":
        X = np.where(y[:, None, None] % 2, 1.0, -1.0) * (-1.0) ** np.arange(24) + 0 * X
    return X, y


SMALL_FOREST = {"head": "forest", "n_estimators": 3, "max_depth": 3, "n_splits": 8}
ESTIMATORS = {
    "shapelets": FedShapeletClassifier(n_candidates=32, n_shapelets=16, n_steps=3),
    "shapelet forest": FedShapeletClassifier(n_candidates=32, **SMALL_FOREST),
    "interval forest": FedIntervalClassifier(**SMALL_FOREST),
    "words": FedWeaselClassifier(n_windows=4, max_words=20, n_steps=3),
    "words of the paper": FedWeaselClassifier(variant="paper", n_windows=2, max_words=20, n_steps=3),
    "ensemble": FedEnsembleClassifier(n_candidates=16, n_windows=2, n_steps=3),
}


@pytest.mark.parametrize("kind", ["outliers", "alike at P0", "two levels"])
@pytest.mark.parametrize(
    ("name", "labels"), [*((name, 0) for name in ESTIMATORS), ("shapelets", 8), ("ensemble", 8)]
)
def test_whole_jobs(trio, name, labels, kind):
    shares = dealt(*extreme_series(kind), 3)
    outcomes = trio.run_job(train, shares, ESTIMATORS[name].method(), labels=labels)
    assert outcomes[0].result.HasField("head")


def extreme_features(kind, rows, columns):
    """Within ±127, with their classes."""
    rng, y = np.random.default_rng(0), np.arange(rows) % 2
    signs = {
        "one direction": np.outer(2 * y - 1, np.ones(columns)),
        "one odd row": np.outer(np.where(np.arange(rows) == rows - 1, -1, 1), np.ones(columns)),
        "constant": np.ones((rows, columns)),
        "noise": rng.choice([-1, 1], (rows, columns)),
    }
    if kind == "faint":
        return 126 + np.outer(y, np.ones(columns, int)), y
    if kind == "one odd row":
        y = (np.arange(rows) == rows - 1).astype(int)
    return 127 * signs[kind].astype(int), y


@pytest.mark.parametrize("kind", ["one direction", "one odd row", "constant", "noise", "faint"])
@pytest.mark.parametrize(
    ("size", "rows", "columns", "gram", "steps"),
    [
        (1, 6, 1, True, 200),
        (1, 300, 40, True, 200),
        (1, MOST_SERIES, 1, False, 12),
        (3, 12, 16_000, True, 4),
        (3, 12, 2_000, False, 4),
    ],
)
def test_both_linear_heads(trio, monkeypatch, kind, size, rows, columns, gram, steps):
    """Long runs, which let the duals grow, are by one party."""
    monkeypatch.setattr(kernels, "gram_is_cheaper", lambda *_: gram)
    X, y = extreme_features(kind, rows, columns)

    def protocol(session):
        own = held_in_the_clear(session, X[session.spans[session.group.me]])
        blocks = [FeatureBlock(own, None, 127 * columns**0.5)]
        (joint,) = least_squares.fit_in_shares(session, blocks, [0])
        return noisy_labels(joint, np.vstack([X[-2:], -X[-2:]])), logistic.fit_linear(session, blocks)

    method = pb.Method(linear=linear_parameters(steps))
    parties = trio if size == 3 else Parties(1)
    labels, head = parties.run_job(protocol, dealt(np.zeros((rows, 1)), y, size), method)[0]
    if kind == "one direction":
        assert_array_equal(labels, [0, 1, 1, 0])
        assert_array_equal(head.probabilities(X[:2]).argmax(axis=1), [0, 1])


@pytest.mark.parametrize("total", [2, 127, 128, 2**16 - 1, MOST_SERIES])
def test_f_and_chi_squared(trio, total):
    # Classes of one series, of none and of all the rest, and then two halves.
    for sizes in ([1, 0, total - 1], [total // 2, 0, total - total // 2]):
        sizes = np.array(sizes)
        levels = np.array([[127, 127, 127, 0, 1, 127], [0] * 6, [-127, 127, 0, 127, 0, 126]])
        moments = sizes[:, None] * levels, sizes, sizes @ levels**2
        bits = f_statistic.moment_bits(total)
        scores = trio.compute(lambda *m: f_statistic.f_scores(*m, total), *moments, bits=bits)
        assert scores[0] > scores[1] >= 0 and scores.max() < 2**f_statistic.SCORE_BITS

        def chi_squared(sums, sizes):
            scores = f_statistic.chi_squared_scores(sums, sizes, total)
            ranges.require(ranges.words(scores.group, scores.share), 0, 2 ** (scores.bits - 1) - 1, "scores")
            return scores

        trio.compute(chi_squared, np.abs(moments[0]), sizes, bits=bits)


@pytest.mark.parametrize("total", [2, 7, 255, 256, 8_000, 12_000, MOST_SERIES])
def test_gini_and_entropy(trio, monkeypatch, total):
    def close_calls(x, real=gini.is_negative):
        with ranges.wrapping_on_purpose():
            return real(x)

    half = total // 2
    node = np.array([[half, total - half], [1, total - 1], [0, total]])
    left = np.array([node * [0, 0], node, node // 2, node * [0, 1] // 2, node * [1, 0], node * [0, 1]])
    best = trio.compute(lambda *counts: entropy.best_cut(*counts, total, 1), left, node, bits=64)
    assert best[0] == 5 and best[2] == 0
    if gini._Rings.of(total, 3).shift:
        # The rough comparison is still checked. test_trees.py plays close calls with the real engine.
        monkeypatch.setattr(gini, "is_negative", close_calls)
        monkeypatch.setattr(ranges, "times", np.multiply)
    bits = gini.count_bits(total)
    assert_array_equal(
        trio.compute(lambda n: gini.could_split(n, total, 1, None), node, bits=bits), [1, 1, 0]
    )
    best = trio.compute(
        lambda *counts: gini.best_split(*counts, total, 1, None), left, node, left[:, :, :2] * 0, bits=bits
    )
    assert_array_equal(best, [5, 5, 0])


def test_standardising_the_farthest_distances_by_the_greatest_gain(pair):
    most, gain = distances._MOST_DISTANCE, 2**distances.GAIN_BITS - 1
    bank = type("Bank", (), {"offsets": np.array([0, most]), "gains": np.array([gain, gain])})

    def standardise(x):
        return distances.standardise(x, bank if x.group.leads else None, 48)

    features = pair.compute(standardise, [[most + 2, -2]], bits=distances.DISTANCE_BITS)
    assert_array_equal(features, [[96, -96]])
