"""The public sizes of an agreed job, from which its limits, memory and time follow."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from fedtsc_client.data.labels import place_among
from fedtsc_client.methods.release import label_count
from fedtsc_client.wire import fedtsc_pb2 as pb

MOST_FEATURE_VALUES = 1 << 25


class Limit(NamedTuple):
    what: str
    size: int
    most: int


@dataclass(frozen=True)
class Sizes:
    job: pb.Job
    method: pb.Method
    families: int = 1
    # Features that reach the head, at most, and how many of them are shares.
    columns: int = 0
    shared_columns: int = 0

    @property
    def counts(self) -> list[int]:
        return [party.series for party in self.job.parties]

    @property
    def total(self) -> int:
        return sum(self.counts)

    @property
    def channels(self) -> int:
        return self.job.parties[0].channels

    @property
    def length(self) -> int:
        return max(party.length for party in self.job.parties)

    @cached_property
    def classes(self) -> int:
        return len(pooled_classes(self.job))

    @property
    def labels(self) -> int:
        """0 unless the job releases only labels."""
        return label_count(self.job)

    def shared_rows(self, party: int) -> int:
        """Of shared features, P0 holds a share of every row, and a partner only of its own."""
        return self.counts[party] if party else self.total


def pooled_classes(job: pb.Job) -> list[pb.Label]:
    """Every declared class once, as the first party to declare it spells it."""
    classes = list(job.parties[0].classes)
    for party in job.parties[1:]:
        for label in party.classes:
            place_among(label, classes)
    return classes
