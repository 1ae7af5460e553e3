"""P0 by itself, with its own series and those that the joint model labelled."""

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


class OwnSession(Session):
    def __init__(
        self, joint: Session, questions: Questions, unlabelled_lengths: np.ndarray, progress: Progress
    ) -> None:
        origins, own = questions.asked.origins, len(joint.series)
        # Copies are needed only while the labels could outnumber P0's own.
        copies = min(MOST_COPIES, 2 * len(origins) / own) if questions.for_trees else 1
        rows = np.repeat(np.arange(own + len(origins)), np.ceil(copies * questions.weights).astype(int))

        job = own_job(joint.sizes.job, len(rows))
        # What a party opens to itself is no disclosure, so this ledger is not the job's.
        alone = Group(0, {}, Ledger([job.parties[0].party], Disclosure))
        series = np.concatenate([joint.series, questions.asked.series])
        data = LabelledSeries(series[rows], questions.codes[rows], pooled_classes(job))
        super().__init__(alone, job, data, progress, int(joint.private_rng.integers(2**63)), joint.started)

        # MADE_UP, as an index, picks the whole length that is appended here.
        asked_lengths = np.append(unlabelled_lengths, joint.sizes.length)[origins]
        self.lengths = np.concatenate([joint.lengths, asked_lengths])[rows]
        self.weights = questions.weights[rows]
        self.real_rows = np.flatnonzero(np.concatenate([np.ones(own, bool), origins != MADE_UP])[rows])
        self.row_names = np.concatenate([joint.row_names, -1 - origins])[rows]
