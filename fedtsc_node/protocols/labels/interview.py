"""The rounds in which P0 asks for its labels. Their number and sizes are public."""

from collections.abc import Sequence

import numpy as np

from fedtsc_node.protocols.features import FeatureBlock, own_features
from fedtsc_node.protocols.labels.answers import noisy_labels
from fedtsc_node.protocols.labels.questions import CHOICE, Questions
from fedtsc_node.protocols.linear.logistic import SharedLinear
from fedtsc_node.protocols.session import Session

ROUNDS = 8


def interview(
    session: Session, model: SharedLinear, blocks: Sequence[FeatureBlock], unlabelled: np.ndarray
) -> Questions | None:
    """On P0, what it asked and was told."""
    questions = None
    if session.group.leads:
        families = [block.part for block in blocks if block.part]
        questions = Questions(session, families, own_features(session, blocks), unlabelled)
    # Where time is short, P0 looks at fewer series before it asks.
    choice = 2 if session.pace.binds else CHOICE
    counts = [len(part) for part in np.array_split(range(session.sizes.labels), ROUNDS) if len(part)]
    for done, count in enumerate(counts):
        session.progress("labelling", done / len(counts))
        if questions:
            questions.hear(noisy_labels(model, questions.next(count, choice)))
        else:
            noisy_labels(model, np.zeros((count, len(model.weights)), np.int64))
    return questions
