"""One job on one node: its links, its failure, and its run of the protocols."""

import logging
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from fedtsc_client.errors import FedTSCError, JobError
from fedtsc_client.series import LabelledSeries
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.folder import NodeFolder
from fedtsc_node.meter import Meter
from fedtsc_node.mpc.group import Group
from fedtsc_node.mpc.ledger import Disclosure, Ledger
from fedtsc_node.protocols.session import Progress, Session
from fedtsc_node.protocols.training import train
from fedtsc_node.transport import streams
from fedtsc_node.transport.link import Link

log = logging.getLogger("fedtsc")


class Job:
    def __init__(self, folder: NodeFolder, offer: pb.Offer) -> None:
        self.folder, self.offer = folder, offer
        self.id = offer.job_id.hex()
        self.links = {
            member.name: Link(member.name) for member in offer.members if member.name != folder.name
        }
        self.ledger = Ledger([member.name for member in offer.members])
        self.meter = Meter(self.links.values(), "agreeing the job")
        self.error: FedTSCError | None = None
        self._lock = threading.Lock()
        self._started = time.monotonic()

    def abort(self, error: FedTSCError) -> None:
        """Stop the job here and on every other party. The first cause is the one reported."""
        with self._lock:
            if self.error:
                return
            self.error = error
        for link in self.links.values():
            link.interrupt(error)
            link.close(error)

    def dial(self, peer: str, first_frame: pb.Frame) -> None:
        card = self.folder.peers()[peer]
        self.links[peer].send_frame(first_frame)
        streams.dial(
            self.links[peer].claim(), card.address, self.folder.credentials(), card.certificate, self.abort
        )

    @contextmanager
    def supervised(self) -> Iterator[None]:
        """Closes the links when the block ends, and turns any failure into one that is safe to send."""
        try:
            yield
        except Exception as error:
            self.abort(error if isinstance(error, FedTSCError) else self._without_data(error))
            log.warning("job %s failed: %s", self.id, self.error)
            raise self.error or error from None
        for link in self.links.values():
            link.close()
        log.info("job %s finished", self.id)

    def run(
        self, job: pb.Job, data: LabelledSeries, progress: Progress, private_seed: int = 0
    ) -> pb.FitResult:
        names = [party.party for party in job.parties]

        def report(phase: str, fraction: float) -> None:
            # A party that trains alone has no link to notice a cancellation on.
            if self.error:
                raise self.error
            self.meter.enter(phase)
            progress(phase, fraction)

        self.ledger.names = names
        self.ledger.record(Disclosure.JOB, 1)
        self.ledger.record(Disclosure.SCHEMAS, len(names))
        report("setting up keys", 0)
        links = {index: self.links[name] for index, name in enumerate(names) if name in self.links}
        group = Group.establish(names.index(self.folder.name), links, self.ledger)
        result = train(Session(group, job, data, report, private_seed, self._started))
        self.ledger.record(Disclosure.COSTS, len(names))
        return result

    def _without_data(self, error: Exception) -> JobError:
        # An exception's own text may quote data, so neither the peers nor the log get it.
        kind = type(error).__name__
        log.error("job %s: %s at\n%s", self.id, kind, "".join(traceback.format_tb(error.__traceback__)))
        return JobError(f"{self.folder.name} failed with an internal error ({kind}); its log has the place")


def in_background(work: Callable[[], None]) -> None:
    threading.Thread(target=work, daemon=True).start()
