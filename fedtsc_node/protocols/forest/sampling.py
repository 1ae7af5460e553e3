"""Which of its series a party gives to the trees. Nothing here is sent, and no size depends on it.

A partner gives every tree the same series. If they were drawn afresh, a split that recurs in many trees would
tell how likely it is to pass the floor on a leaf's size, and so the counts behind that draw.
"""

import numpy as np

from fedtsc_client.data.labels import fold
from fedtsc_client.methods.floors import Floor
from fedtsc_client.methods.heads.forest import least_leaf
from fedtsc_node.protocols.session import Session

# A class is thinned if it outnumbers all the others together by this factor.
_DOMINANCE = 4
_KEPT_OF_A_LONE_CLASS = 16


def counted_groups(session: Session) -> np.ndarray:
    """For each series, the unit that counts once in a leaf's size and vote: its group, or else itself."""
    has_floor = not session.group.leads and least_leaf(session.method.forest, session.group.size) > 1
    if session.data.groups is None or not has_floor:
        return np.arange(len(session.codes))
    return np.unique(session.data.groups, return_inverse=True)[1]


def usable_series(session: Session, whole_groups: bool) -> np.ndarray:
    """Booleans, drawn once for a job. Without `whole_groups`, one series stands for each group."""
    if session.group.leads:
        return np.ones(len(session.codes), bool)
    groups, rng = counted_groups(session), session.private_rng
    rows = np.arange(len(groups)) if whole_groups else _one_of_each(groups, rng)
    # P0's class list decides which spellings are merged, so here all that could be are.
    classes = np.unique([fold(label.name) for label in session.data.classes], return_inverse=True)[1]
    # First whole groups of a class are thinned, and then the series within those that stay.
    pairs, places = np.unique(
        np.column_stack([groups, classes[session.data.codes]])[rows], axis=0, return_inverse=True
    )
    kept = (rng.random(len(pairs)) < _chances(pairs[:, 1]))[places]
    rows, places = rows[kept], places[kept]
    if len(rows):
        kept = rng.random(len(rows)) < _chances(pairs[places, 1])
        # Each keeps one at least, so that a long event crowds out no short one.
        kept[_one_of_each(places, rng)] = True
        rows = rows[kept]
    return np.isin(np.arange(len(groups)), rows)


def tree_members(session: Session, usable: np.ndarray, trees: int) -> np.ndarray:
    """Booleans of (tree, series). P0 gives all of its real ones, whose class shares the model follows."""
    members = np.tile(usable, (trees, 1))
    if session.group.leads:
        # Trees fit every noisy label, so only half of them see made-up series.
        members[::2] = np.isin(np.arange(len(usable)), session.real_rows)
    return members


def _one_of_each(groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A random place for each group."""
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
