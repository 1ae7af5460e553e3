"""Learns a mixture of Markov chains (Batu, Guha and Kannan, COLT 2004) from summed counts of event pairs."""

import numpy as np

from fedtsc_client.data.events import UNKNOWN
from fedtsc_client.methods.disclosures import Disclosure
from fedtsc_client.models.mixture import Mixture
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.companions.partitions import best_partition
from fedtsc_node.mpc.comparison import at_least
from fedtsc_node.mpc.group import Group
from fedtsc_node.mpc.opening import reveal
from fedtsc_node.mpc.products import both, select
from fedtsc_node.mpc.scaling import round_exactly
from fedtsc_node.mpc.shared import Shared
from fedtsc_node.protocols.session import Session

# 15 partners have under 2^29 events.
_RING_BITS = 31
_HOLDER_BITS = 5
_ROUNDED_BITS = 2


def train(session: Session) -> pb.FitResult:
    session.progress("counting events", 0)
    group, parameters = session.group, session.method.markov
    own = pair_counts(session.data.values[:, 0], len(session.data.states))
    # P0 adds its counts afterwards. In the sum, they would lift the partners' rare pairs over the floor.
    theirs = _partners_counts(group, own * (not group.leads), parameters.min_support)
    session.progress("finding the chains", 0)
    if not group.leads:
        return pb.FitResult()

    rules = {pb.MarkovParameters.FIXED: [False], pb.MarkovParameters.DEPENDENT: [True]}
    chain_of, dependent = best_partition(
        own + _with_hidden(theirs, parameters.min_support),
        parameters.chains,
        rules.get(parameters.selection, [False, True]),
    )
    return pb.FitResult(head=Mixture.estimate(own + theirs, chain_of, dependent, theirs.sum()).encode())


def _partners_counts(group: Group, own: np.ndarray, floor: int) -> np.ndarray:
    """On P0, the sums that reach the floor and that are no single partner's own."""
    summed, holders = Shared.sum_of(group, own, _RING_BITS), Shared.sum_of(group, own > 0, _HOLDER_BITS)
    # The floor is raised to where rounding steps up, or varying it would undo the rounding.
    step = 1 << _ROUNDED_BITS
    floor += (step // 2 - floor) % step
    shown = both(at_least(summed, [floor])[0], at_least(holders, [2])[0])
    # A state is entered as often as it is left, so exact sums would give a hidden one away.
    return (
        reveal(round_exactly(select(shown, summed), _ROUNDED_BITS), Disclosure.EVENT_PAIRS) << _ROUNDED_BITS
    )


def pair_counts(sequences: np.ndarray, states: int) -> np.ndarray:
    """How often each state directly follows each other. NaN pads a sequence."""
    first, second = sequences[:, :-1], sequences[:, 1:]
    known = (first > UNKNOWN) & (second > UNKNOWN)
    cells = (first[known] * states + second[known]).astype(np.int64)
    return np.bincount(cells, minlength=states**2).reshape(states, states)


def _with_hidden(opened: np.ndarray, floor: int) -> np.ndarray:
    """Zeros in place of small counts would look like dependence, so they become what independence expects."""
    filled = opened.astype(float)
    for _ in range(3):
        expected = np.outer(filled.sum(axis=1), filled.sum(axis=0)) / max(filled.sum(), 1)
        filled = np.where(opened > 0, opened, np.minimum(expected, 0.75 * (floor - 1)))
    return filled
