"""One rough spread for each kind of feature, where one for each feature would show who was in the data."""

import numpy as np

from fedtsc_client.methods.disclosures import Disclosure
from fedtsc_node.mpc.comparison import at_least
from fedtsc_node.mpc.opening import reveal
from fedtsc_node.mpc.products import to_integers
from fedtsc_node.mpc.shared import Shared
from fedtsc_node.protocols.session import Session

# Half octaves, in units of a channel's interquartile range.
_LATTICE = 2.0 ** (np.arange(-40, 41) / 2)
_RANGE_IN_DEVIATIONS = 1.35


def pooled_spreads(session: Session, values: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """For each kind, the lattice point nearest the median of its features' spreads within a party.

    `values` is this party's (series, feature), and `kinds` numbers each feature's kind from 0. A party
    counts by its number of series, and a feature that never varies there does not count.
    """
    low, high = np.quantile(values, [0.25, 0.75], axis=0)
    spreads = np.where(high - low > _LATTICE[0], (high - low) / _RANGE_IN_DEVIATIONS, values.std(axis=0))
    varies = spreads > _LATTICE[0]
    cells = np.searchsorted(np.sqrt(_LATTICE[:-1] * _LATTICE[1:]), spreads[varies])
    counts = np.zeros((kinds.max() + 1, len(_LATTICE)), np.int64)
    np.add.at(counts, (kinds[varies], cells), len(values))

    # The median lies past a cell if under half of all the counts are in it or before it.
    up_to = counts.cumsum(axis=1)
    bits = (session.total * len(kinds)).bit_length() + 2
    past = at_least(Shared.sum_of(session.group, up_to[:, -1:] - 2 * up_to[:, :-1], bits), [1])[0]
    medians = to_integers(past, len(_LATTICE).bit_length() + 1).sum(axis=1)
    return _LATTICE[reveal(medians, Disclosure.FEATURE_SPREADS)]
