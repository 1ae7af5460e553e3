"""One event sequence, split into the threads of a mixture's chains."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

from fedtsc_client.data.events import UNKNOWN
lazy from fedtsc_client.explaining.plots import draw_threads


@dataclass(frozen=True, eq=False)
class Decomposition:
    events: list[Any] = field(repr=False)
    _codes: np.ndarray = field(repr=False)
    _states: np.ndarray = field(repr=False)
    _chain_of: np.ndarray = field(repr=False)

    @property
    def chains(self) -> np.ndarray:
        """The chain of each event, or −1 for an event that the model does not know."""
        return np.where(self._codes == UNKNOWN, UNKNOWN, self._chain_of[self._codes])

    @property
    def threads(self) -> list[list[Any]]:
        """Each chain's events, in order."""
        chains, count = self.chains, self._chain_of.max() + 1
        return [[self.events[at] for at in np.flatnonzero(chains == chain)] for chain in range(count)]

    @property
    def table(self) -> pd.DataFrame:
        rows = [
            (chain, len(thread), " → ".join(map(str, thread[:8])))
            for chain, thread in enumerate(self.threads)
        ]
        return pd.DataFrame(rows, columns=["chain", "events", "begins"])

    def plot(self, start: int = 0, count: int = 120) -> Figure:
        """`count` events from `start`, with a row for each state and a colour for each thread."""
        places = np.arange(len(self.events))[start : start + count]
        return draw_threads(places, self._codes[places], self.chains[places], self._states)

    def summary(self) -> tuple[list[str], dict[str, Any]]:
        unknown = np.count_nonzero(self.chains == UNKNOWN)
        return [f"a log of {len(self.events):,} events, {unknown:,} of them unknown"], {
            "threads": self.threads
        }
