"""P0's side of a job: agree it with the partners, run it, and collect the model."""

import hashlib
import os

from fedtsc_client.errors import DataError, JobError
from fedtsc_client.series import LabelledSeries
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node import agreement
from fedtsc_node.folder import NodeFolder
from fedtsc_node.job import Job
from fedtsc_node.protocols.session import Progress, pooled_classes

_ANSWER_SECONDS = 60


def own_data(folder: NodeFolder, request: pb.FitRequest) -> LabelledSeries:
    if request.HasField("series"):
        return LabelledSeries.decode(request.series, folder.name)
    if not request.dataset:
        raise DataError("give series to train on, or name a registered data set with dataset=")
    return folder.datasets.load(request.dataset)


def propose(folder: NodeFolder, request: pb.FitRequest, data: LabelledSeries) -> Job:
    peers = folder.peers()
    partners = [] if request.alone else list(request.partners or peers)
    if unknown := [name for name in partners if name not in peers]:
        raise DataError(f"{folder.name} has no peer named {unknown[0]!r}; its peers are {sorted(peers)}")
    if partners and not request.dataset:
        raise DataError("name the data set that the partners registered, with dataset=")
    cards = [folder.card(), *(peers[name] for name in partners)]
    offer = pb.Offer(
        protocol_version=agreement.PROTOCOL_VERSION,
        job_id=os.urandom(16),
        members=[pb.Member(name=card.name, fingerprint=card.fingerprint) for card in cards],
        dataset=request.dataset,
        method=request.method,
        public_seed=_seed(b"public", request) % 2**64,
        classes=agreement.declare(folder.name, data).classes,
    )
    agreement.check_offer(offer, folder.name)
    return Job(folder, offer)


def coordinate(job: Job, request: pb.FitRequest, data: LabelledSeries, progress: Progress) -> pb.FitResult:
    with job.supervised():
        agreed, left_out = _agree(job, agreement.declare(job.folder.name, data))
        # P0's data keys its draw, so a partner who guesses random_state still cannot repeat it.
        result = job.run(agreed, data, progress, _seed(b"private", request, data.values.tobytes()))
        result.job.CopyFrom(agreed)
        result.classes.extend(pooled_classes(agreed))
        result.left_out.extend(left_out)
        result.openings.extend(job.ledger.openings())
        result.tallies.append(job.meter.tally())
        result.tallies.extend(job.links[party.party].receive_frame("tally") for party in agreed.parties[1:])
        return result


def _agree(job: Job, own: pb.Declaration) -> tuple[pb.Job, list[str]]:
    for partner in job.links:
        job.dial(partner, pb.Frame(offer=job.offer))
    agreed, left_out = pb.Job(offer=job.offer, parties=[own]), []
    for partner, link in job.links.items():
        declaration = link.receive_frame("declaration", _ANSWER_SECONDS)
        if declaration.party != partner:
            raise JobError(f"{partner} answered in another party's name")
        if declaration.series:
            agreed.parties.append(declaration)
        else:
            left_out.append(partner)
    agreement.check_job(agreed)
    for link in job.links.values():
        link.send_frame(pb.Frame(job=agreed))
    return agreed, left_out


def _seed(purpose: bytes, request: pb.FitRequest, secret: bytes = b"") -> int:
    digest = hashlib.blake2b(secret, digest_size=16, key=request.random_state.to_bytes(8), person=purpose)
    return int.from_bytes(digest.digest())
