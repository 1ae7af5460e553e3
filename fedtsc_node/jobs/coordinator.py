"""P0's side of a job: agree it with the partners, run it, and keep the model."""

import hashlib
from concurrent.futures import ThreadPoolExecutor

from fedtsc_client.data.series import LabelledSeries, check_unlabelled
from fedtsc_client.errors import DataError, FedTSCError, JobError
from fedtsc_client.methods.recipe import Recipe
from fedtsc_client.methods.release import Release
from fedtsc_client.methods.sizes import pooled_classes
from fedtsc_client.wire import codec
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_client.wire.connection import FORECAST
from fedtsc_node.jobs import agreement, routes
from fedtsc_node.jobs.job import Job
from fedtsc_node.jobs.own_series import describe_own_series
from fedtsc_node.jobs.state import Node
from fedtsc_node.policy.terms import Terms
from fedtsc_node.protocols.session import Progress
from fedtsc_node.store.folder import NodeFolder


def own_data(folder: NodeFolder, request: pb.FitRequest) -> LabelledSeries | None:
    """None only in a dry run, on a node that has no such data set."""
    takes = Recipe(request.method).takes
    if request.HasField("series"):
        return LabelledSeries.decode(request.series, folder.name).as_input(takes, folder.name)
    if request.dry_run and request.dataset not in folder.datasets.names():
        return None
    if not request.dataset:
        raise DataError("give series to train on, or name a registered data set with dataset=")
    return folder.datasets.load(request.dataset).as_input(takes, folder.name)


def own_terms(folder: NodeFolder, request: pb.FitRequest) -> Terms:
    """Those of P0's registered set. Series that come with the request ask for no protection."""
    if request.HasField("series"):
        return Terms(release=Release.MODEL)
    return folder.datasets.terms_if_any(request.dataset)


def propose(folder: NodeFolder, request: pb.FitRequest, data: LabelledSeries | None) -> pb.Offer:
    if not request.alone:
        folder.check_cards(request.partners)
    peers = folder.peers()
    partners = [] if request.alone else list(request.partners or peers)
    if unknown := [name for name in partners if name not in peers]:
        raise DataError(f"{folder.name} has no peer named {unknown[0]!r}; its peers are {sorted(peers)}")
    if partners and not (request.dataset or request.dry_run):
        raise DataError("name the data set that the partners registered, with dataset=")
    cards = [folder.card(), *(peers[name] for name in partners)]
    routes.check_dates(*cards)
    own = agreement.declare(folder.name, data) if data else pb.Declaration()
    offer = pb.Offer(
        protocol_version=agreement.PROTOCOL_VERSION,
        job_id=request.job_id,
        members=[
            pb.Member(name=c.name, fingerprint=c.fingerprint, accepts_calls=bool(c.address)) for c in cards
        ],
        dataset=request.dataset,
        method=request.method,
        public_seed=_seed(b"public", request) % 2**64,
        classes=own.classes,
        dry_run=request.dry_run,
        channel_names=data.channels if data else [],
        states=data.states if data else [],
        rate=own.rate,
        length=own.length if own.rate and not own.ragged else 0,
    )
    agreement.check_offer(offer, folder.name)
    return offer


def coordinate(node: Node[Job], request: pb.FitRequest, progress: Progress) -> pb.FitResult:
    data = own_data(node.folder, request)
    job = Job(node, propose(node.folder, request, data))
    job.terms, unlabelled = own_terms(node.folder, request), None
    if request.HasField("unlabelled"):
        unlabelled = check_unlabelled(codec.decode_array(request.unlabelled), data)
    with job.supervised(lambda: job.terms):
        job.record_acceptance()
        if job.links and not request.dry_run:
            job.wait_to_offer(progress)
        agreed, left_out = _agree(job, data, 0 if unlabelled is None else len(unlabelled), progress)
        result = pb.FitResult()
        if data and not request.dry_run:
            # P0's data keys its draw, so a partner who guesses random_state still cannot repeat it.
            seed = _seed(b"private", request, data.values.tobytes())
            result = job.run(agreed, data, progress, seed, unlabelled).result
            agreed = job.agreed
        result.job.CopyFrom(agreed)
        del result.classes[:]
        result.classes.extend(pooled_classes(agreed))
        result.left_out.extend(left_out)
        result.conflicts.extend(job.conflicts)
        result.openings.extend(job.ledger.openings())
        result.tallies.append(job.meter.tally())
        result.tallies.extend(job.links[party.party].receive_frame("tally") for party in agreed.parties[1:])
        if data and not request.dry_run:
            describe_own_series(data, result)
            job.keep(result)
        return result


def _agree(
    job: Job, data: LabelledSeries | None, unlabelled: int, progress: Progress
) -> tuple[pb.Job, list[str]]:
    def offer_to(partner: str) -> None:
        try:
            job.links[partner].send_frame(pb.Frame(offer=job.offer))
            routes.link_partner(job, partner)
        except FedTSCError as error:
            job.abort(error)

    with ThreadPoolExecutor(len(job.names)) as pool:
        list(pool.map(offer_to, job.links))
    own = pb.Declaration(party=job.node.name)
    if data:
        own = agreement.declare(
            own.party, data, None, job.terms.most_labels(job.offer.method, len(data.values))
        )
        own.partner_labels.update(job.terms.partner_labels(job.offer, own.series))
    own.unlabelled = unlabelled
    agreed, left_out = pb.Job(offer=job.offer, parties=[own]), []
    for partner, link in job.links.items():
        # Its operator may be asked first, so only a failed link ends the wait.
        progress(f"waiting for {partner}", 0)
        declaration = link.receive_frame("declaration")
        if declaration.party != partner:
            raise JobError(f"{partner} answered in another party's name")
        if declaration.series or job.offer.dry_run:
            agreed.parties.append(declaration)
        else:
            left_out.append(partner)
    (agreement.check_dry_run if job.offer.dry_run else agreement.check_job)(agreed, job.folder)
    for link in job.links.values():
        link.send_frame(pb.Frame(job=agreed))
    if not job.offer.dry_run:
        _start(job, agreed, progress)
    return agreed, left_out


def _start(job: Job, agreed: pb.Job, progress: Progress) -> None:
    """Every job gets room on its nodes in the order of their names, so no two can wait for each other."""
    if traffic := job.announce(agreed):
        progress(FORECAST + traffic, 0)
    for name in sorted(party.party for party in agreed.parties):
        if name == job.node.name:
            job.wait_for_room(agreed, progress)
        else:
            progress(f"waiting for {name}", 0)
            job.links[name].send_frame(pb.Frame(turn={}))
            job.links[name].receive_frame("turn")
    for partner in agreed.parties[1:]:
        job.links[partner.party].send_frame(pb.Frame(start={}))


def _seed(purpose: bytes, request: pb.FitRequest, secret: bytes = b"") -> int:
    digest = hashlib.blake2b(secret, digest_size=16, key=request.random_state.to_bytes(8), person=purpose)
    return int.from_bytes(digest.digest())
