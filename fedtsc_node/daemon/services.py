"""The two gRPC services of a node. Each knows its caller by the exact certificate."""

import time
from collections.abc import Iterator
from functools import partial
from queue import SimpleQueue
from typing import cast

import grpc
from google.protobuf.message import DecodeError

from fedtsc_client.data.series import MOST_DATA_BYTES
from fedtsc_client.errors import DataError, FedTSCError, JobError, RefusedError
from fedtsc_client.wire import codec
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_client.wire.fedtsc_pb2_grpc import OperatorServicer, PeerServicer
from fedtsc_node.jobs import coordinator, partner
from fedtsc_node.jobs.job import Job, in_background, log
from fedtsc_node.jobs.state import Node
from fedtsc_node.store.identity import fingerprint
from fedtsc_node.transport import streams
from fedtsc_node.transport.link import Link

_PROGRESS_SECONDS = 0.1


def _caller(context: grpc.ServicerContext) -> str:
    (certificate,) = cast(list[bytes], context.auth_context()["x509_pem_cert"])
    return fingerprint(certificate)


class OperatorService(OperatorServicer):
    def __init__(self, node: Node[Job]) -> None:
        self._node = node

    def Fit(self, chunks: Iterator[pb.Chunk], context: grpc.ServicerContext) -> Iterator[pb.FitEvent]:
        self._admit(context)
        try:
            yield from self._fit(_read_request(chunks))
        except FedTSCError as error:
            yield pb.FitEvent(failure=codec.encode_error(error))

    def ListRunning(self, _: pb.Nothing, context: grpc.ServicerContext) -> pb.RunningJobs:
        self._admit(context)
        return pb.RunningJobs(phases={job.id: job.phase for job in list(self._node.jobs.values())})

    def Decide(self, decision: pb.Decision, context: grpc.ServicerContext) -> pb.Nothing:
        self._admit(context)
        job = self._node.jobs.get(decision.job_id.hex())
        if decision.action == pb.Decision.CANCEL:
            self._node.cancel(decision.job_id.hex())
        elif not (job and job.awaits_approval):
            context.abort(grpc.StatusCode.FAILED_PRECONDITION, "that job is not waiting for approval")
        elif decision.action == pb.Decision.APPROVE:
            job.approve()
        else:
            job.abort(
                RefusedError(f"{self._node.name} refuses the job under its rule --ask: its operator said no")
            )
        return pb.Nothing()

    def _admit(self, context: grpc.ServicerContext) -> None:
        if _caller(context) != fingerprint(self._node.folder.operator_certificate()):
            context.abort(grpc.StatusCode.PERMISSION_DENIED, "only this node's operator may make this call")

    def _fit(self, request: pb.FitRequest) -> Iterator[pb.FitEvent]:
        events: SimpleQueue[pb.Progress | pb.FitResult | FedTSCError] = SimpleQueue()
        shown = ("", 0.0)

        def progress(phase: str, fraction: float) -> None:
            nonlocal shown
            if phase != shown[0] or time.monotonic() > shown[1] + _PROGRESS_SECONDS:
                shown = (phase, time.monotonic())
                events.put(pb.Progress(phase=phase, fraction=fraction))

        def work() -> None:
            try:
                events.put(coordinator.coordinate(self._node, request, progress))
            except FedTSCError as error:
                events.put(error)
            except Exception as error:
                events.put(JobError(f"{self._node.name} cannot read its folder ({type(error).__name__})"))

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
    def __init__(self, node: Node[Job]) -> None:
        self._node, self._switchboard = node, streams.Switchboard(node.folder.link_seconds)

    def Connect(self, frames: Iterator[pb.Frame], context: grpc.ServicerContext) -> Iterator[pb.Frame]:
        sender = self._sender(context)
        try:
            with self._node.call_from(sender):
                yield from self._switchboard.answer(sender, frames, context, partial(self._link_for, sender))
        except FedTSCError as error:
            log.warning("refused a call from %s: %s", sender, error)
            yield pb.Frame(failure=codec.encode_error(error))

    def StandBy(self, _: pb.Nothing, context: grpc.ServicerContext) -> Iterator[pb.JobId]:
        sender = self._sender(context)
        with self._node.call_from(sender), self._node.standing_by(sender) as summonses:
            if context.add_callback(lambda: summonses.put(None)):
                yield from (pb.JobId(id=job_id) for job_id in iter(summonses.get, None))

    def _sender(self, context: grpc.ServicerContext) -> str:
        caller = _caller(context)
        for card in self._node.folder.peers().values():
            if card.fingerprint == caller:
                return card.name
        context.abort(grpc.StatusCode.PERMISSION_DENIED, "only this node's peers may make this call")

    def _link_for(self, sender: str, first: pb.Frame) -> Link:
        if first.HasField("join"):
            job = self._node.jobs.get(first.join.hex())
            if job is None or sender not in job.links:
                raise JobError(f"{self._node.name} is not running that job with {sender}")
            return job.links[sender]
        if first.number > 1 or not first.WhichOneof("body"):
            raise JobError(f"{self._node.name} has been restarted, or has given up its link to {sender}")
        link = Link(sender)
        in_background(partner.serve, self._node, link)
        return link
