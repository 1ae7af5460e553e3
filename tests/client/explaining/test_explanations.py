"""Explanations, model files and the report, for every classifier and head."""

import html
import itertools
import math
import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fedtsc_client import (
    DataError,
    FedEnsembleClassifier,
    FedIntervalClassifier,
    FedShapeletClassifier,
    FedWeaselClassifier,
    load_model,
)
from fedtsc_client.models.heads.linear import LinearHead

from support.samples import PATTERN_LENGTH, planted_at

NAMES = np.array(["<script>alert(1)</script>", "$\\frac$ & =1+1"])
CHANNELS = ["flow", "<b>temp</b>"]
ESTIMATORS = {
    "shapelet": FedShapeletClassifier(n_candidates=256),
    "shapelet forest": FedShapeletClassifier(head="forest"),
    "interval forest": FedIntervalClassifier(),
    "interval linear": FedIntervalClassifier(head="linear"),
    "weasel": FedWeaselClassifier(),
    "weasel of the paper": FedWeaselClassifier(variant="paper"),
    "ensemble": FedEnsembleClassifier(),
}


def data(count, seed):
    X, y, starts = planted_at(count, seed, (0, 2), length=100, channels=2)
    return X * 50 + 1000, NAMES[y // 2], starts


@pytest.fixture(scope="module", params=ESTIMATORS)
def model(request, alone):
    return (
        ESTIMATORS[request.param]
        .set_params(federation=alone, random_state=0)
        .fit(*data(120, 0)[:2], CHANNELS)
    )


def test_contributions_add_up_to_the_score_of_any_class(model):
    X, _, _ = data(4, 9)
    for series, label, probabilities in zip(X, model.predict(X), model.predict_proba(X), strict=True):
        assert model.explain(series).label == label
        for name, probability in zip(model.classes_, probabilities, strict=True):
            found = model.explain(series, label=name)
            assert_allclose(found.base + found.table.contribution.sum(), found.score, atol=1e-9)
            linear = isinstance(model.head_, LinearHead)
            assert_allclose(1 / (1 + np.exp(-found.score)) if linear else found.score, probability)
    assert all(any(channel in name for channel in CHANNELS) for name in found.table.feature)


def test_saliency_peaks_inside_the_planted_pattern(model):
    X, _, starts = data(60, 9)
    peaks = np.array(
        [np.unravel_index(model.explain(series).saliency.argmax(), series.shape) for series in X]
    )
    inside = (peaks[:, 0] == 1) & (starts <= peaks[:, 1]) & (peaks[:, 1] < starts + PATTERN_LENGTH)
    assert inside.mean() >= (0.8 if getattr(model, "variant", "") == "paper" else 0.9)


@pytest.mark.parametrize("estimator", [FedIntervalClassifier, FedEnsembleClassifier])
def test_a_fault_that_only_moves_a_level_is_shown_on_its_channel(alone, estimator):
    X, y = np.random.default_rng(0).normal(32, 0.3, (60, 4, 30)), np.arange(60) % 3 == 0
    X[y, 2] -= 8
    model = estimator(alone, random_state=0).fit(X, y, ["a", "b", "flow", "d"])
    found = model.explain(X[0])
    assert found.saliency.sum(axis=1).argmax() == 2
    assert re.search(r"chiefly for flow \(median 2[34]\.?\d*; usually 3[12]\.?\d*\)", found.summary()[0][0])
    top = found.plot().axes[0]
    assert top.get_title("left") == "flow" and top.get_ylim()[1] >= 31.8


def test_the_overview_and_the_plots(model):
    overview, X = model.explain(), data(4, 9)[0]
    assert_allclose(overview.table.importance.sum(), 1)
    assert CHANNELS[1] in overview.table.feature.iloc[0]
    for importance in (overview.importance_over_time(), overview.importance_over_time(X)):
        assert importance.shape == (2, 100)
        assert importance[1].sum() > 0.5
    kinds = [part.kind for part in model.features_]
    for kind, top in (("shapelets", overview.top_shapelets()), ("words", overview.top_words())):
        assert list(top) == (model.classes_.tolist() if kind in kinds else [])
        assert all(len(shapes) == 3 and np.isfinite(shapes[0][1]).all() for shapes in top.values())
    figure = model.explain(X[0]).plot()
    assert len(figure.legends[0].texts) == 3
    assert figure._repr_png_()[:4] == overview.plot()._repr_png_()[:4] == b"\x89PNG"


def test_a_saved_model_is_the_same_model(model, tmp_path):
    model.save(tmp_path / "model.fedtsc")
    loaded, X = load_model(tmp_path / "model.fedtsc"), data(10, 9)[0]
    assert type(loaded) is type(model)
    assert loaded.method() == model.method()
    assert (loaded.report_, loaded.feature_names_) == (model.report_, model.feature_names_)
    assert_array_equal(loaded.classes_, model.classes_)
    assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))


def test_damaged_newer_and_foreign_files_get_a_clear_error(alone, tmp_path):
    path = tmp_path / "model.fedtsc"
    FedShapeletClassifier(alone, n_candidates=8).fit(*data(10, 0)[:2]).save(path)
    good = path.read_bytes()
    flipped = good[:500] + bytes([good[500] ^ 1]) + good[501:]
    cases = [
        (good[:-1], "damaged"),
        (flipped, "damaged"),
        (good.replace(b"l 1", b"l 2", 1), "format 2, and this FedTSC reads up to 1"),
        (b"", "not a FedTSC model"),
    ]
    for content, message in cases:
        path.write_bytes(content)
        with pytest.raises(DataError, match=message):
            load_model(path)


def test_linear_contributions_are_the_shapley_values():
    rng = np.random.default_rng(0)
    head, features = (
        LinearHead(rng.normal(size=(4, 3)), rng.normal(size=3), rng.normal(size=4), np.ones(4)),
        rng.normal(size=4),
    )
    shapley = np.zeros(4)
    for order in itertools.permutations(range(4)):
        steps = [np.where(np.isin(range(4), order[:count]), features, head.means) for count in range(5)]
        shapley[list(order)] += np.diff(head.scores(np.array(steps))[:, 1]) / math.factorial(4)
    assert_allclose(head.contributions(features, 1)[1], shapley)


def test_readings_and_rules_are_in_the_series_own_units(alone):
    X, y, _ = data(60, 0)
    model = FedIntervalClassifier(alone, features="tsf", n_estimators=1, random_state=0).fit(X, y, CHANNELS)
    for series, predicted in zip(X[:8], model.predict(X[:8]), strict=True):
        readings = model.explain(series).table.set_index("feature").reading
        means = [
            (name, re.fullmatch(r"mean of <b>temp</b>, samples (\d+) to (\d+)", name))
            for name in readings.index
        ]
        name, span = next((name, span) for name, span in means if span)
        assert_allclose(readings[name], series[1, int(span[1]) : int(span[2]) + 1].mean())
        holding = [
            rule
            for rule in model.explain().rules()
            if all(
                (readings[name] < float(level)) == (sign == "<")
                for name, sign, level in re.findall(r"\[(.*?)\] (.) ([-+.\de]+)", rule)
            )
        ]
        assert [rule.split(": ", 1)[1] for rule in holding] == [predicted]


def test_the_documented_numpy_reproduces_the_shapelet_features(alone):
    X, y, _ = data(30, 0)
    model, scope = FedShapeletClassifier(alone, n_candidates=64, random_state=0).fit(X, y), {}
    page = (Path(__file__).parents[3] / "docs/explanations.md").read_text()
    exec(
        next(block for block in re.findall(r"```python\n(.*?)```", page, re.S) if "def feature" in block),
        scope,
    )
    X = data(5, 9)[0]
    features = [[scope["feature"](series, s) for s in model.explain().export_shapelets()] for series in X]
    assert_array_equal(features, model.features_[0].transform(X))


def test_the_report_is_self_contained_and_keeps_text_as_text(alone, tmp_path):
    X, y, _ = data(40, 0)
    models = [
        FedIntervalClassifier(alone, n_estimators=9, random_state=0).fit(X[:n], y[:n], CHANNELS)
        for n in (40, 8)
    ]
    X, y, _ = data(20, 9)
    page = models[0].html_report(X, y, alone=models[1])
    page.save(tmp_path / "report.html")
    text = (tmp_path / "report.html").read_text(encoding="utf-8")
    gain = 100 * (models[0].score(X, y) - models[1].score(X, y))
    for expected in (
        f"{models[0].score(X, y):.1%} of 20",
        f"{gain:+.1f} points",
        "leaf classes",
        "growing trees",
        html.escape(NAMES[0]),
    ):
        assert expected in text
    assert not re.search(r"<script|<b>|(src|href)=\"(?!data:)", text)
    assert html.unescape(re.fullmatch(r'<iframe sandbox srcdoc="([^"]*)".*', page._repr_html_())[1]) == text


def test_the_plot_lists_what_the_table_ranks_highest(model):
    explanation = model.explain(data(4, 9)[0][0])
    captions = [entry.get_text() for entry in explanation.plot().legends[0].texts]
    assert all(
        name[:100] in caption for name, caption in zip(explanation.table.feature[:3], captions, strict=True)
    )
    assert explanation.channels.index[0] == CHANNELS[1]
    assert_allclose(explanation.channels.sum(), explanation.score - explanation.base)


def test_a_sensor_whose_level_counts_leads_the_overview_and_a_few_rules_cover_all(alone):
    rng, y, names = np.random.default_rng(0), np.arange(120) % 3, [f"sensor {n}" for n in range(14)]
    X = rng.normal(size=(120, 14, 16))
    X[:, 13] = 3 * y[:, None] + rng.normal(0, 0.8, (120, 1))
    model = FedIntervalClassifier(alone, random_state=0).fit(X, y, names, rate=8)
    overview = model.explain()
    assert overview.channels().index[0] == overview.channels(X[:9]).index[0] == "sensor 13"
    assert overview.plot(X[:3]).axes[0].get_yticklabels()[0].get_text() == "sensor 13"
    when = overview.table.set_index("feature").when
    assert set(when[when.index.str.contains(r"of sensor \d+, samples 0 to 15")]) == {"0 to 1.875 s"}
    assert set(when[when.index.str.contains("frequency bins 0 to 8")]) == {"0 to 4 Hz"}

    rules = overview.short_rules(X)
    counts = np.array(
        [re.search(r"\((\d+) series, and the forest agrees on (\d+)", r).groups() for r in rules], int
    )
    assert len(overview.rules()) > 8 >= max(len(rules), len(overview.short_rules()))
    assert max(rule.count("[") for rule in rules) <= 3
    assert counts[:, 0].sum() == 120
    assert counts[:, 1].sum() > 96
