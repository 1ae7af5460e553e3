"""The secure tree builder against a plain Gini search in exact fractions."""

from collections import defaultdict
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fedtsc_client.methods.heads.forest import parameters as forest_parameters
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.mpc.matrices import SplitMatrix
from fedtsc_node.mpc.shared import to_ring
from fedtsc_node.protocols.forest import counters, gini, trees
from fedtsc_node.protocols.forest.counters import LocalCounter, SharedCounter

from support.samples import dealt


def purity(labels):
    return Fraction(sum(int(count) ** 2 for count in np.bincount(labels)), len(labels))


def plain_forest(X, codes, groups, thresholds, levels, forest):
    """Each node, level by level, as ("split", feature, threshold) or ("leaf", class)."""
    table, level = [], [np.arange(len(X))] * forest.trees
    for depth in range(forest.depth + 1):
        children, drawn = [], iter(levels[depth] if depth < len(levels) else [])
        for rows in level:
            is_searched = depth < forest.depth and len(set(codes[rows])) > 1
            is_searched &= len(rows) >= 2 * min(forest.min_leaf, 3)
            own = defaultdict(list)
            for row in rows:
                own[groups[row]].append(codes[row])
            votes = [np.bincount(of_group).argmax() for of_group in own.values()]
            best, node, sides = purity(codes[rows]), ("leaf", np.bincount(votes).argmax()), []
            for split in next(drawn) if is_searched else []:
                feature, threshold = split // thresholds.shape[1], thresholds.ravel()[split]
                left, right = rows[X[rows, feature] < threshold], rows[X[rows, feature] >= threshold]
                if min(len(set(groups[left])), len(set(groups[right]))) < forest.min_leaf:
                    continue
                if (score := purity(codes[left]) + purity(codes[right])) > best:
                    best, node, sides = score, ("split", feature, threshold), [left, right]
            table.append(node)
            children += sides
        assert next(drawn, None) is None
        level = children
    return table


def local_counter(session, X, thresholds):
    return LocalCounter(session, X[session.spans[session.group.me]], thresholds)


def shared_counter(session, X, thresholds):
    masks = np.random.default_rng(0).integers(0, 2**64, X.shape, np.uint64)
    masks[session.spans[0]] = 0
    block = to_ring(X) - masks if session.group.leads else masks[session.spans[session.group.me]]
    features = SplitMatrix.by_rows(session.group, block, [slice(0, len(X)), *session.spans[1:]], 48)
    return SharedCounter(session, features, thresholds * session.group.leads)


def check_forest(parties, monkeypatch, counter, X, y, thresholds, forest, people=None):
    """`people` are the groups within each party."""
    levels, draw = [], trees.draw_splits

    def recorded_draw(session, *arguments):
        splits = draw(session, *arguments)
        if session.group.leads:
            levels.append(splits)
        return splits

    def protocol(session):
        own = session.spans[session.group.me]
        groups = np.arange(len(y))[own]
        if people is not None:
            session.data = session.data.grouped(people[own], "a party")
            groups = groups if session.group.leads else people[own] + len(y) * session.group.me
        return trees.grow_forest(session, counter(session, X, thresholds), thresholds), session.codes, groups

    monkeypatch.setattr(trees, "draw_splits", recorded_draw)
    shares = dealt(np.zeros((len(y), 1)), y, parties.size)
    heads, codes, groups = zip(*parties.run_job(protocol, shares, pb.Method(forest=forest)), strict=True)
    head, codes = heads[0], np.concatenate(codes)
    assert all(other is None for other in heads[1:])
    nodes = zip(head.features, head.thresholds, head.targets, strict=True)
    grown = [("leaf", target) if f < 0 else ("split", f, threshold) for f, threshold, target in nodes]
    assert grown == plain_forest(X, codes, np.concatenate(groups), thresholds, levels, forest)
    return head, codes


@pytest.mark.parametrize("counter", [local_counter, shared_counter])
@pytest.mark.parametrize(("splits", "min_leaf"), [(1000, 4), (5, 1)])
def test_same_trees_with_ties_constant_features_and_a_one_class_party(
    parties, monkeypatch, counter, splits, min_leaf
):
    rng = np.random.default_rng(splits)
    y = np.append(rng.integers(0, 3, 30), [1] * 30)
    noisy = rng.integers(-2, 2, (60, 3)) + y[:, None]
    # Copies and mirror images tie exactly, and the constants have an empty side.
    X = np.column_stack(
        [noisy, noisy[:, 0], -noisy[:, 1], np.zeros(60, int), np.full(60, 127), -127 * (y == 2)]
    )
    thresholds = np.tile([-1, 0, 1, 2], (X.shape[1], 1))
    forest = forest_parameters(7, 5, splits, min_leaf)
    head, codes = check_forest(parties, monkeypatch, counter, X, y, thresholds, forest)
    assert len(head.features) > 20
    assert np.mean(head.probabilities(X).argmax(axis=1) == codes) > 0.8


@pytest.mark.parametrize("depth", [2, 9])
def test_the_floor_and_the_votes_count_a_partner_s_groups(parties, monkeypatch, depth):
    rng = np.random.default_rng(depth)
    people, y = rng.integers(0, 8, 180), rng.integers(0, 3, 180)
    # One person has most of a class, and a feature to themselves.
    people[(y == 0) & (rng.random(180) < 0.8)] = 0
    X = np.column_stack([rng.integers(-3, 3, (180, 4)) + y[:, None], people == 0])
    forest = forest_parameters(6, depth, 8, 3)
    head, _ = check_forest(
        parties, monkeypatch, local_counter, X, y, np.tile([0, 1, 2], (5, 1)), forest, people
    )
    assert len(head.features) > 30


def test_a_leaf_needs_three_events_however_many_windows_they_have(pair):
    y = np.arange(80) >= 68
    X, thresholds = 10 * y[:, None], np.full((1, 1), 5)

    def nodes(counter, groups):
        def protocol(session):
            session.data = session.data.grouped(groups[session.spans[session.group.me]], "a party")
            return trees.grow_forest(session, counter(session, X, thresholds), thresholds)

        method = pb.Method(forest=forest_parameters(1, 3, 1, 3))
        return len(pair.run_job(protocol, dealt(X, y, 2), method)[0].features)

    for counter in (local_counter, shared_counter):
        assert nodes(counter, (np.arange(80) + 4) // 6) == 1
        assert nodes(counter, np.arange(80) // 4) == 3


@pytest.mark.parametrize("counter", [local_counter, shared_counter])
def test_same_tree_at_twenty_thousand_series(parties, monkeypatch, counter):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 20_000)
    telling = rng.integers(-20, 20, 20_000) + 30 * y
    # One series' difference is all that separates the first two features.
    nearly = np.append(telling[:-1], 50 - 100 * y[-1])
    X = np.column_stack([nearly, telling, telling, rng.integers(-20, 50, 20_000)])
    check_forest(parties, monkeypatch, counter, X, y, np.tile([5, 15], (4, 1)), forest_parameters(1, 2, 8, 3))


def test_trees_grown_a_few_at_a_time_on_one_threshold_each(pair, monkeypatch):
    monkeypatch.setattr(counters, "_VALUES_IN_MEMORY", 1000)
    y = np.arange(40) % 2
    X = np.asfortranarray(np.column_stack([y, 1 - y]) * 10)

    def protocol(session):
        counter = shared_counter(session, X, np.full((2, 1), 5))
        assert counter.most_trees < 5
        return trees.grow_forest(session, counter, np.full((2, 1), 5))

    head = pair.run_job(protocol, dealt(X, y, 2), pb.Method(forest=forest_parameters(5, 9, 2, 3)))[0]
    assert len(head.roots) == 5
    assert_array_equal(head.probabilities(X)[:, 1], y)


@pytest.mark.parametrize("total", [7, 8_000, 100_000])
def test_extreme_and_nearly_equal_scores(parties, total):
    half = total // 2
    node = np.array([[half, total - half]] * 4)
    perfect, one_off, even, empty = [half, 0], [half - 1, 0], [half // 2, half // 2], [0, 0]
    by_node = [
        [even, one_off, perfect],
        [perfect, perfect, one_off],
        [empty, node[0], empty],
        [empty, even, one_off],
    ]
    left = np.array(by_node).swapaxes(0, 1)
    best = parties.compute(
        lambda *counts: gini.best_split(*counts, total, 1, None),
        left,
        node,
        left * 0,
        bits=gini.count_bits(total),
    )
    assert_array_equal(best, [3, 1, 0, 3])
