"""A fitted forest."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fedtsc_client.models.heads import _forest
from fedtsc_client.models.heads.base import Condition, Head, Rule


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
        def below(node: int, conditions: list[Condition]) -> list[Rule]:
            feature, target = self.features[node], self.targets[node]
            if feature < 0:
                return [Rule(conditions, target)]
            low, high = (Condition(feature, self.thresholds[node], reached) for reached in (False, True))
            return below(target, [*conditions, low]) + below(target + 1, [*conditions, high])

        return below(self.roots[tree], [])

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
