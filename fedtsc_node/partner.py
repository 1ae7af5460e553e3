"""A partner's side of a job: decide on the offer, declare a schema, and run."""

from fedtsc_client.errors import JobError, RefusedError
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node import agreement
from fedtsc_node.datasets import hold_back
from fedtsc_node.folder import NodeFolder
from fedtsc_node.job import Job, log

_AGREEMENT_SECONDS = 120


def consider(folder: NodeFolder, offer: pb.Offer, sender: str) -> Job:
    """Raises unless this node knows every party by the same certificate as the initiator does."""
    agreement.check_offer(offer, folder.name)
    if offer.members[0].name != sender:
        raise RefusedError(f"{folder.name} takes an offer only from the job's own initiator")
    cards = folder.peers() | {folder.name: folder.card()}
    for member in offer.members:
        if member.name not in cards:
            raise RefusedError(f"{folder.name} has not added the card of {member.name!r:.60}")
        if cards[member.name].fingerprint != member.fingerprint:
            raise RefusedError(f"{folder.name} and {sender} hold different cards for {member.name}")
    return Job(folder, offer)


def take_part(job: Job) -> None:
    with job.supervised():
        name, datasets = job.folder.name, job.folder.datasets
        initiator, dataset = job.offer.members[0].name, job.offer.dataset
        terms = datasets.consent(dataset, initiator)
        if job.offer.method.HasField("forest") and job.offer.method.forest.min_leaf < terms.min_leaf_size:
            raise RefusedError(f"{name} requires min_samples_leaf of at least {terms.min_leaf_size}")
        if job.offer.method.HasField("words") and job.offer.method.words.min_support < terms.min_support:
            raise RefusedError(f"{name} requires min_support of at least {terms.min_support}")
        data, held = hold_back(datasets.load(dataset), terms.min_class_size)
        if held:
            log.warning("job %s: holding back %d class(es) of %r as too small", job.id, len(held), dataset)

        also = [*(pb.Label(name=label) for label in terms.classes), *job.offer.classes]
        link, declaration = job.links[initiator], agreement.declare(name, data, also)
        link.send_frame(pb.Frame(declaration=declaration))
        agreed: pb.Job = link.receive_frame("job", _AGREEMENT_SECONDS)
        if not declaration.series:
            return
        names = [party.party for party in agreed.parties]
        in_order = [member.name for member in job.offer.members if member.name in (initiator, *names)]
        if agreed.offer != job.offer or declaration not in agreed.parties or names != in_order:
            raise JobError(f"{initiator} started a job other than the one that {name} accepted")
        agreement.check_job(agreed)
        datasets.count_job(dataset, initiator)

        for later in names[names.index(name) + 1 :]:
            job.dial(later, pb.Frame(join=job.offer.job_id))
        job.run(agreed, data, lambda phase, fraction: None)
        link.send_frame(pb.Frame(tally=job.meter.tally()))
