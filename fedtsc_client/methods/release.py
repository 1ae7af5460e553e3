"""What a classifier's job hands to P0: the joint model itself, or only its labels for some series."""

from enum import StrEnum

from fedtsc_client.wire import fedtsc_pb2 as pb

# P0 can aim an unlabelled series at a candidate, as it cannot aim one that the protocol makes up. So its
# label counts for this many against the cap.
UNLABELLED_COST = 3


class Release(StrEnum):
    LABELS = "labels"
    MODEL = "model"


def label_cap(job: pb.Job) -> int:
    """That of the strictest owner. 0 if P0 gets the model."""
    if len(job.parties) < 2:
        return 0
    own, *partners = (party.most_labels for party in job.parties)
    # Labels go to P0, so its own cap counts only if no partner has one.
    return min(filter(None, partners), default=own)


def unlabelled_count(job: pb.Job) -> int:
    """The labels that go to P0's unlabelled series."""
    return min(job.parties[0].unlabelled, label_cap(job) // UNLABELLED_COST)


def label_count(job: pb.Job) -> int:
    """All the labels that P0 gets: it always asks for as many as the cap allows."""
    return label_cap(job) - (UNLABELLED_COST - 1) * unlabelled_count(job)


def release_of(job: pb.Job) -> Release:
    return Release.LABELS if label_count(job) else Release.MODEL
