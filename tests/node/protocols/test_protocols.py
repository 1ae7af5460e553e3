"""The shapelet transform and the logistic head against NumPy, SciPy and scikit-learn."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from scipy.stats import f_oneway, spearmanr
from sklearn.linear_model import LogisticRegression

from fedtsc_client.methods.disclosures import Disclosure
from fedtsc_client.methods.families.shapelets import parameters as shapelet_parameters
from fedtsc_client.methods.heads.linear import parameters as linear_parameters
from fedtsc_client.models.features import shapelets as plain
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.mpc.shared import Shared
from fedtsc_node.protocols.features import RING_BITS, FeatureBlock, Purpose, held_in_the_clear
from fedtsc_node.protocols.linear import kernels, logistic, release, whitening
from fedtsc_node.protocols.shapelets import distances
from fedtsc_node.protocols.shapelets.transform import candidate_features, feature_scores, shapelet_features
from fedtsc_node.protocols.sites.anchor import p0_scales
from fedtsc_node.protocols.statistics import f_statistic
from fedtsc_node.protocols.statistics.quartiles import pooled_quartiles

from support.parties import combine
from support.samples import dealt, planted


def numpy_windows(X, shape):
    """Unrounded windows of (series, window, sample), for a median of 0 and a range of 1."""
    span = (shape.length - 1) * shape.dilation + 1
    series = X[:, shape.channel]
    values = series if shape.normalised else np.arcsinh(np.clip(series, -16, 16)) / np.arcsinh(16)
    last = series.shape[1] - span
    starts = sorted({*range(0, last, shape.stride), last})
    windows = sliding_window_view(values, span, axis=1)[:, starts, :: shape.dilation]
    if shape.normalised:
        floor = np.maximum(0.01 * series.std(axis=1), 1e-300)[:, None, None]
        windows = (windows - windows.mean(2, keepdims=True)) / np.maximum(
            windows.std(2, keepdims=True), floor
        )
    return windows * 496 / np.sqrt(shape.length)


@pytest.mark.parametrize("at_once", [1 << 21, 500])
def test_secure_distances_match_numpy_within_two_units(pair, monkeypatch, at_once):
    monkeypatch.setattr(distances, "_DISTANCES_AT_ONCE", at_once)
    X, _ = planted(9, 0, channels=2, length=300)
    X[0], X[1, :, :50], X[2], X[3] = 0, 1, 1e3, -1e3
    shapes = [plain.WindowShape(*f) for f in [(0, 9, 1, 1), (1, 256, 1, 1), (1, 5, 7, 0, 2), (0, 2, 299, 0)]]
    windows = plain.Windows(X, np.zeros(2), np.ones(2))
    rounded = [windows.matrix(shape)[:-2].transpose(1, 2, 0).astype(int) for shape in shapes]
    for shape, values in zip(shapes, rounded, strict=True):
        assert np.abs(values - numpy_windows(X, shape)).max() <= 0.5001
    # A window's negative is as far from it as anything can be.
    shapelets = [np.array([w[2, 0], w[5, 0], -w[6, 0]]) for w in rounded]
    expected = [((w[:, :, None] - s) ** 2).sum(3).min(1) for w, s in zip(rounded, shapelets, strict=True)]

    def protocol(group):
        own = (shapelets, None) if group.leads else (None, windows)
        return distances.least_distances(group, [(s, 3) for s in shapes], (9, 300), *own, lambda _: None)

    assert np.abs(combine(pair.run(protocol)) - np.hstack(expected) / 128).max() <= 2
    for shape, values, least in zip(shapes, shapelets, expected, strict=True):
        assert_array_equal(windows.least_distances(shape, values), least)


def whole(matrix):
    return matrix.times_public(np.eye(matrix.shape[1], dtype=int), RING_BITS)


def test_shared_features_and_their_ranking_match_prediction_and_scipy(parties):
    X, y = planted(45, 1, classes=(0, 1, 2))
    method = pb.Method(shapelets=shapelet_parameters(64, 20, (9, 15)))

    def protocol(session):
        features, (_, bank) = candidate_features(session, p0_scales(session), 1.5)
        return whole(features), feature_scores(session, features), bank

    features, scores, banks = zip(*parties.run_job(protocol, dealt(X, y, parties.size), method), strict=True)
    features, bank = combine(features), banks[0]
    assert all(other is None for other in banks[1:])
    assert np.all(np.abs(features - bank.transform(X)) <= 2 * bank.gains / 512 + 1.5)
    f = f_oneway(*(features[y == label] for label in range(3))).statistic
    assert spearmanr(f, combine(scores)).statistic > 0.998

    kept, kept_bank = parties.run_job(
        lambda s: shapelet_features(s, p0_scales(s), Purpose())[:2], dealt(X, y, parties.size), method
    )[0]
    is_kept = (bank.values[:, None] == kept_bank.values).all(2).any(1)
    assert kept.shape == (45, 20)
    assert f[is_kept].min() > 0.9 * f[~is_kept].max()


@pytest.mark.parametrize("total", [4, 300, 100_000])
def test_f_scores_match_scipy_within_half_a_percent(parties, total):
    rng = np.random.default_rng(total)
    y = np.resize([0, 0, 1, 3], total)
    X = np.clip(rng.normal(y[:, None] * np.linspace(0, 30, 12), 20), -127, 127).astype(int)
    extremes = [np.where(y, 127, -127), np.where(y, 127, 126), np.full(total, -127), np.zeros(total, int)]
    X = np.column_stack([X, *extremes])
    one_hot = (y[:, None] == np.arange(5)).astype(int)
    inputs = (one_hot.T @ X, one_hot.sum(0), (X * X).sum(0))
    scores = parties.compute(
        lambda *a: f_statistic.f_scores(*a, total), *inputs, bits=f_statistic.moment_bits(total)
    )

    f = f_oneway(*(X[y == label, :12] for label in (0, 1, 3))).statistic
    spread = X[:, :12].var(axis=0)
    shares = np.append(2 * f / (2 * f + total - 3) * spread / (spread + 1), [1, 0.2, 0, 0])
    assert_allclose(scores / 2 ** (f_statistic.SCORE_BITS - 1) - 0.5, shares, atol=0.005)


def test_pooled_quartiles_in_any_units(parties):
    rng = np.random.default_rng(0)
    base = rng.normal(size=(203, 1))
    values = base * [1, 1e9, 1e-9, 1e-3, -1e140, 0, 0, 1] + [0, 0, 0, 1e9, 0, 0, -7, 0]
    values[::3, -1], values[0, 0] = np.nan, 1e100
    own = np.array_split(values, parties.size)
    results = parties.run(lambda g: pooled_quartiles(g, own[g.me], 203, Disclosure.CHANNEL_QUARTILES))
    exact = np.nanquantile(values, [0.25, 0.5, 0.75], axis=0, method="inverted_cdf")
    for result in results:
        assert np.all(np.abs(result - exact) <= (exact[2] - exact[0]) / 14 + 1e-14 * np.abs(exact) + 1e-150)
    # They are rounded: no finer than a sixty-fourth of their distance.
    cells = results[0][:, 0] * 2**7
    assert_array_equal(cells, np.rint(cells))


def test_sigmoid_errs_by_under_a_hundredth_on_average(parties):
    z = np.concatenate([np.linspace(-8, 8, 500), [-2000, 2000]]).reshape(-1, 1)
    result = parties.compute(lambda z: logistic._sigmoid(z, 11), np.rint(z * 256).astype(int), bits=20) / 256
    assert np.abs(result - expit(z)).mean() < 0.01
    # The knots are compared coarsely, to within an eighth for each party.
    assert np.abs(result - expit(z)).max() < 0.025 + 0.02 * parties.size


@pytest.mark.parametrize("largest", [0, 127, 128, 127 << 5, (127 << 5) + 1, 2**26 - 1])
def test_release_rounds_to_eight_bits(parties, largest):
    x = np.append(np.random.default_rng(0).integers(-largest, largest + 1, 30), -largest)
    results = parties.run(lambda g: release.release_rounded(Shared.public(g, x, 48), 26, Disclosure.WEIGHTS))
    scale = 2 ** np.ceil(np.log2(max(1, largest / 127)))
    assert_array_equal(results[0] % scale, 0)
    assert np.abs(results[0] - x).max() <= scale * (0.5 + parties.size / 128)
    assert all(result.size == 0 for result in results[1:])


def fit_head(parties, X, y, steps, penalty, damped=0):
    """The head for features that each party holds in the clear, and the C that it amounts to."""
    method = pb.Method(linear=linear_parameters(steps, penalty, damped))
    norm = np.linalg.norm(X, axis=1).max()

    def protocol(session):
        block = X[session.spans[session.group.me]]
        matrices = [held_in_the_clear(session, part) for part in np.split(block, [5], axis=1)]
        return logistic.fit_linear(
            session, [FeatureBlock(matrix, None, norm / 2**0.5) for matrix in matrices]
        )

    head = parties.run_job(protocol, dealt(np.zeros((len(y), 1)), y, parties.size), method)[0]
    centred = X - X.mean(axis=0)
    return head, 4 / (penalty * np.linalg.norm(centred @ centred.T))


def objective(X, target, weights, intercept, C):
    margins = X @ weights + intercept
    return (np.logaddexp(0, margins) - target * margins).sum() + weights @ weights / (2 * C)


@pytest.mark.parametrize(
    ("gram", "classes", "penalty"), [(True, 3, 2**-7), (False, 2, 2**-7), (True, 2, 2**-11)]
)
def test_head_comes_within_one_percent_of_scikit_learn(parties, monkeypatch, gram, classes, penalty):
    if parties.size > 2 and penalty < 2**-7:
        pytest.skip("272 steps among three parties take a minute, and two run the same code")
    monkeypatch.setattr(kernels, "gram_is_cheaper", lambda *_: gram)
    # At the least penalty, eight bits alone cost from 0.5% to 1.3%, by which way the masks tip each weight.
    if penalty < 2**-7:
        monkeypatch.setattr(release, "_BITS", 12)
        monkeypatch.setattr(release, "_LARGEST", 2**11 - 1)
    rng = np.random.default_rng(classes)
    y = np.resize([0, *range(classes), 0], 150)
    X = rng.normal(size=(150, 12)) @ rng.normal(size=(12, 12)) * 6 + rng.normal(0, 3, (classes, 12))[y] + 4
    X = np.clip(X, -127, 127).astype(int)
    head, C = fit_head(parties, X, y, round(6 / penalty**0.5), penalty)
    # Each site has its own intercept. Columns this large are all but free of the penalty.
    sites = (
        1000
        * np.eye(parties.size)[
            np.repeat(range(parties.size), [len(own) for own, _ in dealt(X, y, parties.size)])
        ]
    )
    for model, label in enumerate(range(classes == 2, classes)):
        target, weights = y == label, head.weights[:, model]
        best = (
            LogisticRegression(C=C, solver="newton-cholesky", fit_intercept=False, tol=1e-9)
            .fit(np.hstack([X, sites]), target)
            .coef_[0]
        )
        intercepts = sites @ best[12:]
        least = objective(X, target, best[:12], intercepts, C)
        assert objective(X, target, weights, intercepts, C) < 1.01 * least
        # The head has P0's intercept, which suits the others' series a little less.
        common = LogisticRegression(C=C, tol=1e-9, max_iter=10_000).fit(X, target)
        least = objective(X, target, common.coef_[0], common.intercept_[0], C)
        assert (
            objective(X, target, weights, head.intercepts[model], C)
            < (1.01 if parties.size == 1 else 1.02) * least
        )


def test_head_takes_thirty_thousand_sparse_features(pair):
    rng = np.random.default_rng(0)
    y = np.resize([0, 1], 160)
    chances = np.where(np.arange(30_000) % 50 == y[:, None], 0.15, 0.02)
    X = (rng.random(chances.shape) < chances) * 20
    head, _ = fit_head(pair, X[:60], y[:60], 20, 2**-11)
    assert_array_equal(head.probabilities(X[60:]).argmax(axis=1), y[60:])


@pytest.mark.parametrize("gram", [True, False])
def test_damping_finds_a_weak_signal_beside_strong_noise_in_few_steps(parties, monkeypatch, gram):
    monkeypatch.setattr(kernels, "gram_is_cheaper", lambda *_: gram)
    rng = np.random.default_rng(0)
    y = np.resize([0, 1, 1], 600)
    X = rng.normal(size=(600, 3)) @ rng.normal(0, 18, (3, 40)) + rng.normal(0, 3, (600, 40))
    X = np.clip(X + np.outer(y, rng.normal(0, 3, 40)), -127, 127).astype(int)
    heads = [fit_head(parties, X[:120], y[:120], 8, 2**-11, damped)[0] for damped in (0, 4)]
    plain, damped = (np.mean(head.probabilities(X[120:]).argmax(axis=1) == y[120:]) for head in heads)
    assert plain < 0.9 < 0.95 < damped


def test_damping_stops_at_the_error_in_the_partners_rows():
    rows = np.random.default_rng(0).normal(size=(400, 8)) * [40, 10, 3, 3, 3, 3, 3, 3]

    def deviations_left(row_error):
        directions = whitening._directions(rows, 2, row_error) / 2**13
        return np.sqrt(np.diag(np.cov(rows.T) @ (np.eye(8) - directions @ directions.T)))[:2]

    assert_allclose(deviations_left(0), [5, 3.3], rtol=0.15)
    assert_allclose(deviations_left(20), [20, 10], rtol=0.15)


def test_head_cost_is_linear_in_many_series():
    assert kernels.gram_is_cheaper(100, 768, 5 * 24)
    assert not kernels.gram_is_cheaper(2_000, 768, 5 * 24)
