"""Methods as records: what is refused, and what each may open."""

import pytest

from fedtsc_client import DataError, FedEnsembleClassifier, FedIntervalClassifier, FedWeaselClassifier
from fedtsc_client.estimators.loading import estimator_for
from fedtsc_client.methods.catalogue import COMPANIONS, ENSEMBLE, FAMILIES, HEADS, METHODS
from fedtsc_client.methods.families import shapelets
from fedtsc_client.methods.families.words import Variant
from fedtsc_client.methods.recipe import Recipe
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.policy.terms import Terms
from fedtsc_node.training import catalogue

from support.nodes import fedtsc

FOREST = FedIntervalClassifier().method().forest
# Field 99, holding an empty message.
FROM_A_NEWER_RELEASE = b"\x9a\x06\x00"


def test_every_record_has_a_protocol_and_an_estimator():
    assert {*FAMILIES.values(), *HEADS.values(), *COMPANIONS.values()} == catalogue.RECORDS
    for name in METHODS:
        assert Recipe(estimator_for(name).method()).names == [name]
    assert len(Recipe(estimator_for(ENSEMBLE).method()).families) == 3


@pytest.mark.parametrize(
    ("method", "message"),
    [
        (pb.Method(), "needs features and a head"),
        (FAMILIES["intervals"].usual(), "needs features and a head"),
        (pb.Method(forest=FOREST), "needs features and a head"),
        (pb.Method(words=FAMILIES["words"].usual().words, forest=FOREST), "shapelets or intervals"),
        (
            pb.Method.FromString(FedWeaselClassifier().method().SerializeToString() + FROM_A_NEWER_RELEASE),
            "does not know",
        ),
    ],
)
def test_a_method_that_is_incomplete_or_unknown_is_refused(method, message):
    with pytest.raises(DataError, match=message):
        Recipe(method).check()


def test_the_commands_take_every_spelling_of_a_family(tmp_path):
    fedtsc("node", "init", tmp_path / "node", "--name", "plant")
    (tmp_path / "data.csv").write_text("label,t0,t1\n" + "x,1,2\ny,2,1\n" * 3)
    options = ("--method", "weasel", "--method", "shapelets")
    shown = fedtsc("data", "add", tmp_path / "node", "set", tmp_path / "data.csv", *options)
    assert "methods: words, shapelets" in shown
    assert "[shapelets|intervals|words|ensemble|multiview" in fedtsc("fit", "--help")
    assert "No such option" in fedtsc("fit", "--classifier", "words", exit_code=2)


def test_no_token_family_lifts_the_cap_on_labels_of_intervals():
    terms, alone = Terms(), FedIntervalClassifier(head="linear").method()
    padded = pb.Method(intervals=alone.intervals, linear=alone.linear, shapelets=shapelets.parameters(1))
    assert terms.most_labels(padded, 400) == terms.most_labels(alone, 400) == 300

    parties = [pb.Declaration(series=400, channels=1, length=100, most_labels=600)] * 2
    job = pb.Job(offer=pb.Offer(method=FedEnsembleClassifier(n_windows=1).method()), parties=parties)
    assert Variant(Recipe.of_job(job).sizes(job)).windows == 24
