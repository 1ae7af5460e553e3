"""The three neural companions, through real daemons."""

import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.utils.estimator_checks import check_estimator

from fedtsc_client import (
    DataError,
    FedAnomalyDetector,
    FedMultiViewClassifier,
    FedShapeletClassifier,
    FedTimeGAN,
    RefusedError,
    load_model,
    read_dataset,
)
from fedtsc_client.methods.recipe import Recipe
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node import LocalFederation

from support.nodes import fedtsc
from support.openings import documented, ledger
from support.samples import PATTERN_LENGTH, alarms, planted, planted_at, waves

TINY = {"n_rounds": 2, "local_steps": 5, "width": 4, "batch_size": 16}
CHANNELS = ["=pressure", "flow"]


@pytest.fixture(scope="module")
def labelled():
    partners = {name: planted(45, seed, (0, 1, 2)) for seed, name in enumerate(("north", "south"), 1)}
    with LocalFederation(partners, methods=["multiview", "anomaly"]) as federation:
        yield federation


@pytest.fixture(scope="module")
def unlabelled():
    partners = {"north": (waves(80, 1), None), "south": (waves(60, 2), None)}
    with LocalFederation(partners, methods=["anomaly", "timegan", "multiview", "shapelets"]) as federation:
        yield federation


@pytest.fixture(scope="module")
def classifier(labelled):
    return FedMultiViewClassifier(labelled, n_rounds=20, random_state=0).fit(*planted(12, 0))


@pytest.fixture(scope="module")
def detector(unlabelled):
    return FedAnomalyDetector(unlabelled, n_rounds=10, width=16, random_state=0).fit(
        waves(200, 0), None, CHANNELS
    )


@pytest.fixture(scope="module")
def generator(unlabelled):
    return FedTimeGAN(unlabelled, n_rounds=6, local_steps=40, batch_size=16, random_state=0).fit(
        waves(80, 0), None, CHANNELS
    )


def test_the_classifier_learns_a_class_that_only_the_partners_have(classifier):
    X, y = planted(90, 9, (0, 1, 2))
    predicted = classifier.predict(X)
    assert np.mean(predicted == y) > 0.9
    assert np.mean(predicted[y == 2] == 2) > 0.8
    assert_allclose(classifier.predict_proba(X).sum(axis=1), 1)


def test_grad_cam_points_at_the_planted_pattern(labelled):
    classifier = FedMultiViewClassifier(labelled, partners=[], n_rounds=15, random_state=0)
    classifier.fit(*planted(60, 0, length=120))
    X, y, starts = planted_at(20, 9, length=120)
    explanations = [classifier.explain(x) for x in X]
    offsets = np.array([one.saliency.argmax() for one in explanations]) - starts
    assert [one.label for one in explanations] == classifier.predict(X).tolist()
    assert np.mean(np.abs(offsets - PATTERN_LENGTH / 2) <= PATTERN_LENGTH) >= 0.9
    assert (explanations[0].saliency.shape, explanations[0].frequency_saliency.shape) == ((120,), (61,))
    assert classifier.explain(X[0], label=1).score == classifier.predict_proba(X[:1])[0, 1]
    assert "Examples" in classifier.html_report(X, y).html


def test_the_detector_flags_faults_and_names_their_channel(detector):
    normal, faulty = waves(200, 8), waves(40, 9)
    faulty[:, 1, 8:14] += 900
    assert np.mean(detector.predict(normal) == 1) > 0.85
    assert_array_equal(detector.predict(faulty), -1)
    parts = detector.channel_scores(faulty)
    assert_allclose(parts.sum(axis=1), -detector.score_samples(faulty))
    assert np.mean(parts.argmax(axis=1) == 1) > 0.9
    blame = detector.explain(faulty[0])
    assert (blame.label, blame.table["channel"].iloc[0]) == ("an anomaly", "flow")
    assert blame.score == pytest.approx(parts[0].sum(), rel=1e-4)


def test_the_threshold_is_the_percentile_on_validation_or_all_series_and_a_new_one_is_saved(
    detector, tmp_path
):
    scores = -detector.score_samples(waves(200, 0))
    assert -detector.offset_ == pytest.approx(
        max(np.percentile(scores[160:], 99), np.percentile(scores, 99)), 1e-4
    )
    pickle.loads(pickle.dumps(detector)).set_params(percentile=75).calibrate(waves(100, 5)).save(
        tmp_path / "model"
    )
    assert np.mean(load_model(tmp_path / "model").predict(waves(100, 5)) == -1) == 0.25


def test_gaps_are_filled_and_a_longer_series_is_refused_rather_than_cut(detector):
    X = waves(3, 4)
    X[:, 0, 5] = np.nan
    assert np.isfinite(detector.score_samples([*X, X[0, :, :15]])).all()
    with pytest.raises(DataError, match="series of 30 samples, but the network takes 20"):
        detector.predict(list(waves(1, 0, length=30)))


def test_samples_are_new_series_in_the_original_units(generator):
    samples, real = generator.sample(500, random_state=0), waves(500, 9)
    assert samples.shape == real.shape
    assert_allclose((samples.mean((0, 2)) - real.mean((0, 2))) / real.std((0, 2)), 0, atol=0.3)
    assert_allclose(samples.std((0, 2)), real.std((0, 2)), rtol=0.3)
    assert_array_equal(samples, generator.sample(500, random_state=0))
    assert (
        generator.nearest_distances(samples, np.concatenate([waves(80, 0), waves(80, 1), waves(60, 2)])).min()
        > 0.01
    )
    assert generator.nearest_distances(real[:5], real).max() < 1e-6
    with pytest.raises(DataError, match="n must be a whole number"):
        generator.sample(10**9)


def test_each_ledger_is_its_rows_of_the_security_page(classifier, detector, generator):
    assert ledger(classifier) == documented("any job", "multiview")
    assert ledger(detector) == documented("any job", "anomaly")
    assert ledger(generator) == documented("any job", "timegan")


def test_saved_and_kept_models_give_the_same_results(classifier, detector, generator, tmp_path):
    results = [
        (classifier, lambda model: model.predict_proba(planted(5, 3)[0])),
        (detector, lambda model: model.decision_function(waves(5, 3))),
        (generator, lambda model: model.sample(5, 0)),
    ]
    for model, result in results:
        model.save(tmp_path / "model")
        assert load_model(tmp_path / "model").get_params() == model.get_params() | {"federation": None}
        for path in (tmp_path / "model", model.federation.model_path(model.report_.job_id)):
            assert_array_equal(result(load_model(path)), result(model))


def test_a_method_is_refused_unless_allowed_by_name_and_with_three_parties(labelled):
    X, y = planted(12, 0)
    with pytest.raises(RefusedError, match="--method: it may not be used for timegan"):
        FedTimeGAN(labelled).fit(X)
    with pytest.raises(RefusedError, match="--method: it may not be used for autoencoder"):
        FedAnomalyDetector(labelled, decoupled=False).fit(X)
    with pytest.raises(RefusedError, match=r"needs 3 parties .* only P0 and north"):
        FedMultiViewClassifier(labelled, partners=["north"]).fit(X, y)
    with (
        LocalFederation({"north": (X, y), "south": (X, y)}) as usual,
        pytest.raises(RefusedError, match="multiview"),
    ):
        FedMultiViewClassifier(usual).fit(X, y)


def test_a_partner_that_is_left_out_does_not_count_as_the_third():
    with pytest.warns(UserWarning, match="south holds back"):
        federation = LocalFederation(
            {"north": (waves(9, 1), None), "south": (waves(2, 2), None)}, methods="anomaly"
        )
    with federation, pytest.raises(RefusedError, match="needs 3 parties"):
        FedAnomalyDetector(federation).fit(waves(9, 0))


def test_a_method_without_labels_is_told_no_class_names(labelled):
    model = FedAnomalyDetector(labelled, **TINY).fit(*planted(12, 0))
    assert {label.name for party in model._saved_result().job.parties for label in party.classes} == {""}


@pytest.mark.parametrize("classifier", [FedShapeletClassifier, FedMultiViewClassifier])
def test_a_classifier_needs_labels_at_every_party(unlabelled, classifier):
    with pytest.raises(
        DataError, match=r"takes labelled series, but (north|south) has series without labels"
    ):
        classifier(unlabelled).fit(waves(8, 0), [0, 1] * 4)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"local_steps": 1}, "local_steps must be a whole number from 5"),
        ({"decoupled": "no"}, "decoupled must be True or False"),
        ({"n_rounds": 1000, "local_steps": 10_000, "width": 256}, "rounds × steps .* past the limit"),
    ],
)
def test_bad_parameters_are_refused_at_once(unlabelled, parameters, message):
    with pytest.raises(DataError, match=message):
        FedAnomalyDetector(unlabelled, **parameters).fit(waves(8, 0))


def test_a_node_checks_a_companion_s_parameters_itself():
    mixed, single_steps = FedTimeGAN().method(), FedTimeGAN().method()
    mixed.MergeFrom(FedShapeletClassifier().method())
    single_steps.rounds.steps = 1
    for method in (mixed, single_steps, pb.Method(timegan={})):
        with pytest.raises(DataError, match=r"only its own parameters|local_steps"):
            Recipe(method).check()


@pytest.mark.parametrize(
    "estimator",
    [
        FedMultiViewClassifier(n_rounds=1, local_steps=40, width=4, learning_rate=0.03),
        FedAnomalyDetector(**TINY, percentile=80),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_check_estimator(labelled, estimator):
    results = check_estimator(estimator.set_params(federation=labelled, partners=()), on_fail=None)
    assert [(one["check_name"], one["exception"]) for one in results if one["status"] == "failed"] == []


def test_the_command_line_trains_on_a_recording_without_labels(tmp_path):
    for seed, name in enumerate(("plant", "north", "south")):
        recording = pd.DataFrame(waves(1, seed, 400)[0].T, columns=CHANNELS)
        recording.to_csv(tmp_path / f"{name}.csv", index_label="time")
    partners = [f"--partner={name}={tmp_path / name}.csv" for name in ("north", "south")]
    settings = [f"--set={name}={value}" for name, value in TINY.items()]
    model, plant = tmp_path / "model", tmp_path / "plant.csv"
    fedtsc("fit", plant, "--model", "anomaly", "--window", 20, "--out", model, *partners, *settings)
    X, y = read_dataset(plant, label="none", window=20)
    printed = json.loads(fedtsc("predict", model, plant, "--json"))
    assert y is None
    assert_allclose(printed["score"], -load_model(model).score_samples(X))


def test_the_command_line_on_fitted_companions(classifier, detector, generator, tmp_path):
    np.savez(series := tmp_path / "waves.npz", X=waves(30, 7))
    np.savez(classes := tmp_path / "planted.npz", **dict(zip("Xy", planted(8, 7), strict=True)))
    for name, model in {"classifier": classifier, "detector": detector, "generator": generator}.items():
        model.save(tmp_path / name)
        file = classes if model is classifier else series
        fedtsc(
            "evaluate", tmp_path / name, file, "--report", tmp_path / "page.html", "--alone", tmp_path / name
        )
        assert "What the job revealed" in (tmp_path / "page.html").read_text()
    assert "with probability" in fedtsc("explain", tmp_path / "classifier", classes)
    assert "against a threshold" in fedtsc(
        "explain", tmp_path / "detector", series, "--plot", tmp_path / "why.png"
    )
    assert fedtsc("predict", tmp_path / "detector", series).startswith(
        "series,anomaly,score,part of =pressure,"
    )

    drawn = fedtsc("sample", tmp_path / "generator", "-n", 3, "--seed", 0)
    assert drawn.startswith("id,time,'=pressure,flow\n")
    (tmp_path / "drawn.csv").write_text(drawn)
    assert_allclose(
        read_dataset(tmp_path / "drawn.csv", label="none", channels=CHANNELS)[0], generator.sample(3, 0)
    )
    assert "predicts nothing" in fedtsc("predict", tmp_path / "generator", series, exit_code=3)
    assert "draws no series" in fedtsc("sample", tmp_path / "detector", exit_code=3)
    assert "none was given" in fedtsc("explain", tmp_path / "detector", exit_code=3)


HIDE_TORCH = """
from importlib.machinery import PathFinder

find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest: None if name == "torch" else find(name, *rest)
"""
WITHOUT_TORCH = """
from fedtsc_client import *
from fedtsc_node import LocalFederation
import sys

log = sys.argv[2].split()
with LocalFederation({"north": Events(log), "south": Events(log)}, methods="markov") as federation:
    print(len(FedMarkovMixture(federation).fit(log).chains_))
    for call in (lambda: FedTimeGAN(federation).fit([[1.0, 2.0]]), lambda: load_model(sys.argv[1])):
        try:
            call()
        except SetupError as error:
            print(error)
"""


def test_the_core_and_the_mixture_run_without_pytorch(generator, tmp_path, monkeypatch, new_interpreters):
    generator.save(tmp_path / "model")
    (tmp_path / "sitecustomize.py").write_text(HIDE_TORCH)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    command = [sys.executable, "-c", WITHOUT_TORCH, tmp_path / "model", " ".join(alarms(3000, 0))]
    lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
    assert lines[0] == "2"
    assert ["needs PyTorch" in line for line in lines[1:]] == [True, True]
    with LocalFederation({}) as federation, pytest.raises(RefusedError, match="P0 needs PyTorch"):
        FedTimeGAN(federation).fit(waves(8, 0))
