"""The record of what a job disclosed."""

from collections import Counter
from collections.abc import Callable, Sequence

from fedtsc_client.disclosures import Disclosure as Disclosure
from fedtsc_client.wire import fedtsc_pb2 as pb


class Ledger:
    """`witness` hears of each opening before it happens, and stops it by raising."""

    def __init__(self, names: Sequence[str], witness: Callable[[pb.Opening], None] = lambda _: None) -> None:
        self.names, self._witness = list(names), witness
        self._values: Counter[Disclosure] = Counter()

    def record(self, disclosure: Disclosure, values: int) -> None:
        self._witness(self._opening(disclosure, values))
        self._values[disclosure] += values

    def openings(self) -> list[pb.Opening]:
        return [self._opening(*entry) for entry in self._values.items()]

    def _opening(self, disclosure: Disclosure, values: int) -> pb.Opening:
        return pb.Opening(name=disclosure.label, audience=disclosure.audience(self.names), values=values)
