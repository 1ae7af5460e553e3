"""What a protocol knows of its job: the public description, and this party's own data."""

import time
from collections.abc import Callable, Iterator
from itertools import accumulate, pairwise

import numpy as np

from fedtsc_client.data.labels import find_all
from fedtsc_client.data.series import LabelledSeries, padded, true_lengths
from fedtsc_client.methods.recipe import Recipe
from fedtsc_client.methods.sizes import pooled_classes
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.mpc.group import Group

_GOLDEN_RATIO = (1 + 5**0.5) / 2

# Takes the name of the current phase, and the share of it that is done.
Progress = Callable[[str, float], None]


class Pace:
    """How much of a protocol's work is done. Without a time contract, all of it, in one batch."""

    def batches(self, units: int) -> Iterator[range]:
        yield range(units)

    @property
    def binds(self) -> bool:
        """Whether any of the job's work has been left out."""
        return False


class Session:
    def __init__(
        self,
        group: Group,
        job: pb.Job,
        data: LabelledSeries,
        progress: Progress,
        private_seed: int = 0,
        started: float | None = None,
        large_rows: np.ndarray | None = None,
    ) -> None:
        # Which series are of classes that pass this owner's floor, as the owner spells them.
        self.group, self.large_rows = (
            group,
            np.ones(len(data.codes), bool) if large_rows is None else large_rows,
        )
        self.recipe = Recipe.of_job(job)
        self.method, self.data = self.recipe.method, data
        self.sizes = self.recipe.sizes(job)
        self.progress, self.pace, self.started = progress, Pace(), started or time.monotonic()
        # With NaN for gaps and padding, until the channels' centres are known.
        self.series = padded(data.values, self.sizes.length)
        self.lengths = true_lengths(self.series)
        classes = pooled_classes(job)
        # A series of a class that no party declared has a code past the last, and a row of zeros below.
        places = find_all((label.name for label in data.classes), [label.name for label in classes])
        self.codes = np.array([len(classes) if place is None else place for place in places])[data.codes]
        self.one_hot = (self.codes[:, None] == np.arange(len(classes))).astype(np.int64)
        # How much each label counts, which rows are real series, and the numbers that P0 knows them by.
        self.weights = np.ones(len(self.codes))
        self.real_rows = self.row_names = np.arange(len(self.codes))
        self.counts, self.total = self.sizes.counts, self.sizes.total
        # Where each party's series stand among all of them.
        self.spans = [slice(*ends) for ends in pairwise(accumulate(self.counts, initial=0))]
        # Every party draws the same choices from `public_rng`. No other can tell what `private_rng` draws.
        self.public_rng = np.random.RandomState(np.random.PCG64(job.offer.public_seed))
        self.private_rng, self._private_seed = np.random.default_rng(private_seed), private_seed

    def among(self, members: list[int]) -> Session:
        """The same job from its start, for some of its parties. This one is among them."""
        job = pb.Job(offer=self.sizes.job.offer, parties=[self.sizes.job.parties[at] for at in members])
        return self.anew(job, self.group.among(members))

    def anew(self, job: pb.Job, group: Group) -> Session:
        """With this party's data as it was given."""
        return Session(
            group, job, self.data, self.progress, self._private_seed, self.started, self.large_rows
        )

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
