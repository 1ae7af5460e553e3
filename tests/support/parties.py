"""Runs the real engine with each party on a thread, over links joined in memory."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from fedtsc_client.data.series import LabelledSeries
from fedtsc_client.errors import JobError
from fedtsc_client.methods.disclosures import Disclosure
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.jobs.agreement import declare
from fedtsc_node.mpc.group import Group
from fedtsc_node.mpc.ledger import Ledger
from fedtsc_node.mpc.shared import Shared, SharedBits, to_ring, to_signed
from fedtsc_node.protocols.session import Session
from fedtsc_node.transport.link import Link


class Parties:
    """`sent[i, j]` lists the payloads from i to j when `record` is set."""

    def __init__(self, size, record=False):
        self.size = size
        self.names = [f"p{i}" for i in range(size)]
        self.links = [{j: Link(self.names[j]) for j in range(size) if j != i} for i in range(size)]
        self.sent = {(i, j): [] for i in range(size) for j in self.links[i]}
        for i, j in self.sent:
            threading.Thread(target=self._carry, args=(i, j, record), daemon=True).start()
        self.groups = self._on_all(
            lambda i: Group.establish(i, self.links[i], Ledger(self.names, Disclosure))
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for i, j in self.sent:
            self.links[i][j].close()

    def _carry(self, i, j, record):
        for frame in self.links[i][j].outgoing():
            if record and frame.HasField("chunk"):
                self.sent[i, j].append(frame.chunk.data)
            self.links[j][i].deliver(frame)

    def _on_all(self, work):
        errors = []

        def guarded(i):
            try:
                return work(i)
            except BaseException as error:
                errors.append(error)
                for i, j in self.sent:
                    self.links[i][j].interrupt(JobError("another party failed"))

        with ThreadPoolExecutor(self.size) as pool:
            results = list(pool.map(guarded, range(self.size)))
        if errors:
            raise errors[0]
        return results

    def run(self, protocol):
        """Each party's result of `protocol(group)`."""
        return self._on_all(lambda i: protocol(self.groups[i]))

    def compute(self, operation, *inputs, bits, seed=0):
        """Share the inputs at random, run the operation, and put its shared result together."""
        rng = np.random.default_rng(seed)
        dealt = [self._deal(np.asarray(values), rng) for values in inputs]

        def protocol(group):
            shares = [shares[group.me] for shares in dealt]
            return operation(
                *(SharedBits(group, s) if s.dtype == np.uint8 else Shared(group, s, bits) for s in shares)
            )

        return combine(self.run(protocol))

    def run_job(self, protocol, shares, method=None, seed=0, labels=0, unlabelled=0):
        """Each party's result of `protocol(session)`, where party i holds the (X, y) of shares[i]."""
        data = [LabelledSeries.check(X, y, name) for (X, y), name in zip(shares, self.names, strict=True)]
        job = pb.Job(
            offer=pb.Offer(method=method, public_seed=seed),
            parties=map(declare, self.names, data, strict=True),
        )
        job.parties[-1].most_labels, job.parties[0].unlabelled = labels, unlabelled
        return self.run(lambda group: protocol(Session(group, job, data[group.me], lambda *_: None, seed)))

    def _deal(self, values, rng):
        if values.dtype == bool:
            others = rng.integers(0, 2, (self.size - 1, *values.shape), np.uint8)
            return [values.astype(np.uint8) ^ np.bitwise_xor.reduce(others), *others]
        others = rng.integers(0, 1 << 64, (self.size - 1, *values.shape), np.uint64)
        # Shares that are all zeros or all ones make the longest and shortest carry chains.
        others[rng.random(others.shape) < 0.1] = 0
        others[rng.random(others.shape) < 0.1] = (1 << 64) - 1
        return [to_ring(values) - others.sum(axis=0), *others]


def combine(results):
    if isinstance(results[0], SharedBits):
        return np.bitwise_xor.reduce([result.share for result in results]).astype(bool)
    return to_signed(np.sum([result.share for result in results], axis=0), results[0].bits)
