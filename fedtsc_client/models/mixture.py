"""A mixture of Markov chains on disjoint states, and how its parameters follow from counts of pairs."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fedtsc_client.models.encoding import Part

# Added to each count, so that no unseen step is impossible.
_PRIOR = 0.01


@dataclass(frozen=True, eq=False)
class Mixture(Part):
    kind = "markov mixture"

    chain_of: np.ndarray
    # From each state to its chain's next state. Zero between chains.
    transitions: np.ndarray
    # From each chain to the chain of the next event. The rows are equal unless `dependent`.
    selection: np.ndarray
    # Each state's share of its chain's events.
    shares: np.ndarray
    dependent: np.ndarray
    # How many pairs of events the partners' opened counts hold.
    partner_pairs: np.ndarray

    @classmethod
    def estimate(cls, pairs: np.ndarray, chain_of: np.ndarray, dependent: bool, partner_pairs: int) -> Self:
        """Where an event directly follows one of its own chain, it is that chain's next step."""
        members = np.eye(chain_of.max() + 1)[chain_of]
        together, arrivals = members @ members.T, pairs.sum(axis=0) + _PRIOR
        blocks = members.T @ pairs @ members + _PRIOR
        blocks = blocks if dependent else np.tile(blocks.sum(axis=0), (len(blocks), 1))
        return cls(
            chain_of,
            _by_row((pairs + _PRIOR) * together),
            _by_row(blocks),
            arrivals / (together @ arrivals),
            np.array(dependent),
            np.array(partner_pairs),
        )

    def log_likelihood(self, codes: np.ndarray) -> float:
        """Of one sequence of known states."""
        chains = self.chain_of[codes]
        total = np.log(self.selection[chains[:-1], chains[1:]]).sum()
        for chain in np.unique(chains):
            thread = codes[chains == chain]
            total += np.log(self.shares[thread[0]]) + np.log(self.transitions[thread[:-1], thread[1:]]).sum()
        return float(total)


def _by_row(counts: np.ndarray) -> np.ndarray:
    return counts / counts.sum(axis=1, keepdims=True)
