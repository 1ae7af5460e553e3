"""Which of its series a party gives to each tree. Nothing here is sent, and no size depends on it."""

import numpy as np

from fedtsc_client.methods.heads.forest import least_leaf
from fedtsc_node.protocols.session import Session

# A class is thinned if it outnumbers all the others together by this factor.
_DOMINANCE = 4


def tree_members(session: Session, trees: int) -> np.ndarray:
    """Booleans of (tree, series). P0 gives all of its own, whose class shares the model is to follow."""
    members = np.ones((trees, len(session.codes)), bool)
    if session.group.leads:
        return members
    if session.data.groups is not None and least_leaf(session.method.forest, session.group.size) > 1:
        members = _one_of_each_group(session.data.groups, trees, session.private_rng)
    return members & (session.private_rng.random(members.shape) < _chances(session, members.mean(axis=0)))


def _one_of_each_group(groups: np.ndarray, trees: int, rng: np.random.Generator) -> np.ndarray:
    """The floor on a leaf then counts groups."""
    members = np.zeros((trees, len(groups)), bool)
    for tree in members:
        order = rng.permutation(len(groups))
        tree[order[np.unique(groups[order], return_index=True)[1]]] = True
    return members


def _chances(session: Session, presence: np.ndarray) -> np.ndarray:
    """A class of P0's that would drown the rest is thinned to their number, as in balanced random forests
    (Chen, Liaw and Breiman, 2004). With no rest, it is thinned to the usual size of a class at P0.
    """
    sizes, p0_classes = np.bincount(session.codes, presence), len(session.sizes.job.parties[0].classes)
    commonest = sizes.argmax()
    rest = np.delete(sizes, commonest).sum() or session.counts[0] / p0_classes
    if commonest >= p0_classes or sizes[commonest] <= _DOMINANCE * rest:
        return np.ones(len(presence))
    return np.where(session.codes == commonest, rest / sizes[commonest], 1)
