"""The rounds in which parties ask for their labels. Their number and sizes are public."""

from collections.abc import Callable, Sequence

import numpy as np

from fedtsc_client.methods.release import label_count
from fedtsc_node.mpc.matrices import JoinedMatrix
from fedtsc_node.protocols.features import FeatureBlock
from fedtsc_node.protocols.labels.answers import noisy_labels, partner_labels
from fedtsc_node.protocols.labels.questions import CHOICE, Questions
from fedtsc_node.protocols.linear.least_squares import SharedLinear
from fedtsc_node.protocols.session import Session

ROUNDS = 4


def interview(session: Session, model: SharedLinear, questions: Questions | None) -> None:
    """Only P0 passes `questions`."""
    # Where time is short, P0 looks at fewer series before it asks.
    choice = 2 if session.pace.binds else CHOICE
    counts = [len(part) for part in np.array_split(range(session.sizes.labels), ROUNDS) if len(part)]
    for done, count in enumerate(counts):
        session.progress("labelling", done / len(counts))
        if questions:
            questions.hear(noisy_labels(model, questions.next(count, choice)))
        else:
            noisy_labels(model, np.zeros((count, len(model.weights)), np.int64))


def interview_partner(
    session: Session,
    model: SharedLinear,
    blocks: Sequence[FeatureBlock],
    partner: int,
    questions: Questions | None,
    aligned: Callable[[np.ndarray], np.ndarray],
) -> None:
    """Only that partner passes `questions`, and `aligned` takes its series to P0's scales.

    It asks in one round, since it cannot compute shapelet features to choose its later questions by.
    """
    session.progress("labelling for partners", 0)
    count = label_count(session.sizes.job, partner)
    series = np.zeros((count, *session.series.shape[1:]))
    if questions:
        questions.next(count, choice=1)
        series = aligned(questions.asked.series)
    answers = partner_labels(
        model, JoinedMatrix([block.more_rows(partner, series) for block in blocks]), partner
    )
    if questions:
        questions.hear(answers)
