"""What a protocol knows of its job: the public description, and this party's own data."""

import time
from collections.abc import Callable
from itertools import accumulate, pairwise

import numpy as np

from fedtsc_client.series import LabelledSeries
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.mpc.group import Group
from fedtsc_node.protocols.contract import Contract

_GOLDEN_RATIO = (1 + 5**0.5) / 2

# Takes the name of the current phase, and the share of it that is done.
Progress = Callable[[str, float], None]


def pooled_classes(job: pb.Job) -> list[pb.Label]:
    """Every declared class once, as the first party to declare it spells it."""
    classes: dict[str, pb.Label] = {}
    for party in job.parties:
        for label in party.classes:
            classes.setdefault(label.name, label)
    return list(classes.values())


class Session:
    def __init__(
        self,
        group: Group,
        job: pb.Job,
        data: LabelledSeries,
        progress: Progress,
        private_seed: int = 0,
        started: float | None = None,
    ) -> None:
        self.group = group
        self.method = job.offer.method
        self.progress = progress
        self.contract = Contract(group, self.method.contract, started or time.monotonic())
        self.series = data.values
        names = [label.name for label in pooled_classes(job)]
        self.codes = np.array([names.index(label.name) for label in data.classes])[data.codes]
        self.one_hot = (self.codes[:, None] == np.arange(len(names))).astype(np.int64)
        self.counts = [party.series for party in job.parties]
        self.total = sum(self.counts)
        # Where each party's series stand among all of them.
        self.spans = [slice(*ends) for ends in pairwise(accumulate(self.counts, initial=0))]
        # Every party draws the same choices from `public_rng`. Only P0 can tell what `private_rng` draws.
        self.public_rng = np.random.RandomState(np.random.PCG64(job.offer.public_seed))
        self.private_rng = np.random.default_rng(private_seed)

    def varied_turns(self, count: int, channels: int) -> list[tuple[float, int]]:
        """A fraction and a channel for each of `count` turns. Every beginning covers both evenly."""
        rng = self.public_rng
        order = np.concatenate([rng.permutation(channels) for _ in range(-(-count // channels))])
        fractions = (rng.random_sample() + np.arange(count) * _GOLDEN_RATIO) % 1
        return list(zip(fractions.tolist(), order.tolist(), strict=False))

    def in_own_rows(self, rows: np.ndarray) -> np.ndarray:
        """An array with a row for every pooled series: ours as given, and zeros for the others."""
        pooled = np.zeros((self.total, *rows.shape[1:]), rows.dtype)
        pooled[self.spans[self.group.me]] = rows
        return pooled
