"""Event logs, such as alarm logs: sequences of names rather than of numbers."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from fedtsc_client.data import labels
from fedtsc_client.errors import DataError
from fedtsc_client.wire import fedtsc_pb2 as pb

# In place of an event that is not among the states.
UNKNOWN = -1


class Events:
    """One sequence of events, or a list of sequences. An event is any label, such as a name or a code."""

    def __init__(self, log: Any) -> None:
        # What `read_file` returns for a log holds it as X.
        if isinstance(getattr(log, "X", None), Events):
            log = log.X
        if isinstance(log, Events):
            log = log.sequences
        if not _is_sequence(type(log)) or hasattr(log, "columns") or not len(log := list(log)):
            raise DataError("expected a non-empty sequence of events, or a list of such sequences")
        nested = set(map(_is_sequence, set(map(type, log))))
        if len(nested) > 1:
            raise DataError("expected either events or sequences of events, but the list has both")
        self.sequences: list[list[Any]] = [list(one) for one in (log if nested.pop() else [log])]
        for index, sequence in enumerate(self.sequences):
            if not sequence or any(map(_is_sequence, set(map(type, sequence)))):
                raise DataError(f"sequence {index} must hold one or more single events")

    def __len__(self) -> int:
        return len(self.sequences)

    def __repr__(self) -> str:
        return f"<Events: {sum(map(len, self.sequences)):,} in {len(self):,} sequence(s)>"

    def encode(self, owner: str, also: Iterable[Any] = ()) -> tuple[list[np.ndarray], list[pb.Label]]:
        """Each sequence as indices into the states, which include those in `also`."""
        events = [event for sequence in (*self.sequences, also) for event in sequence]
        codes, states = labels.encode(np.fromiter(events, object, len(events)), owner, "event")
        return np.split(codes, np.cumsum([len(sequence) for sequence in self.sequences]))[:-1], states


def places_among(own: Sequence[pb.Label], states: Sequence[pb.Label]) -> np.ndarray:
    """Where each of `own` stands in `states`, however it is spelled, or UNKNOWN."""
    places = labels.find_all((state.name for state in own), [state.name for state in states])
    return np.array([UNKNOWN if place is None else place for place in places])


def _is_sequence(kind: type) -> bool:
    return issubclass(kind, Iterable) and not issubclass(kind, str | bytes)
