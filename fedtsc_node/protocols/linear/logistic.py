"""π_LR: logistic regression in the dual, on shares (Liang and Wang, PVLDB 15(12), 2022).

Each class is fitted against the rest. With centred, whitened features X, G = XXᵀ and a secret bound λ on G's
largest eigenvalue, the margins are z = (4/λ)·G·α plus each site's intercept (see intercepts.py), and a
step moves every dual coordinate at once:

    α ← α + (y − sigmoid(z)) − penalty·α

with Nesterov's momentum between steps. The fixed point minimises the log loss plus
penalty·λ/8·‖w‖², which is scikit-learn's objective at C = 4/(penalty·λ). Tying the penalty to λ makes
the condition number public, and with it the momentum and every ring size.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from fedtsc_client.methods.disclosures import Disclosure
from fedtsc_client.models.heads.linear import LinearHead
from fedtsc_node.mpc.comparison import at_least, step_function
from fedtsc_node.mpc.matrices import JoinedMatrix, RepeatedProduct, SplitMatrix, scaled
from fedtsc_node.mpc.private_product import WIDEST_RING
from fedtsc_node.mpc.products import select
from fedtsc_node.mpc.scaling import HEADROOM, mean, truncate
from fedtsc_node.mpc.shared import Shared
from fedtsc_node.protocols.features import RING_BITS, FeatureBlock
from fedtsc_node.protocols.linear import intercepts
from fedtsc_node.protocols.linear.release import release_rounded
from fedtsc_node.protocols.linear.whitening import Whitening
from fedtsc_node.protocols.session import Session

_STEPS = 64
_STEPS_WHEN_DAMPED = 24
# With fewer series, P0 cannot damp all the strong directions.
_SERIES_TO_DAMP = 64

# Fractional bits of dual variables and margins, and magnitude bits of what the penalty bounds.
SCORE_FRACTION = _FRACTION = 8
# Without the intercept, a score may be this many bits larger than a margin.
_UNCENTRED_BITS = 8
_DUAL_BITS = 13 + _FRACTION
_WEIGHT_FRACTION = 12
_WEIGHT_BITS = 14 + _WEIGHT_FRACTION
_PENALTY_FRACTION = 13
_MOMENTUM_FRACTION = 9

# The sigmoid is a broken line that bends at these points: 0 before them, and 1 after.
_KNOTS = np.array([-6.25, -3.25, -1.5, 1.5, 3.25, 6.25])
_SLOPE_CHANGES = np.array([2, 18, 38, -38, -18, -2])
_SLOPE_FRACTION = 8
_KNOT_FRACTION = 2
_SIGMOID_BITS = _FRACTION + _SLOPE_FRACTION + HEADROOM

# λ is found to an eighth of an octave, over this many octaves below its public bound.
_OCTAVES = 12
_STEP_FRACTION = 4
_PROBES = 64
_PROBE_BITS = 19
# The Gram matrix of more series than this would not fit the ring, or a node's memory.
_MOST_GRAM_ROWS = 2048
_GRAM_TRACE_BITS = 39


@dataclass(frozen=True)
class _Problem:
    session: Session
    features: JoinedMatrix
    whitening: Whitening
    norm_bits: int  # rows have a norm of at most 2^norm_bits
    trace_bits: int  # so G's trace is at most 2^trace_bits
    margin_bits: int
    penalty: float


# Given how many steps it must serve, makes the map from dual variables to margins.
_Margins = Callable[[int], Callable[[Shared], Shared]]


class SharedLinear(NamedTuple):
    """A head that stays in shares. A row's log-odds are row·weights / 2^shift + intercepts.

    They are in units of 2^-SCORE_FRACTION, and under 2^score_bits of those.
    """

    weights: Shared
    intercepts: Shared
    shift: int
    score_bits: int


def fit_linear(session: Session, blocks: Sequence[FeatureBlock]) -> LinearHead | None:
    return fit_logistic(session, *_joined(blocks))


def fit_in_shares(
    session: Session, blocks: Sequence[FeatureBlock], sites: Sequence[int]
) -> list[SharedLinear]:
    """The same head, with nothing opened, as it is for each of these parties."""
    problem, weights, mean_margins = _solve(session, *_joined(blocks))
    shift = _WEIGHT_FRACTION + problem.norm_bits - _FRACTION
    score_bits = problem.margin_bits + _FRACTION + _UNCENTRED_BITS
    offsets = mean(truncate(problem.features @ weights, shift), 0, score_bits)
    return [SharedLinear(weights, mean_margins(site) - offsets, shift, score_bits + 1) for site in sites]


def fit_logistic(
    session: Session, features: JoinedMatrix, row_norm: float, row_error: float = 0
) -> LinearHead | None:
    """The head, on P0. Features lie within ±127, and `row_norm` ≤ 2^14 bounds each row's norm.

    On P0, `row_error` is the usual norm of the rounding error in a partner's row.
    """
    problem, weights, mean_margins = _solve(session, features, row_norm, row_error)
    return _release(problem, weights, mean_margins(0))


def _joined(blocks: Sequence[FeatureBlock]) -> tuple[JoinedMatrix, float, float]:
    row_norm = math.hypot(*(block.row_norm for block in blocks))
    row_error = math.hypot(*(block.row_error for block in blocks))
    return JoinedMatrix([block.matrix for block in blocks]), row_norm, row_error


def _solve(
    session: Session, features: JoinedMatrix, row_norm: float, row_error: float
) -> tuple[_Problem, Shared, Callable[[int], Shared]]:
    """Also the weights, and for any site, the margins there of the mean of all the series."""
    session.progress("preparing the head", 0)
    rows, columns = features.shape
    penalty = round(session.method.linear.penalty * 2**_PENALTY_FRACTION) / 2**_PENALTY_FRACTION
    # The objective never passes its first value, rows·ln 2. That bounds the weights, and each move too.
    reach = min(1 / penalty, _most_steps(session) ** 2)
    margin_bits = math.ceil(math.log2(8 * min(rows, 4 << _OCTAVES) * reach) / 2)
    margin_bits = max(margin_bits, _SIGMOID_BITS - _FRACTION - 1)
    norm_bits, trace_bits = math.ceil(math.log2(row_norm)), math.ceil(math.log2(rows * row_norm**2))
    problem = _Problem(
        session,
        features,
        Whitening(session, features, row_error),
        norm_bits,
        trace_bits,
        margin_bits,
        penalty,
    )

    step, margins = (_gram_solver if gram_is_cheaper(session, columns) else _feature_solver)(problem)
    duals = _descend(problem, margins)

    average, by_site = intercepts.means_and_intercepts(session, duals, _DUAL_BITS)
    weights = problem.whitening(_weights(problem, features.T @ (duals - average), lambda x: scaled(x, step)))
    return problem, weights, partial(intercepts.for_site, session, mean=average, intercepts=by_site)


def _release(problem: _Problem, weights: Shared, mean_margins: Shared) -> LinearHead | None:
    session, features, norm_bits = problem.session, problem.features, problem.norm_bits
    session.progress("releasing the model", 0)
    rows, columns = features.shape
    rounded_weights = release_rounded(weights, _WEIGHT_BITS, Disclosure.WEIGHTS)
    # The intercept suits the weights that P0 got: over many features, their rounding adds up.
    released = rounded_weights.astype(np.int64) if session.group.leads else np.zeros(weights.shape, np.int64)
    by_p0 = SplitMatrix.private(session.group, 0, released.T, (weights.shape[1], columns), _WEIGHT_BITS + 1)
    totals = features.T.times_public(np.ones((rows, 1), np.int64), RING_BITS)
    means = truncate(totals * round(2**36 / rows), 36 - _FRACTION, WIDEST_RING)
    offsets = truncate((by_p0 @ means)[:, 0], _WEIGHT_FRACTION + norm_bits, RING_BITS)
    rounded_intercepts = release_rounded(
        mean_margins - offsets, problem.margin_bits + _FRACTION + _UNCENTRED_BITS, Disclosure.INTERCEPTS
    )
    if not session.group.leads:
        return None
    own = features.own_share_of(session.spans[0]).view(np.int64)
    rounded_weights /= 2 ** (_WEIGHT_FRACTION + norm_bits)
    return LinearHead(rounded_weights, rounded_intercepts / 2**_FRACTION, own.mean(axis=0), own.std(axis=0))


def step_count(session: Session) -> int:
    usual = usual_steps(session.counts[0])
    steps = session.method.linear.steps or usual
    # More steps fit each series more closely, which its label would show.
    return min(steps, usual) if session.sizes.labels else steps


def usual_steps(series_at_p0: int) -> int:
    return _STEPS_WHEN_DAMPED if series_at_p0 >= _SERIES_TO_DAMP else _STEPS


def momenta(steps: int, series_at_p0: int, penalty: float) -> list[float]:
    most = (1 - math.sqrt(penalty)) / (1 + math.sqrt(penalty))
    # A short, damped run gets further if its momentum builds up sooner. Any other settles better if not.
    lag = 1 if series_at_p0 >= _SERIES_TO_DAMP and steps <= _STEPS_WHEN_DAMPED else 3
    return [min(step / (step + lag), most) for step in range(steps)]


def _most_steps(session: Session) -> int:
    """Time that a contract kept back and did not need goes into more steps."""
    is_open = not (session.method.linear.steps or session.sizes.labels)
    return step_count(session) * (3 if session.pace.binds and is_open else 1)


def model_count(session: Session) -> int:
    return 1 if session.one_hot.shape[1] == 2 else session.one_hot.shape[1]


def _descend(problem: _Problem, margins_for: _Margins) -> Shared:
    session = problem.session
    targets = session.in_own_rows(_targets(session))
    ahead = duals = Shared.public(session.group, 0 * targets, RING_BITS)
    scaled_targets = Shared.sum_of(session.group, targets, RING_BITS)
    keep = round((1 - problem.penalty) * 2**_PENALTY_FRACTION)
    # Only a party by itself weighs its series unequally.
    weights = np.ones((1, 1)) if session.group.peers else session.weights[:, None]
    weights = np.rint(weights * 2**_PENALTY_FRACTION).astype(np.int64)
    steps = _most_steps(session)
    schedule = momenta(steps, session.counts[0], problem.penalty)

    for batch in session.pace.batches(steps):
        margins = margins_for(len(batch))
        for step in batch:
            session.progress("training the head", step / steps)
            residuals = scaled_targets - _sigmoid(margins(ahead), problem.margin_bits)
            previous, duals = duals, ahead * keep + residuals * weights
            momentum = round(schedule[step] * 2**_MOMENTUM_FRACTION)
            ahead = duals * (1 << _MOMENTUM_FRACTION) + (duals - previous) * momentum
            ahead = truncate(ahead, _PENALTY_FRACTION + _MOMENTUM_FRACTION)
    return truncate(duals, _PENALTY_FRACTION)


def _targets(session: Session) -> np.ndarray:
    """A series of none of the classes counts against each. Where there are two, it lies halfway."""
    one_hot = session.one_hot
    if model_count(session) == 1:
        return (1 + one_hot[:, 1:] - one_hot[:, :1]) << (_FRACTION - 1)
    return one_hot << _FRACTION


def _sigmoid(margins: Shared, margin_bits: int) -> Shared:
    coarse = margins.narrow(margin_bits + _FRACTION + 1).drop(_FRACTION - _KNOT_FRACTION)
    past = at_least(coarse, (_KNOTS * 2**_KNOT_FRACTION).astype(int))
    # The result is small, so the terms may wrap in a small ring.
    ramps = margins.narrow(_SIGMOID_BITS) - _column(_KNOTS * 2**_FRACTION)
    line = (select(past, ramps) * _column(_SLOPE_CHANGES)).sum(axis=0)
    half = 1 << (_FRACTION - 1)
    return truncate(line - (half << _SLOPE_FRACTION), _SLOPE_FRACTION, RING_BITS) + half


def _column(values: np.ndarray) -> np.ndarray:
    return values.astype(np.int64)[:, None, None]


def _step_size(problem: _Problem, gram_times: Callable[[np.ndarray], Shared]) -> Shared:
    """2^(trace_bits + _STEP_FRACTION) / λ, with λ near ‖G‖_F by Hutchinson's estimate."""
    rows = problem.session.total
    signs = np.resize([1, -1], rows) * (np.arange(rows) < rows // 2 * 2)
    # Probes that sum to zero need no centring.
    probes = np.column_stack([problem.session.public_rng.permutation(signs) for _ in range(_PROBES)])
    images = truncate(gram_times(probes), problem.trace_bits - _PROBE_BITS)
    images = (images - mean(images, 0, _PROBE_BITS)).reshape(-1, 1)
    energy = (SplitMatrix.of(images.T) @ images)[0]
    bounds = 2.0 ** (np.arange(-8 * _OCTAVES, 1) / 8)
    thresholds = np.rint(_PROBES * (bounds[:-1] * 2**_PROBE_BITS) ** 2).astype(np.int64)
    return step_function(energy, thresholds, np.floor(2**_STEP_FRACTION / bounds).astype(np.int64), RING_BITS)


def gram_is_cheaper(session: Session, columns: int) -> bool:
    """Compares rough counts of shared values that each way sends through π_SDP."""
    rows, vectors = session.total, step_count(session) * model_count(session)
    return rows <= _MOST_GRAM_ROWS and rows * (rows + vectors) <= 3 * (rows + columns) * vectors


def _gram_solver(problem: _Problem) -> tuple[Shared, _Margins]:
    """One product a step, with a matrix that has the centring, step size and intercept folded in."""
    extra_bits = min(4, (_GRAM_TRACE_BITS - problem.trace_bits) // 2)
    gram = problem.whitening.gram(RING_BITS, extra_bits)
    problem = replace(problem, trace_bits=problem.trace_bits + 2 * extra_bits)
    rows, entry_bits = problem.session.total, 2 * (problem.norm_bits + extra_bits)
    step = _step_size(problem, lambda probes: SplitMatrix.of(gram).times_public(probes, RING_BITS))
    row_means = mean(gram, 0, entry_bits)
    gram = gram - row_means - row_means.T + mean(row_means, 1, entry_bits)
    fraction = problem.margin_bits + (rows.bit_length() + 1) // 2
    # The kernel's rows have a norm near 4/√rows, so with many series the duals need fewer bits.
    spared = min(4, (rows.bit_length() - 1) // 2)
    ring = problem.margin_bits + _FRACTION - spared + 1 + fraction
    upper = np.triu_indices(rows)
    half = truncate(scaled(gram[upper], step), problem.trace_bits + _STEP_FRACTION - 2 - fraction, ring)
    kernel = np.empty((rows, rows), np.uint64)
    kernel[upper] = kernel.T[upper] = (
        half + np.rint(intercepts.kernel(problem.session.counts)[upper] * 2**fraction).astype(np.int64)
    ).share
    matrix = SplitMatrix.of(Shared(gram.group, kernel, ring))

    def prepare(steps: int) -> Callable[[Shared], Shared]:
        times = RepeatedProduct(matrix, steps)
        return lambda duals: times(duals.drop(spared).narrow(ring)).drop(fraction - spared)

    return step, prepare


def _feature_solver(problem: _Problem) -> tuple[Shared, _Margins]:
    """X·(Xᵀα), whose cost is linear in the number of series."""
    features = problem.features
    sites = np.repeat(np.arange(problem.session.group.size), problem.session.counts)
    step = _step_size(
        problem, lambda probes: features @ problem.whitening(features.T.times_public(probes, RING_BITS))
    )

    def prepare(steps: int) -> Callable[[Shared], Shared]:
        gather, spread = RepeatedProduct(features.T, steps), RepeatedProduct(features, steps)
        scale, whiten = (
            RepeatedProduct(SplitMatrix.of(step.reshape(1, 1)), steps),
            problem.whitening.repeated(steps),
        )

        def margins(duals: Shared) -> Shared:
            average, by_site = intercepts.means_and_intercepts(problem.session, duals, _DUAL_BITS)
            weights = _weights(
                problem, gather(duals - average), lambda x: scale(x.reshape(1, -1)).reshape(*x.shape)
            )
            uncentred = truncate(spread(whiten(weights)), _WEIGHT_FRACTION + problem.norm_bits - _FRACTION)
            return (
                uncentred
                - mean(uncentred, 0, problem.margin_bits + _FRACTION + _UNCENTRED_BITS)
                + by_site[sites]
            )

        return margins

    return step, prepare


def _weights(problem: _Problem, sums: Shared, times_step: Callable[[Shared], Shared]) -> Shared:
    """(4/λ)·Xᵀα, in units of 2^-(_WEIGHT_FRACTION + norm_bits)."""
    shift = problem.trace_bits + _STEP_FRACTION - 2 + _FRACTION - _WEIGHT_FRACTION - problem.norm_bits
    late = min(shift, _OCTAVES + _STEP_FRACTION)
    return truncate(times_step(truncate(sums, shift - late)), late)
