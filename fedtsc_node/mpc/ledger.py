"""The record of what a job disclosed, and the limit on what it may."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from fedtsc_client.errors import JobError
from fedtsc_client.methods.disclosures import Disclosure
from fedtsc_client.wire import fedtsc_pb2 as pb


class Ledger:
    """`witness` hears of each opening before it happens, and stops it by raising."""

    def __init__(
        self,
        names: Sequence[str],
        agreed: Iterable[Disclosure],
        witness: Callable[[pb.Opening], None] = lambda _: None,
    ) -> None:
        self.names, self._agreed, self._witness = list(names), frozenset(agreed), witness
        self._values: Counter[Disclosure] = Counter()
        self._lock = threading.Lock()
        # As they were at the time, since partners may be left out later.
        self._audiences: dict[Disclosure, list[str]] = {}

    def agree(self, names: Sequence[str], agreed: Iterable[Disclosure]) -> None:
        """Once the parties, and the release that their terms allow, are settled."""
        self.names, self._agreed = list(names), frozenset(agreed)

    def admit(self, disclosure: Disclosure, values: int) -> None:
        """Only `opening.py` calls this."""
        if disclosure not in self._agreed:
            raise JobError(f"the job tried to open {disclosure.label!r}, which its parties did not agree to")
        # P0 works with all its partners at once.
        with self._lock:
            self._audiences.setdefault(disclosure, disclosure.audience(self.names))
            self._witness(self._opening(disclosure, values))
            self._values[disclosure] += values

    def openings(self) -> list[pb.Opening]:
        return [self._opening(*entry) for entry in self._values.items()]

    def _opening(self, disclosure: Disclosure, values: int) -> pb.Opening:
        return pb.Opening(name=disclosure.label, audience=self._audiences[disclosure], values=values)
