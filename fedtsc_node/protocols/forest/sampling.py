"""Which of its series a party gives to each tree. Nothing here is sent, and no size depends on it."""

import numpy as np

from fedtsc_client.methods.floors import Floor
from fedtsc_client.methods.heads.forest import least_leaf
from fedtsc_node.protocols.session import Session

# A class is thinned if it outnumbers all the others together by this factor.
_DOMINANCE = 4
_KEPT_OF_A_LONE_CLASS = 16


def thinned(session: Session) -> np.ndarray:
    """Which of this party's series the forest may use.

    It is drawn once for a job. With a draw for each tree, the trees together would tell how likely a node is
    to pass a floor on its size, and so how many series were thinned.
    """
    data = session.data
    if session.group.leads:
        return np.ones(len(session.codes), bool)
    presence = (
        np.ones(len(data.codes)) if (groups := _groups(session)) is None else 1 / np.bincount(groups)[groups]
    )
    return session.private_rng.random(len(presence)) < _chances(data.codes, presence)


def tree_members(session: Session, trees: int) -> np.ndarray:
    """Booleans of (tree, series). P0 gives all of its real ones, whose class shares the model follows."""
    members = np.ones((trees, len(session.codes)), bool)
    if session.group.leads:
        # Trees fit every noisy label, so only half of them see made-up series.
        members[::2] = np.isin(np.arange(len(session.codes)), session.real_rows)
    elif (groups := _groups(session)) is not None:
        members = _one_of_each_group(groups, trees, session.private_rng)
    return members


def _groups(session: Session) -> np.ndarray | None:
    return session.data.groups if least_leaf(session.method.forest, session.group.size) > 1 else None


def _one_of_each_group(groups: np.ndarray, trees: int, rng: np.random.Generator) -> np.ndarray:
    """The floor on a leaf then counts groups."""
    members = np.zeros((trees, len(groups)), bool)
    for tree in members:
        order = rng.permutation(len(groups))
        tree[order[np.unique(groups[order], return_index=True)[1]]] = True
    return members


def _chances(codes: np.ndarray, presence: np.ndarray) -> np.ndarray:
    """A class that would drown the rest is thinned to their number, as in balanced random forests (Chen, Liaw
    and Breiman, 2004). It goes by the party's own classes, so that nothing that P0 chooses has a say.
    """
    sizes = np.bincount(codes, presence)
    commonest = sizes.argmax()
    rest = max(np.delete(sizes, commonest).sum() or _KEPT_OF_A_LONE_CLASS, Floor.LEAF.default)
    if sizes[commonest] <= _DOMINANCE * rest:
        return np.ones(len(codes))
    return np.where(codes == commonest, rest / sizes[commonest], 1)
