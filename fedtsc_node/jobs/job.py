"""One job on one node: its links, its failure, its audit trail, and its run of the protocols."""

import gc
import logging
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import numpy as np
from google.protobuf.json_format import MessageToDict

from fedtsc_client.data.series import LabelledSeries
from fedtsc_client.errors import DataError, FedTSCError, JobError, RefusedError
from fedtsc_client.interruption import interruptible
from fedtsc_client.methods.conflicts import explained
from fedtsc_client.methods.disclosures import Disclosure
from fedtsc_client.methods.recipe import disclosures_of
from fedtsc_client.methods.release import label_count, release_of, served_partners, unlabelled_count
from fedtsc_client.models.files import write_model
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_client.wire.connection import Connection
from fedtsc_node.jobs.agreement import check_job
from fedtsc_node.jobs.meter import Meter
from fedtsc_node.jobs.sizing import announcement, memory_needed
from fedtsc_node.jobs.state import Node
from fedtsc_node.jobs.turns import Turns
from fedtsc_node.mpc.group import Group
from fedtsc_node.mpc.ledger import Ledger
from fedtsc_node.mpc.opening import reveal_public
from fedtsc_node.policy.limits import APPROVAL_HOURS, MOST_PARTIES
from fedtsc_node.policy.terms import Terms, in_plain_words
from fedtsc_node.protocols.session import Progress, Session
from fedtsc_node.protocols.sites.vetting import Vetting
from fedtsc_node.training.pipeline import Outcome, train
from fedtsc_node.transport.link import MOST_QUEUED_FRAMES, Link
from fedtsc_node.transport.tunnel import Tunnel

AWAITING_APPROVAL = "waiting for your approval"
QUEUED = "queued behind other jobs"
_FRAMES_BEFORE_ACCEPTANCE = 4

log = logging.getLogger("fedtsc")


class Job:
    def __init__(self, node: Node[Job], offer: pb.Offer, initiator: Link | None = None) -> None:
        """`initiator` is the link that the offer came on, or None on P0."""
        self.node, self.folder, self.offer = node, node.folder, offer
        self.id = offer.job_id[:32].hex()
        self.initiator = initiator.peer if initiator else node.name
        self.names = [member.name for member in offer.members[:MOST_PARTIES]]
        self.links = {name: Link(name) for name in self.names if name != node.name}
        if initiator:
            self.links[initiator.peer] = initiator
        self.tunnels: dict[str, Tunnel] = {}
        self.ledger = Ledger(self.names, [Disclosure.JOB, Disclosure.SCHEMAS], self._record_opening)
        self.meter = Meter(self.links.values(), "agreeing the job")
        self.error: FedTSCError | None = None
        self.awaits_approval = self.is_queued = self._approved = False
        self.terms = Terms()
        self.large_rows: np.ndarray | None = None
        # Who trains, once that is settled, and who was left out on the way.
        self.agreed, self.conflicts = pb.Job(), list[pb.LeftOut]()
        self._held = ExitStack()
        self._decided, self._lock = threading.Event(), threading.Lock()
        # Last, since the initiator's link is being read already, and may even have failed.
        for link in self.links.values():
            link.on_failure, link.most_queued = self.abort, _FRAMES_BEFORE_ACCEPTANCE
        if initiator and initiator.error:
            self.abort(initiator.error)

    def abort(self, error: FedTSCError) -> None:
        """Stop the job here and on every other party. The first cause is the one reported."""
        with self._lock:
            if self.error:
                return
            self.error = error
            self._decided.set()
            for link in self.links.values():
                link.interrupt(error)
                link.close(error)

    def raise_if_aborted(self) -> None:
        if self.error:
            raise self.error

    def approve(self) -> None:
        self._decided.set()

    def wait_for_approval(self) -> None:
        self.awaits_approval = True
        log.warning("job %s from %s waits for approval; see: fedtsc jobs show", self.id, self.initiator)
        if not self._decided.wait(APPROVAL_HOURS * 3600):
            raise RefusedError(
                f"{self.node.name}'s operator did not approve the job within {APPROVAL_HOURS} hours"
            )
        self.raise_if_aborted()
        self.awaits_approval, self._approved = False, True

    def announce(self, agreed: pb.Job) -> str:
        """Tell the operator what the job will send, before it starts or counts."""
        if traffic := announcement(agreed):
            log.info("job %s: %s", self.id, traffic)
            self.audit("forecast", forecast=traffic)
        return traffic

    def wait_to_offer(self, progress: Progress) -> None:
        self._wait_in(self.node.offers, 0, progress)

    def wait_for_room(self, agreed: pb.Job, progress: Progress = lambda *_: None) -> None:
        self._wait_in(self.node.work, memory_needed(agreed, self.node.name), progress)

    def _wait_in(self, queue: Turns, needed_bytes: float, progress: Progress) -> None:
        def while_waiting() -> None:
            self.raise_if_aborted()
            self.is_queued = True
            progress(QUEUED, 0)

        self._held.enter_context(queue.turn(while_waiting, needed_bytes))
        self.is_queued = False

    @property
    def phase(self) -> str:
        return AWAITING_APPROVAL if self.awaits_approval else QUEUED if self.is_queued else self.meter.phase

    def audit(self, event: str, **fields: Any) -> None:
        self.folder.audit.write(self.id, event, **fields)

    @contextmanager
    def supervised(self, own_terms: Callable[[], Terms]) -> Iterator[None]:
        """Audits the job, closes its links when the block ends, and makes any failure safe to send."""
        with self._held:
            try:
                self._record_request(own_terms())
                self._held.enter_context(self.node.running(self))
                self._held.enter_context(interruptible(self.raise_if_aborted))
                yield
                self._record_outcome("finished")
            except Exception as error:
                self.abort(error if isinstance(error, FedTSCError) else self._without_data(error))
                with suppress(JobError):
                    self._record_outcome("refused" if isinstance(self.error, RefusedError) else "failed")
                raise self.error or error from None
            for name, tunnel in self.tunnels.items():
                self.links[name].close()
                tunnel.drain()
            # A goodbye must not slip into the middle of an abort.
            with self._lock:
                for link in self.links.values():
                    link.close()

    def run(
        self,
        job: pb.Job,
        data: LabelledSeries,
        progress: Progress,
        private_seed: int,
        unlabelled: np.ndarray | None = None,
    ) -> Outcome:
        def report(phase: str, fraction: float) -> None:
            # A party that trains alone has no link to notice a cancellation on.
            self.raise_if_aborted()
            self.meter.enter(phase)
            progress(phase, fraction)

        started, names = time.monotonic(), [party.party for party in job.parties]
        self._agree(job)
        report("setting up keys", 0)
        links = {index: self.links[name] for index, name in enumerate(names) if name in self.links}
        group = Group.establish(names.index(self.node.name), links, self.ledger)
        session = Session(group, job, data, report, private_seed, started, self.large_rows)
        outcome = train(session, unlabelled, self._heed)
        reveal_public(self.ledger, Disclosure.COSTS, len(self.agreed.parties))
        return outcome

    def _agree(self, job: pb.Job) -> None:
        self.agreed, release = job, release_of(job)
        served = {job.parties[at].party: label_count(job, at) for at in served_partners(job)}
        counts = {"labels": label_count(job), "unlabelled": unlabelled_count(job), "partner_labels": served}
        self.audit("agreement", release=release, **counts)
        opened = disclosures_of(self.offer, release) + [Disclosure.PARTNER_LABELS] * bool(served)
        self.ledger.agree([party.party for party in job.parties], opened)

    def _heed(self, vetting: Vetting) -> None:
        """Tell the operator what the comparison of sites found, and go on with the parties that are kept."""
        parties = self.agreed.parties
        self.conflicts = [
            pb.LeftOut(party=parties[at].party, reason=why) for at, why in vetting.conflicts.items()
        ]
        for conflict in self.conflicts:
            self.notify(explained(conflict))
        kept = pb.Job(offer=self.offer, parties=[parties[at] for at in vetting.kept])
        names = [party.party for party in kept.parties]
        if self.node.name not in names:
            return
        if vetting.realigned_from:
            self.notify(
                f"{self.node.name}'s series were realigned to {self.initiator}'s levels and spreads for this "
                "job. The sites may differ in units, offset or operating point"
            )
        if len(names) == len(parties):
            return
        if self.node.name != self.initiator and len(names) < self.terms.min_parties:
            raise RefusedError(
                f"{self.node.name} refuses to go on under its rule --min-parties: a job needs "
                f"{self.terms.min_parties} parties, and only {', '.join(names)} have data that fits together"
            )
        try:
            check_job(kept, self.folder)
        except DataError as error:
            raise DataError(
                f"a partner was left out (see `fedtsc jobs show`), and without it {error}"
            ) from None
        self._agree(kept)

    def keep(self, result: pb.FitResult) -> None:
        """Write the model into this node's folder. The job stands even if that fails."""
        try:
            write_model(Connection(self.folder.path).model_path(self.id), pb.SavedModel(result=result))
        except OSError as error:
            log.error("job %s: the model could not be kept: %s", self.id, error.strerror)

    def notify(self, notice: str) -> None:
        log.warning("job %s: %s", self.id, notice)
        self.audit("notice", notice=notice)

    def record_acceptance(self) -> None:
        """Comes before this party's schema is sent."""
        self.audit("decision", decision="approved by the operator" if self._approved else "accepted")
        for link in self.links.values():
            link.most_queued = MOST_QUEUED_FRAMES
        reveal_public(self.ledger, Disclosure.JOB, 1)
        reveal_public(self.ledger, Disclosure.SCHEMAS, len(self.names))

    def _record_request(self, terms: Terms) -> None:
        self.audit(
            "request",
            initiator=self.initiator,
            parties=[name[:60] for name in self.names],
            dataset=self.offer.dataset[:60],
            method=MessageToDict(self.offer.method, preserving_proto_field_name=True),
            dry_run=self.offer.dry_run,
            release=terms.release_for(self.offer.method),
            would_reveal=in_plain_words(self.offer, terms),
        )

    def _record_opening(self, opening: pb.Opening) -> None:
        self.audit("opening", name=opening.name, audience=list(opening.audience), values=opening.values)

    def _record_outcome(self, outcome: str) -> None:
        log.info("job %s %s%s", self.id, outcome, f": {self.error}" if self.error else "")
        sent = {name: link.bytes_sent + link.bytes_relayed for name, link in self.links.items()}
        self.audit(
            "outcome",
            outcome=outcome,
            reason=str(self.error or ""),
            bytes_sent=sent,
            relayed=list(self.tunnels),
        )

    def _without_data(self, error: Exception) -> JobError:
        # An exception's own text may quote data, so neither the peers nor the log get it.
        if isinstance(error, OSError) and error.strerror:
            return JobError(f"{self.node.name} cannot use its folder: {error.strerror}")
        kind = type(error).__name__
        log.error("job %s: %s at\n%s", self.id, kind, "".join(traceback.format_tb(error.__traceback__)))
        return JobError(f"{self.node.name} failed with an internal error ({kind}); its log has the place")


def in_background(work: Callable[..., None], *arguments: Any) -> None:
    def run() -> None:
        work(*arguments)
        # A job, its links and its error refer to each other, and hold its arrays until they are collected.
        gc.collect()

    threading.Thread(target=run, daemon=True).start()
