"""Holds each partner's data against P0's, within their pair, before they train together.

P0's quick model scores some of the partner's series by π_SDP (Liang and Wang, PVLDB 15(12), 2022), both as
they are and realigned to P0's scales. The confusion matrices, which Lipton, Wang and Smola (ICML 2018)
use to detect shift, stay in shares. Three bits are opened:

1. To the partner: whether the realigned series are recognised better.
2. To the pair: whether they would be recognised far better under other class names.
3. To the pair: whether the partner's series are all flat.

A partner whose series P0's model merely fails to recognise is kept, since that is where P0 has most to learn.
"""

from typing import NamedTuple

import numpy as np

from fedtsc_client.methods.disclosures import Disclosure
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.mpc.comparison import is_negative
from fedtsc_node.mpc.group import Group
from fedtsc_node.mpc.matrices import SplitMatrix
from fedtsc_node.mpc.opening import reveal
from fedtsc_node.mpc.products import multiply_private, to_integers
from fedtsc_node.mpc.ranking import minima
from fedtsc_node.mpc.shared import Shared, SharedBits, concatenate
from fedtsc_node.protocols.features import FEATURE_BITS
from fedtsc_node.protocols.session import Session
from fedtsc_node.protocols.sites import anchor
from fedtsc_node.protocols.sites.probe import (
    MOST_FEATURES,
    WEIGHT_BITS,
    Probe,
    ProbeFeatures,
    evenly_by_class,
)
from fedtsc_node.protocols.statistics.quartiles import Scales

_MOST_ROWS = 240
# A smaller class says nothing reliable.
_LEAST_CLASS = 3
# A score has a sum of products and an intercept as large, and two scores' difference must fit.
_SCORE_BITS = FEATURE_BITS + WEIGHT_BITS + MOST_FEATURES.bit_length() + 2
# Shares of a class are counted in these units. The ring holds a sum of them over 256 classes.
_WHOLE = 1 << 14
_SHARE_BITS = 26
# The mean recall that it takes to overrule what the channels' scales suggest.
_REALIGNING_MARGIN = 0.1
# Other class names must raise the mean recall by this much, and by so many deviations of its chance error.
_RENAMING_MARGIN = 0.25
_RENAMING_DEVIATIONS = 3


class Vetting(NamedTuple):
    scales: Scales
    # The parties that go on to train, by their numbers.
    kept: list[int]
    # Why each partner is left out: all of them on P0, and on a partner only itself.
    conflicts: dict[int, pb.LeftOut.Reason]
    # On a partner whose series are realigned, their own scales.
    realigned_from: Scales | None = None
    # On P0, if it has partners.
    probe: Probe | None = None

    def aligned(self, series: np.ndarray) -> np.ndarray:
        """This party's series, as they are trained on."""
        return anchor.realigned(series, self.realigned_from, self.scales) if self.realigned_from else series


class _Sample:
    """A partner's private inputs. P0 passes zeros of the same shapes."""

    def __init__(self, rows: int, features: int, classes: int) -> None:
        # Each row's features as it is, and realigned.
        self.features = np.zeros((rows, 2, features), np.int64)
        # Each row's share of its class, for the classes that count.
        self.members = np.zeros((classes, rows), np.int64)
        self.realigning_margin = self.renaming_margin = 0
        self.scales: Scales | None = None
        self.is_dead = False

    def fill(self, session: Session, features: ProbeFeatures, p0_scales: Scales) -> None:
        (classes, count), codes = self.members.shape, session.codes
        self.is_dead = anchor.is_dead(session.series)
        # An answer must not be about a class under the owner's floor, whichever classes P0 lists.
        data = session.data
        large = session.large_rows & (data.groups_in_each_class() >= _LEAST_CLASS)[data.codes]
        eligible = np.flatnonzero(large & (codes < classes))
        if self.is_dead or not len(eligible):
            return
        self.scales = anchor.own_scales(session.series[large], data.codes[large])
        rows = eligible[evenly_by_class(codes[eligible], count, session.private_rng)]
        series, sizes = session.series[rows], np.bincount(codes[rows])
        self.features[: len(rows), 0] = features(series)
        self.features[: len(rows), 1] = features(anchor.realigned(series, self.scales, p0_scales))
        self.members[codes[rows], np.arange(len(rows))] = _WHOLE // sizes[codes[rows]]

        sizes = sizes[sizes > 0]
        leaning = -1 if anchor.plainly_differ(anchor.own_scales(series, codes[rows]), p0_scales) else 1
        self.realigning_margin = round(leaning * _REALIGNING_MARGIN * len(sizes) * _WHOLE)
        # Of one share in the confusion matrix, if P0's model guesses.
        deviation = np.sqrt(np.mean(1 / sizes) * (len(sizes) - 1)) / len(sizes)
        margin = max(_RENAMING_MARGIN, _RENAMING_DEVIATIONS * deviation)
        self.renaming_margin = round(margin * len(sizes) * _WHOLE)


def vet(session: Session) -> Vetting:
    session.progress("comparing sites", 0)
    group, scales = session.group, anchor.p0_scales(session)
    if not group.peers:
        return Vetting(scales, [0], {})
    features, classes = ProbeFeatures(session, scales), len(session.sizes.job.parties[0].classes)
    probe = Probe(session, features) if group.leads else None

    def in_pair(pair: Group, partner: int) -> tuple[Scales | None, np.ndarray]:
        sample = _Sample(min(session.counts[partner], _MOST_ROWS), len(features), classes)
        if not pair.leads:
            sample.fill(session, features, scales)
        realigns, conflict = _compare(pair, sample, probe)
        return sample.scales if realigns else None, conflict

    outcomes, conflicts = group.with_p0(in_pair), {}
    for partner, (_, (contradicts, is_dead)) in outcomes.items():
        if contradicts or is_dead:
            conflicts[partner] = pb.LeftOut.FLAT if is_dead else pb.LeftOut.CONTRADICTS
    # A partner's own verdict is its share, and P0 adds nothing.
    own = np.array([party == group.me and party in conflicts for party in range(1, group.size)], np.uint8)
    left_out = reveal(SharedBits(group, own), Disclosure.LEFT_OUT)
    kept = [0, *(np.flatnonzero(~left_out) + 1).tolist()]
    return Vetting(scales, kept, conflicts, None if group.leads else outcomes[group.me][0], probe)


def _compare(pair: Group, sample: _Sample, probe: Probe | None) -> tuple[bool, np.ndarray]:
    """On the partner, whether it realigns. On both, whether it contradicts P0 and whether it is flat."""
    confusions = _confusions(pair, sample, probe)
    recalls = confusions.map(lambda share: share.diagonal(axis1=0, axis2=2)).sum(axis=1)
    gain = recalls[1:] - recalls[:1] - Shared.sum_of(pair, np.array(sample.realigning_margin), _SHARE_BITS)
    realigns = bool(reveal(is_negative(-gain), Disclosure.REALIGNMENT).any())

    # The partner picks its matrix, and in it the classes that it has.
    picked = np.outer([not realigns, realigns], sample.members.any(axis=1)).astype(np.int64)
    confusion = multiply_private(confusions, 1, None if pair.leads else picked, 1).sum(axis=1)
    under_best_names = -minima([-confusion])[0]
    excess = (under_best_names - confusion.map(np.diagonal)).sum(axis=0)
    contradicts = is_negative(Shared.sum_of(pair, np.array(sample.renaming_margin), _SHARE_BITS) - excess)
    is_dead = SharedBits(pair, np.array([sample.is_dead], np.uint8))
    return realigns, reveal(concatenate([contradicts, is_dead]), Disclosure.CONFLICT)


def _confusions(pair: Group, sample: _Sample, probe: Probe | None) -> Shared:
    """Of (partner's class, as it is or realigned, class that P0's model gives), in shares of the first."""
    (rows, _, columns), classes = sample.features.shape, len(sample.members)
    flat = sample.features.reshape(-1, columns)
    weights = probe.weights if probe else np.zeros((columns, classes), np.int64)
    scores = SplitMatrix.private(pair, 1, flat, (len(flat), columns), FEATURE_BITS + 1).times_private(
        0, weights, WEIGHT_BITS, _SCORE_BITS
    ) + Shared.sum_of(pair, probe.intercepts if probe else 0, _SCORE_BITS)
    best = -minima([-scores.T])[0]
    given = to_integers(~is_negative(scores - best[:, None]), _SHARE_BITS).reshape(rows, -1)
    members = SplitMatrix.private(pair, 1, sample.members, (classes, rows), _WHOLE.bit_length() + 1)
    return (members @ given).reshape(classes, 2, classes)
