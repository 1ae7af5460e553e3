"""What a classifier's job hands to P0: the joint model itself, or only its labels for some series."""

from enum import StrEnum

from fedtsc_client.wire import fedtsc_pb2 as pb

# P0 can aim an unlabelled series at a candidate, as it cannot aim one that the protocol makes up. So its
# label counts for this many against the cap.
UNLABELLED_COST = 3


class Release(StrEnum):
    LABELS = "labels"
    MODEL = "model"


def label_cap(job: pb.Job, party: int = 0) -> int:
    """That of the strictest owner. 0 if P0 gets the model, or if a partner gets nothing."""
    if len(job.parties) < 2:
        return 0
    if party:
        asker = job.parties[party]
        # A time limit is P0's, and leaves no room for others' questions.
        if not asker.wants_model or job.offer.method.contract.seconds:
            return 0
        return min(
            other.partner_labels.get(asker.party, 0) for other in job.parties if other.party != asker.party
        )
    own, *partners = (party.most_labels for party in job.parties)
    # Labels go to P0, so its own cap counts only if no partner has one.
    return min(filter(None, partners), default=own)


def unlabelled_count(job: pb.Job, party: int = 0) -> int:
    """The labels that go to a party's unlabelled series."""
    return min(job.parties[party].unlabelled, label_cap(job, party) // UNLABELLED_COST)


def label_count(job: pb.Job, party: int = 0) -> int:
    """All the labels that a party gets: it always asks for as many as the cap allows."""
    return label_cap(job, party) - (UNLABELLED_COST - 1) * unlabelled_count(job, party)


def served_partners(job: pb.Job) -> list[int]:
    """Those that get labels for a model of their own."""
    return [party for party in range(1, len(job.parties)) if label_count(job, party)]


def under_labels(job: pb.Job) -> pb.Job:
    """The job whose joint model answers partners, even where P0 gets a model."""
    changed = pb.Job(offer=job.offer, parties=job.parties)
    changed.parties[0].most_labels = job.parties[0].most_labels or 1
    return changed


def release_of(job: pb.Job) -> Release:
    return Release.LABELS if label_count(job) else Release.MODEL
