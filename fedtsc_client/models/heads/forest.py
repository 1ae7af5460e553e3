"""A fitted forest."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fedtsc_client.models.heads import _forest
from fedtsc_client.models.heads.base import Condition, Head, Rule, covered

_SHORT_DEPTH = 3


@dataclass(frozen=True, eq=False)
class ForestHead(Head):
    """Trees in one table of nodes."""

    kind = "forest"

    roots: np.ndarray
    features: np.ndarray  # −1 at a leaf
    thresholds: np.ndarray
    # A leaf's class. For a split, the child for values under the threshold; the other child follows it.
    targets: np.ndarray
    class_count: np.ndarray

    def scores(self, features: np.ndarray) -> np.ndarray:
        """Shares of the trees' votes."""
        votes = np.zeros((len(features), int(self.class_count)))
        values = np.ascontiguousarray(features, np.float64)
        _forest.vote(values, self.features, self.thresholds, self.targets, self.roots, votes)
        return votes / len(self.roots)

    def contributions(self, features: np.ndarray, column: int) -> tuple[float, np.ndarray]:
        values, nodes, parts = self._node_values[:, column], self.roots, np.zeros(len(features))
        while len(nodes := nodes[self.features[nodes] >= 0]):
            asked = self.features[nodes]
            children = self.targets[nodes] + (features[asked] >= self.thresholds[nodes])
            np.add.at(parts, asked, values[children] - values[nodes])
            nodes = children
        return float(values[self.roots].mean()), parts / len(self.roots)

    def effects(self, feature_count: int) -> np.ndarray:
        effects = np.zeros((feature_count, int(self.class_count)))
        for depth, splits in enumerate(self._splits_by_level):
            low, high = self._node_values[self.targets[splits]], self._node_values[self.targets[splits] + 1]
            np.add.at(effects, self.features[splits], (high - low) / 2**depth)
        return effects / len(self.roots)

    def rules(self, tree: int) -> list[Rule]:
        ends = self._ends(self.roots[tree], math.inf)
        return [Rule(conditions, self.targets[node]) for conditions, node in ends]

    def short_rules(self, features: np.ndarray | None = None) -> list[Rule]:
        """The top of the tree that stands best for the forest.

        That is the one that agrees with the forest most often on `features` or, without, the most decided.
        """
        verdicts = None if features is None else self.scores(features).argmax(axis=1)

        def merit(top: list[tuple[list[Condition], int]]) -> float:
            if features is None:
                return sum(self._node_values[node].max() / 2 ** len(conditions) for conditions, node in top)
            return sum(np.sum(covered(rule, features) & (verdicts == rule.column)) for rule in as_rules(top))

        def as_rules(top: list[tuple[list[Condition], int]]) -> list[Rule]:
            return [Rule(conditions, int(self._node_values[node].argmax())) for conditions, node in top]

        return _merged(as_rules(max((self._ends(root, _SHORT_DEPTH) for root in self.roots), key=merit)))

    def _ends(self, node: int, depth: float) -> list[tuple[list[Condition], int]]:
        """The nodes at which paths from this one end, at a leaf or at that depth, and the way to each."""
        feature, target = self.features[node], self.targets[node]
        if feature < 0 or not depth:
            return [([], node)]
        return [
            ([Condition(feature, self.thresholds[node], reached), *conditions], end)
            for reached in (False, True)
            for conditions, end in self._ends(target + reached, depth - 1)
        ]

    @cached_property
    def _splits_by_level(self) -> list[np.ndarray]:
        levels, nodes = [], self.roots
        while len(splits := nodes[self.features[nodes] >= 0]):
            levels.append(splits)
            nodes = np.concatenate([self.targets[splits], self.targets[splits] + 1])
        return levels

    @cached_property
    def _node_values(self) -> np.ndarray:
        """The votes expected below each node. Sizes are never opened, so both branches count alike."""
        values = (self.targets[:, None] == np.arange(int(self.class_count))).astype(float)
        for splits in reversed(self._splits_by_level):
            values[splits] = (values[self.targets[splits]] + values[self.targets[splits] + 1]) / 2
        return values


def _merged(rules: list[Rule]) -> list[Rule]:
    """A split whose two sides give one class says nothing."""
    kept: list[Rule] = []
    for conditions, column in rules:
        while (
            kept and conditions and kept[-1].column == column and kept[-1].conditions[:-1] == conditions[:-1]
        ):
            kept.pop()
            conditions = conditions[:-1]
        kept.append(Rule(conditions, column))
    return kept
