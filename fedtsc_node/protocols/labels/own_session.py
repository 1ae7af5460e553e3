"""A party by itself, with its own series and those that the joint model labelled."""

import numpy as np

from fedtsc_client.data.series import LabelledSeries
from fedtsc_client.methods.disclosures import Disclosure
from fedtsc_client.methods.recipe import own_job
from fedtsc_client.methods.sizes import pooled_classes
from fedtsc_node.mpc.group import Group
from fedtsc_node.mpc.ledger import Ledger
from fedtsc_node.protocols.labels.questions import MADE_UP, Questions
from fedtsc_node.protocols.session import Progress, Session

# Trees count whole series, so a series of weight 1 is given to them up to this many times.
MOST_COPIES = 4


def by_itself(
    joint: Session, rows: np.ndarray, series: np.ndarray, codes: np.ndarray, progress: Progress
) -> Session:
    """A group of one, on some rows of the series. The codes are those of the joint session."""
    job = own_job(joint.sizes.job, len(rows), joint.group.me)
    # What a party opens to itself is no disclosure, so this ledger is not the job's.
    alone = Group(0, {}, Ledger([job.parties[0].party], Disclosure))
    data = LabelledSeries(series[rows], codes[rows], pooled_classes(job))
    return Session(alone, job, data, progress, int(joint.private_rng.integers(2**63)), joint.started)


def without_labels(joint: Session, progress: Progress) -> Session:
    own = by_itself(joint, np.arange(len(joint.series)), joint.series, joint.codes, progress)
    own.lengths = joint.lengths
    return own


def with_labels(
    joint: Session, questions: Questions, unlabelled_lengths: np.ndarray, progress: Progress
) -> Session:
    origins, count = questions.asked.origins, len(joint.series)
    # Copies are needed only while the labels could outnumber the party's own.
    copies = min(MOST_COPIES, 2 * len(origins) / count) if questions.for_trees else 1
    rows = np.repeat(np.arange(count + len(origins)), np.ceil(copies * questions.weights).astype(int))
    own = by_itself(
        joint, rows, np.concatenate([joint.series, questions.asked.series]), questions.codes, progress
    )

    # MADE_UP, as an index, picks the whole length that is appended here.
    asked_lengths = np.append(unlabelled_lengths, joint.sizes.length)[origins]
    own.lengths = np.concatenate([joint.lengths, asked_lengths])[rows]
    own.weights = questions.weights[rows]
    own.real_rows = np.flatnonzero(np.concatenate([np.ones(count, bool), origins != MADE_UP])[rows])
    own.row_names = np.concatenate([joint.row_names, -1 - origins])[rows]
    return own
