"""Which of its series a party gives to each tree. Nothing here is sent, and no size depends on it.

A partner's class counts are the same in every tree. If they were drawn afresh, the trees together would tell
how likely a root is to pass a floor on its size, and so the counts behind that draw.
"""

import numpy as np

from fedtsc_client.methods.floors import Floor
from fedtsc_client.methods.heads.forest import least_leaf
from fedtsc_node.protocols.session import Session

# A class is thinned if it outnumbers all the others together by this factor.
_DOMINANCE = 4
_KEPT_OF_A_LONE_CLASS = 16


def usable_series(session: Session) -> np.ndarray:
    """Booleans, drawn once for a job. A partner's group stands for one of its classes, or for none."""
    if session.group.leads:
        return np.ones(len(session.codes), bool)
    groups, codes, rng = _groups(session), session.data.codes, session.private_rng
    pairs = np.unique(np.column_stack([groups, codes]), axis=0)
    classes = pairs[_one_of_each(pairs[:, 0], rng), 1]
    kept = rng.random(len(classes)) < _chances(classes)
    return kept[groups] & (codes == classes[groups])


def tree_members(session: Session, usable: np.ndarray, trees: int) -> np.ndarray:
    """Booleans of (tree, series). P0 gives all of its real ones, whose class shares the model follows."""
    members = np.tile(usable, (trees, 1))
    if session.group.leads:
        # Trees fit every noisy label, so only half of them see made-up series.
        members[::2] = np.isin(np.arange(len(usable)), session.real_rows)
        return members
    rows = np.flatnonzero(usable)
    groups = _groups(session)[rows]
    for tree in members:
        tree[np.delete(rows, _one_of_each(groups, session.private_rng))] = False
    return members


def _groups(session: Session) -> np.ndarray:
    """Numbered from 0. A tree gets one series of each, so that the floor on a leaf counts groups."""
    if session.data.groups is None or least_leaf(session.method.forest, session.group.size) == 1:
        return np.arange(len(session.codes))
    return np.unique(session.data.groups, return_inverse=True)[1]


def _one_of_each(groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A random place for each group, in the groups' order."""
    order = rng.permutation(len(groups))
    return order[np.unique(groups[order], return_index=True)[1]]


def _chances(codes: np.ndarray) -> np.ndarray:
    """A class that would drown the rest is thinned to their number, as in balanced random forests (Chen, Liaw
    and Breiman, 2004). It goes by the party's own classes, so that nothing that P0 chooses has a say.
    """
    sizes = np.bincount(codes)
    commonest = sizes.argmax()
    rest = max(np.delete(sizes, commonest).sum() or _KEPT_OF_A_LONE_CLASS, Floor.LEAF.default)
    if sizes[commonest] <= _DOMINANCE * rest:
        return np.ones(len(codes))
    return np.where(codes == commonest, rest / sizes[commonest], 1)
