"""The rounds and bytes that each of the engine's operations takes. A test holds real traffic to these.

Rounds are for as many values as one chunk holds. Truncation is a widening, and the other operations are
made of these.
"""

import math
from dataclasses import dataclass, replace

from fedtsc_node.crypto import ferret, rlwe
from fedtsc_node.mpc.comparison import digit_width
from fedtsc_node.mpc.pair_comparison import INDEX_BITS, SENT_ENTRIES, stage_count
from fedtsc_node.mpc.private_product import Factors, collective_layout, layout_for, two_parts
from fedtsc_node.mpc.products import WORTH_MORE_ROUNDS
from fedtsc_node.mpc.scaling import converted_bits

_SET_UP_ROUNDS = 5
_STAGE_BITS = INDEX_BITS + SENT_ENTRIES


@dataclass(frozen=True)
class Traffic:
    """Messages of all the parties, and the OTs that all the ends of their links take."""

    rounds: int = 0
    message_bytes: float = 0
    ots: float = 0

    @property
    def bytes_sent(self) -> float:
        return self.message_bytes + self.ots * ferret.BYTES_PER_OT

    def __add__(self, later: Traffic) -> Traffic:
        return Traffic(
            self.rounds + later.rounds, self.message_bytes + later.message_bytes, self.ots + later.ots
        )

    def __mul__(self, times: int) -> Traffic:
        return Traffic(self.rounds * times, self.message_bytes * times, self.ots * times)


@dataclass(frozen=True)
class Prices:
    """For a group of two or more, and so many values in a ring of `bits` bits."""

    parties: int

    @property
    def directions(self) -> int:
        return self.parties * (self.parties - 1)

    def set_up(self) -> Traffic:
        return self._each_way(8 * (ferret.SET_UP_BYTES + rlwe.PUBLIC_KEY_BYTES), rounds=_SET_UP_ROUNDS)

    def open(self, values: int, bits: int) -> Traffic:
        return self._each_way(values * bits)

    def both(self, values: int, planes: int = 1) -> Traffic:
        return self._each_way(values * (1 + planes), values)

    def select(self, values: int, bits: int) -> Traffic:
        return self._each_way(values * (1 + bits), values, 1 if self.parties == 2 else self.parties)

    def to_integers(self, values: int, bits: float) -> Traffic:
        """Each pair works in one direction only, or on half of the values in each."""
        halves = 2 if values >= WORTH_MORE_ROUNDS else 1
        return self._each_way(values * (1 + bits) / 2, values / halves, (self.parties - 1) * halves)

    def random_mask(self, values: int, bits: int, ring_bits: int) -> Traffic:
        return self.to_integers(values * bits, ring_bits - (bits - 1) / 2)

    def multiply(self, values: int, bits: int, factor_bits: int | None = None) -> Traffic:
        places = factor_bits or bits
        return self._each_way(values * places * (1 + bits - (places - 1) / 2), values * places)

    def widen(self, values: int, bits: int, wider: int) -> Traffic:
        if self.parties == 2:
            return Traffic(1, values * (1 + wider - bits) / 8, 2 * values)
        top = converted_bits(self.parties)
        return self.random_mask(values, top, wider - bits + top) + self.open(values, top)

    def at_least(self, values: int, bits: int, thresholds: int = 1) -> Traffic:
        if self.parties == 2:
            stages, count = stage_count(bits), values * thresholds
            # The two take turns, and each stage takes four OTs in one direction.
            return Traffic(
                stages // 2 + 1, count * stages * _STAGE_BITS / 8, 8 * count * math.ceil(stages / 2)
            )
        width = digit_width(thresholds, values)
        digits = math.ceil((bits - 1) / width)
        total = self.random_mask(values, bits, bits) + self.open(values, bits)
        for place in range(1, width):
            total += self.both(values * digits, 2**place - 1)
        while digits > 1:
            total += self.both(values * thresholds * (digits // 2), 1 if digits == 2 else 2)
            digits -= digits // 2
        return total

    def minima(self, values: int, bits: int, entrants: int) -> Traffic:
        """The least of each of `values` sets of entrants."""
        total = Traffic()
        while entrants > 1:
            matches = values * (entrants // 2)
            total += self.at_least(matches, bits) + self.select(matches, bits)
            entrants -= entrants // 2
        return total

    def shared_product(self, factors: Factors, bits: int) -> Traffic:
        """Of two matrices that all the parties share, without the collective key's set-up."""
        if layout := collective_layout(factors, bits, self.parties):
            rounds = layout.blocks * (2 + 3 * math.ceil(layout.outputs / layout.batch))
            return Traffic(rounds, self.parties * layout.traffic)
        one = product(factors, bits)
        return Traffic(2 * one.rounds, self.directions * one.message_bytes)

    def _each_way(self, bits: float, ots: float = 0, rounds: int = 1) -> Traffic:
        return Traffic(rounds, self.directions * bits / 8, self.directions * ots)


def product(factors: Factors, bits: int, dropped: int = 0) -> Traffic:
    """π_SDP, within one pair."""
    if layout := layout_for(factors, bits, dropped)[0]:
        return Traffic(layout.blocks, layout.traffic)
    first, second, shift = two_parts(replace(factors, left_bits=min(bits, factors.left_bits)))
    return product(first, bits) + product(second, bits - shift)
