"""Time contracts (Liang and Wang, PVLDB 15(12), 2022): P0 alone watches the clock, and announces how much
work comes next. The others learn only how much was done."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from fedtsc_client.errors import DataError
from fedtsc_client.methods.disclosures import Disclosure
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.mpc.group import Group
from fedtsc_node.mpc.opening import reveal
from fedtsc_node.mpc.products import multiply
from fedtsc_node.mpc.shared import Shared

_PROBE_ROUNDS = 12
_PROBE_PRODUCTS = 36_000
# A party alone makes no OTs. The same work then takes about this long for each that it would have made.
_OT_SECONDS_ALONE = 5e-9
# Of the work that seems to fit, a batch takes this much: less while there is only a guess to go on.
_BOLDNESS_ON_A_GUESS = 0.4
_BOLDNESS = 0.85


@dataclass(frozen=True)
class Work:
    """A rough size: rounds, and OTs on each link or work that takes as long."""

    rounds: float = 0
    ots: float = 0

    def __add__(self, other: Work) -> Work:
        return Work(self.rounds + other.rounds, self.ots + other.ots)

    def __mul__(self, factor: float) -> Work:
        return Work(self.rounds * factor, self.ots * factor)


class Contract:
    """Without a limit, all work is one batch and nothing is sent."""

    def __init__(self, group: Group, terms: pb.TimeContract, started: float, portion: float = 1) -> None:
        """This contract is for the first `portion` of the limit."""
        self._group, self._terms, self._started, self._portion = group, terms, started, portion
        self._round_seconds = self._ot_seconds = 0.0
        # Whether any work has been left out.
        self.binds = False

    @property
    def limit(self) -> float:
        return self._portion * self._terms.seconds or math.inf

    def begin(self, least: Work, may_refuse: bool = True) -> None:
        """Measure this network, and raise on P0 if even the smallest model would not fit."""
        if not self._terms.seconds:
            return
        self._probe(1)
        self._round_seconds = float(np.mean(sorted(self._probe(1) for _ in range(_PROBE_ROUNDS))[:-2]))
        self._ot_seconds = max(self._probe(_PROBE_PRODUCTS) / (32 * _PROBE_PRODUCTS), _OT_SECONDS_ALONE)
        needed = time.monotonic() - self._started + self.seconds(least)
        if may_refuse and self._group.leads and needed > self.limit:
            raise DataError(
                f"time_limit={self._terms.seconds:g} is too short for any model: on this network the job "
                f"needs about {math.ceil(14 * needed / self._portion) / 10:g} seconds"
            )

    def seconds(self, work: Work) -> float:
        return work.rounds * self._round_seconds + work.ots * self._ot_seconds

    def batches(
        self, units: int, work: Callable[[int], Work], after: Callable[[int], Work], share: float = 1
    ) -> Iterator[range]:
        """Consecutive batches of `units`, at least one unit in all, for as long as they fit.

        `work(count)` guesses a batch, and `after(done)` what must still follow. The batches use at
        most `share` of the time that is to spare.
        """
        if not self._terms.seconds:
            yield range(units)
            return
        deadline = self._started + self.limit
        deadline -= (1 - share) * max(0, deadline - time.monotonic() - self.seconds(after(1)))
        history: list[tuple[int, float]] = []
        done = 0
        while done < units:
            start = time.monotonic()
            counts = np.unique(np.geomspace(1, units - done, 400).round()).astype(int).tolist()
            needs = [
                self._foresee(count, work, history) + self.seconds(after(done + count)) for count in counts
            ]
            fitting = max(
                (c for c, need in zip(counts, needs, strict=True) if start + need <= deadline), default=0
            )
            boldness = _BOLDNESS if history else _BOLDNESS_ON_A_GUESS
            if start + needs[-1] + self._foresee(counts[-1], work, history) * (1 / boldness - 1) > deadline:
                fitting = math.ceil(boldness * fitting)
            count = self._announce(max(fitting, not done))
            if not count:
                self.binds = True
                return
            yield range(done, done + count)
            history.append((count, time.monotonic() - start))
            done += count

    def _foresee(self, count: int, work: Callable[[int], Work], history: list[tuple[int, float]]) -> float:
        if not history:
            return self.seconds(work(count))
        if self._terms.strategy == pb.TimeContract.LONGEST:
            return count * max(seconds / size for size, seconds in history)
        guessed = sum(self.seconds(work(size)) for size, _ in history)
        return self.seconds(work(count)) * sum(seconds for _, seconds in history) / guessed

    def _probe(self, size: int) -> float:
        start, zeros = time.monotonic(), Shared.public(self._group, np.zeros(size, int), 32)
        multiply(zeros, zeros)
        return time.monotonic() - start

    def _announce(self, count: int) -> int:
        return int(reveal(Shared.public(self._group, count, 32), Disclosure.WORK_DONE)[0])
