"""WEASEL's local transform against NumPy, and its joint choices against SciPy and scikit-learn."""

from functools import partial

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import xlogy
from scipy.stats import f_oneway
from sklearn.feature_selection import chi2
from sklearn.tree import DecisionTreeClassifier

from fedtsc_client import DataError, FedEnsembleClassifier, FedWeaselClassifier, RefusedError
from fedtsc_client.methods.families.words import parameters as word_parameters
from fedtsc_client.models.features.words import BREAKPOINTS, Spectra, Window, count_words
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node import LocalFederation
from fedtsc_node.protocols.features import Purpose
from fedtsc_node.protocols.sites.anchor import p0_scales
from fedtsc_node.protocols.words import alphabets, entropy
from fedtsc_node.protocols.words import transform as words

from support.samples import dealt, planted


@pytest.mark.parametrize("window", [Window(1, 8, 3, False, False), Window(0, 7, 1, True, True)])
def test_coefficients_and_words_match_numpy(window):
    X = np.random.default_rng(0).normal(size=(3, 2, 400))
    spectra = Spectra(X, np.zeros(2), np.ones(2)).of(window, np.arange(4))
    span = (window.length - 1) * window.dilation + 1
    pieces = sliding_window_view(np.diff(X[:, window.channel], int(window.differenced)), span, axis=1)
    pieces = pieces[..., :: window.dilation]
    fourier = np.fft.rfft(pieces / (pieces.std(2, keepdims=True) if window.normalised else 1)) / window.length
    expected = [fourier[..., 0].real, fourier[..., 1].real, -fourier[..., 1].imag, fourier[..., 2].real]
    assert_allclose(spectra, np.stack(expected, axis=1), atol=1e-12)

    cuts = np.array([[-0.2, 0, 0.2], [0, 0, 0.1], [9, 9, 9], [-0.1, 0, 0.1]])
    codes = sum(np.searchsorted(cuts[i], spectra[:, i], "right") * 4**i for i in range(4))
    counts = count_words(spectra, window, cuts, 64)
    assert_array_equal(counts[:, :256], [np.bincount(row, minlength=256) for row in codes])
    assert set(counts[:, 256:].sum(axis=1)) == {codes.shape[1] - window.length * window.dilation}
    assert count_words(0 * spectra, window, cuts, 0).max() == 127


def samples(seed, coefficients):
    """Spectra of (series, coefficient, position) and labels. Class 3 is declared by nobody's series."""
    rng = np.random.default_rng(seed)
    y = np.append(rng.integers(0, 3, 40), [1] * 20)
    effects = rng.normal(0, 0.04, (3, coefficients, 1)) * rng.uniform(0.2, 1, (coefficients, 1))
    return rng.normal(0, 0.08, (60, coefficients, 5)) + effects[y], y


def on_histograms(parties, choose, spectra, y):
    def protocol(session):
        span = session.spans[session.group.me]
        return choose(session, alphabets.histograms(spectra[span], y[span], 4), spectra[:, 0].size)

    results = parties.run_job(protocol, dealt(spectra, y, parties.size))
    assert all(np.array_equal(result, results[0]) for result in results)
    return results[0]


def cells_of(spectra):
    return np.searchsorted(BREAKPOINTS, spectra, "right").swapaxes(1, 2).reshape(-1, spectra.shape[1])


def test_coefficient_choice_matches_scipy(parties):
    spectra, y = samples(0, 36)
    spectra[:, 5] = 0.3
    chosen = on_histograms(
        parties,
        lambda s, counts, total: alphabets.choose_coefficients(
            s, counts.reshape(3, 12, 32, 4), total, 4, np.ones((3, 12), int)
        ),
        spectra,
        y,
    )
    cells, labels = cells_of(spectra), y.repeat(5)
    f = np.nan_to_num(f_oneway(*(cells[labels == label] for label in range(3))).statistic).reshape(3, 12)
    assert_array_equal(chosen, np.sort(np.argsort(-f)[:, :4]))


def test_breakpoints_match_scikit_learn_s_entropy_tree(parties):
    spectra, y = samples(1, 8)
    # Gaps in the values make neighbouring breakpoints tie; a constant has none; two values have one.
    spectra[:, 5], spectra[:, 6], spectra[:, 7] = spectra[:, 5].round(1), 0.3, 0.2 * (y == 1)[:, None]
    cuts = on_histograms(parties, partial(alphabets.information_cuts, least=15), spectra, y)
    for column, points in zip(cells_of(spectra).T, cuts, strict=True):
        tree = (
            DecisionTreeClassifier(criterion="entropy", max_depth=2, min_samples_leaf=15)
            .fit(column[:, None], y.repeat(5))
            .tree_
        )
        # Of tied breakpoints, ours is the lowest.
        expected = sorted(column[column <= t].max() for t in tree.threshold[tree.feature == 0])
        assert sorted(set(points)) == (expected or [-1])


def test_quantile_breakpoints_lie_beside_their_pooled_quantile(parties):
    spectra, y = samples(2, 20)
    levels = np.arange(10, 50, 2)
    cuts = BREAKPOINTS[
        on_histograms(parties, partial(alphabets.quantile_cuts, levels=levels), spectra, y)[:, 0]
    ]
    for column, level, cut in zip(spectra.swapaxes(0, 1), levels / 64, cuts, strict=True):
        errors = np.abs((column.reshape(-1, 1) < BREAKPOINTS).mean(axis=0) - level)
        assert abs((column < cut).mean() - level) <= errors.min() + 1e-12


def test_x_log_x(parties):
    x = np.concatenate([np.arange(70), 2 ** np.arange(7, 18), 2 ** np.arange(7, 18) - 1])
    result = parties.compute(lambda x: entropy.x_log_x(x, 2**17), x, bits=64) / 2**entropy.FRACTION
    assert np.all(np.abs(result - xlogy(x, x)) <= 1e-5 * x)


@pytest.mark.parametrize("most", [25, 150, 1000])
def test_word_choice_matches_scikit_learn_s_chi_squared(parties, most):
    rng = np.random.default_rng(0)
    y = np.append(rng.integers(0, 3, 40), [1] * 20)
    counts = (
        rng.poisson(rng.gamma(1, 1, (3, 200))[y] * np.geomspace(0.01, 40, 200)).clip(0, 127).astype(np.uint8)
    )
    counts[:, 0], counts[:, 1] = 0, 127 * (y == 2)

    def protocol(session):
        session.one_hot = np.pad(session.one_hot, [(0, 0), (0, 1)])  # an empty class
        return words.choose_words(session, sparse.csc_array(counts[session.spans[session.group.me]]))

    method = pb.Method(words=word_parameters("paper", None, most, 5))
    kept = parties.run_job(protocol, dealt(counts, y, parties.size), method)[0]
    supported = np.flatnonzero((counts > 0).sum(axis=0) >= 5)
    scores = chi2(counts[:, supported].astype(float), y)[0]
    assert 150 < len(supported) < 190
    assert kept.sum() == kept[supported].sum() == min(most, len(supported))
    # Scores are counted in sixteenths, and each party's rounding may swap two that are that close.
    assert scores[kept[supported]].min() >= scores[~kept[supported]].max(initial=0) - (parties.size + 1) / 16


def test_a_party_zeroes_words_that_only_one_of_its_series_has(pair):
    def protocol(session):
        block = words.word_features(session, p0_scales(session), Purpose())
        return block.matrix.block, block.part

    X, y = planted(16, 0)
    method = FedWeaselClassifier(n_windows=4, min_support=1).method()
    for (features, part), own in zip(
        pair.run_job(protocol, dealt(X, y, 2), method), np.split(X, 2), strict=True
    ):
        in_series = (part.transform(own) > 0).sum(axis=0)
        assert 1 in in_series
        assert_array_equal((features > 0).sum(axis=0), np.where(in_series == 1, 0, in_series))


@pytest.fixture(scope="module")
def federation():
    partners = {"north": planted(27, 1, (0, 1, 2), channels=2), "south": planted(9, 2, (2,), channels=2)}
    with LocalFederation(partners, own=planted(10, 0, channels=2), release="model") as federation:
        yield federation


@pytest.mark.parametrize(
    "parameters", [{}, {"max_words": 300}, {"variant": "paper", "n_windows": 6, "max_words": 300}], ids=str
)
def test_weasel_classifier(federation, parameters):
    model = FedWeaselClassifier(
        federation, partners=["north"], n_steps=24, random_state=0, **parameters
    ).fit()
    assert model.score(*planted(90, 9, (0, 1, 2), channels=2)) > 0.9
    assert len(set(model.feature_names_)) == len(model.head_.weights) <= (model.max_words or 8192)


@pytest.mark.parametrize(("channels", "length"), [(1, 1), (1, 3), (1, 5), (1, 12), (80, 16)])
@pytest.mark.parametrize("variant", ["dilated", "paper"])
def test_short_series_and_many_channels(alone, channels, length, variant):
    def data(count, seed):
        X, y = np.random.default_rng(seed).normal(0, 0.3, (count, channels, length)), np.arange(count) % 2
        X[:, -8:, -1] += 3 * y[:, None]
        return X * 1e9, y

    model = FedWeaselClassifier(alone, variant=variant, max_words=500, random_state=0).fit(*data(80, 0))
    # A few windows spread the paper's 256 words too thinly for more.
    assert model.score(*data(100, 9)) > (0.7 if variant == "paper" else 0.9)


def test_short_series_repeat_no_coefficient_and_open_few_quantiles():
    with LocalFederation({}, own=planted(30, 0, length=13)) as alone:
        paper = FedWeaselClassifier(alone, variant="paper").fit().features_[0]
        dilated = FedWeaselClassifier(alone, n_windows=300, max_words=50_000, n_steps=1).fit().features_[0]
    assert all(len(set(row)) == 4 for row in paper.coefficients)
    for window in np.unique(dilated.windows, axis=0):
        assert len(np.unique(dilated.breakpoints[(dilated.windows == window).all(axis=1)], axis=0)) <= 3


def test_the_support_floor_and_too_few_series(federation):
    with pytest.raises(RefusedError, match="--min-support: min_support must be at least 5"):
        FedWeaselClassifier(federation, min_support=4).fit()
    with pytest.raises(RefusedError, match="--min-leaf-size"):
        FedWeaselClassifier(federation, variant="paper", min_samples_leaf=2).fit()
    with pytest.raises(DataError, match="no word occurs in 5 series"):
        FedWeaselClassifier(federation, partners=[]).fit(*planted(4, 0))


def test_the_ensemble_shows_each_family_s_share(federation):
    model = FedEnsembleClassifier(federation, n_candidates=64, n_windows=16, n_steps=24, random_state=0).fit()
    X, y = planted(90, 9, (0, 1, 2), channels=2)
    assert model.score(X, y) > 0.9
    parts = model.family_scores(X)
    assert list(parts) == ["words", "intervals", "shapelets", "intercept"]
    odds = 1 / (1 + np.exp(-sum(parts.values())))
    assert_allclose(odds / odds.sum(axis=1, keepdims=True), model.predict_proba(X))
    for family in ("words", "intervals", "shapelets"):
        assert np.mean(parts[family].argmax(axis=1) == y) > 0.5
