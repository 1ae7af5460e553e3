"""The models that one party trains by itself, with the same protocols in a group of one."""

import numpy as np

from fedtsc_client.data.series import completed, padded, true_lengths
from fedtsc_client.methods.catalogue import decode_part
from fedtsc_client.methods.sizes import pooled_classes
from fedtsc_client.models.feature_model import FeatureModel
from fedtsc_client.models.features.base import Features
from fedtsc_client.models.schema import Schema
from fedtsc_client.wire import codec
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.protocols.labels import own_session
from fedtsc_node.protocols.labels.questions import MADE_UP, Questions
from fedtsc_node.protocols.session import Progress, Session
from fedtsc_node.protocols.sites.anchor import own_scales
from fedtsc_node.protocols.sites.guard import clearly_worse
from fedtsc_node.protocols.sites.probe import Probe
from fedtsc_node.protocols.statistics.quartiles import Scales
from fedtsc_node.training.stages import extract, fit_head


class Learner:
    """A party that asks the joint model for labels, and then trains the model that the job describes."""

    def __init__(
        self,
        session: Session,
        scales: Scales,
        unlabelled: np.ndarray | None,
        families: list[Features],
        own_features: np.ndarray,
    ) -> None:
        """`families` guide its choice of questions, and `own_features` are theirs of its labelled series."""
        unlabelled = session.series[:0] if unlabelled is None else padded(unlabelled, session.sizes.length)
        self._session, self._scales, self._lengths = session, scales, true_lengths(unlabelled)
        self.questions = Questions(session, families, own_features, completed(unlabelled, scales.centres))

    @classmethod
    def on_partner(cls, joint: Session, unlabelled: np.ndarray | None) -> Learner | None:
        """In the partner's own units, so that its model holds nothing of the others' but labels."""
        session = joint.anew(joint.sizes.job, joint.group)
        # Series of a class that nobody declared are of none of the model's.
        declared = np.flatnonzero(session.codes < session.sizes.classes)
        if not len(declared):
            return None
        session.codes, session.lengths, session.row_names = (
            session.codes[declared],
            session.lengths[declared],
            declared,
        )
        scales = own_scales(session.series[declared], session.codes)
        session.series = completed(session.series[declared], scales.centres)
        return cls(session, scales, unlabelled, [], np.empty((len(declared), 0)))

    def train(self, progress: Progress = lambda *_: None) -> pb.FitResult:
        asked = self.questions.asked
        own = own_session.with_labels(self._session, self.questions, self._lengths, progress)
        result = _train(own, self._scales)
        result.asked.extend(asked.origins)
        result.made_up.CopyFrom(codec.encode_array(asked.series[asked.origins == MADE_UP]))
        result.answers.extend(self.questions.answers)
        # P0 replaces these with those of the whole job.
        result.job.CopyFrom(own.sizes.job)
        result.job.parties[0].series = len(self._session.series)
        result.classes.extend(pooled_classes(result.job))
        return result


def guard(session: Session, scales: Scales, probe: Probe, result: pb.FitResult) -> None:
    """On P0, puts its own model in the place of one that is clearly worse on its own series.

    The model was trained on those, so the check is lenient. Its own is trained only if the quick model, on
    series that it had not seen, already does clearly better.
    """
    series, codes = session.series[probe.rows], session.codes[probe.rows]

    def classes_by(parts: pb.FitResult) -> np.ndarray:
        families, head = list(map(decode_part, parts.features)), decode_part(parts.head)
        model = FeatureModel(families, head, Schema.of(session.sizes.job))
        return model.apply(head.scores, series).argmax(axis=1)

    given = classes_by(result)
    if not clearly_worse(codes, given, probe.held_out_classes()):
        return
    # The partners have finished, so no new phase may begin.
    own = _train(own_session.without_labels(session, lambda *_: None), scales)
    if clearly_worse(codes, given, classes_by(own)):
        del result.features[:]
        result.features.extend(own.features)
        result.head.CopyFrom(own.head)
        result.fell_back = True


def _train(own: Session, scales: Scales) -> pb.FitResult:
    return fit_head(own, extract(own, scales, may_refuse=False))
