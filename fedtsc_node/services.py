"""The two gRPC services of a node. Each knows its caller by the exact certificate."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from typing import cast

import grpc
from google.protobuf.message import DecodeError

from fedtsc_client.errors import DataError, FedTSCError, JobError, RefusedError
from fedtsc_client.series import MOST_DATA_BYTES
from fedtsc_client.wire import codec
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_client.wire.fedtsc_pb2_grpc import OperatorServicer, PeerServicer
from fedtsc_node import coordinator, partner
from fedtsc_node.folder import NodeFolder
from fedtsc_node.identity import fingerprint
from fedtsc_node.job import Job, in_background, log
from fedtsc_node.transport import streams

_PROGRESS_SECONDS = 0.1


class RunningJobs:
    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}
        self._lock = threading.Lock()

    @contextmanager
    def holding(self, job: Job) -> Iterator[None]:
        with self._lock:
            if self._jobs.setdefault(job.id, job) is not job:
                raise RefusedError(f"{job.folder.name} is running a job with that id already")
        try:
            yield
        finally:
            del self._jobs[job.id]

    def get(self, job_id: str) -> Job | None:
        return self._jobs.get(job_id)

    def abort_all(self, error: FedTSCError) -> None:
        for job in list(self._jobs.values()):
            job.abort(error)


def _caller(context: grpc.ServicerContext) -> str:
    (certificate,) = cast(list[bytes], context.auth_context()["x509_pem_cert"])
    return fingerprint(certificate)


class OperatorService(OperatorServicer):
    def __init__(self, folder: NodeFolder, jobs: RunningJobs) -> None:
        self._folder, self._jobs = folder, jobs

    def Fit(self, chunks: Iterator[pb.Chunk], context: grpc.ServicerContext) -> Iterator[pb.FitEvent]:
        if _caller(context) != fingerprint(self._folder.operator_certificate()):
            context.abort(
                grpc.StatusCode.PERMISSION_DENIED, "only this node's operator may start a job on it"
            )
        try:
            yield from self._fit(_read_request(chunks), context)
        except FedTSCError as error:
            yield pb.FitEvent(failure=codec.encode_error(error))

    def _fit(self, request: pb.FitRequest, context: grpc.ServicerContext) -> Iterator[pb.FitEvent]:
        data = coordinator.own_data(self._folder, request)
        job = coordinator.propose(self._folder, request, data)
        events: SimpleQueue[pb.Progress | pb.FitResult | FedTSCError] = SimpleQueue()
        shown = ("", 0.0)

        def progress(phase: str, fraction: float) -> None:
            nonlocal shown
            if phase != shown[0] or time.monotonic() > shown[1] + _PROGRESS_SECONDS:
                shown = (phase, time.monotonic())
                events.put(pb.Progress(phase=phase, fraction=fraction))

        def work() -> None:
            try:
                with self._jobs.holding(job):
                    events.put(coordinator.coordinate(job, request, data, progress))
            except FedTSCError as error:
                events.put(error)

        if not context.add_callback(lambda: job.abort(JobError(f"{self._folder.name} cancelled the job"))):
            return
        in_background(work)
        while isinstance(event := events.get(), pb.Progress):
            yield pb.FitEvent(progress=event)
        if isinstance(event, FedTSCError):
            raise event
        yield from (pb.FitEvent(result=chunk) for chunk in codec.split(event.SerializeToString()))


def _read_request(chunks: Iterator[pb.Chunk]) -> pb.FitRequest:
    try:
        return pb.FitRequest.FromString(codec.join(chunks, MOST_DATA_BYTES + MOST_DATA_BYTES // 2))
    except (ValueError, DecodeError) as error:
        raise DataError(f"the request cannot be read: {error}") from None


class PeerService(PeerServicer):
    def __init__(self, folder: NodeFolder, jobs: RunningJobs) -> None:
        self._folder, self._jobs = folder, jobs

    def Connect(self, frames: Iterator[pb.Frame], context: grpc.ServicerContext) -> Iterator[pb.Frame]:
        caller = _caller(context)
        sender = next(
            (card.name for card in self._folder.peers().values() if card.fingerprint == caller), None
        )
        if sender is None:
            context.abort(grpc.StatusCode.PERMISSION_DENIED, "only this node's peers may connect")
        first = next(frames, pb.Frame())
        try:
            if first.HasField("offer"):
                yield from self._take_offer(first.offer, sender, frames)
            else:
                yield from self._join(first.join.hex(), sender, frames)
        except FedTSCError as error:
            log.warning("refused a call from %s: %s", sender, error)
            yield pb.Frame(failure=codec.encode_error(error))

    def _take_offer(self, offer: pb.Offer, sender: str, frames: Iterator[pb.Frame]) -> Iterator[pb.Frame]:
        job = partner.consider(self._folder, offer, sender)

        def work() -> None:
            # The job has logged its failure and told the other parties.
            with suppress(FedTSCError):
                partner.take_part(job)

        with self._jobs.holding(job):
            link = job.links[sender].claim()
            in_background(work)
            yield from streams.answer(link, frames, job.abort)

    def _join(self, job_id: str, sender: str, frames: Iterator[pb.Frame]) -> Iterator[pb.Frame]:
        job = self._jobs.get(job_id)
        if job is None or sender not in job.links:
            raise JobError(f"{self._folder.name} is not running that job with {sender}")
        return streams.answer(job.links[sender].claim(), frames, job.abort)
