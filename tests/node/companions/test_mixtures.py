"""The mixture of Markov chains, and event logs."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fedtsc_client import DataError, Events, FedMarkovMixture, RefusedError, connect, load_model, read_events
from fedtsc_node import LocalFederation
from fedtsc_node.companions import markov
from fedtsc_node.companions.partitions import best_partition

from support.nodes import federation as real_nodes
from support.nodes import fedtsc
from support.openings import documented, ledger
from support.parties import Parties
from support.samples import CHAINS, alarms, planted

STICKY = ((0.9, 0.1), (0.3, 0.7))


def sets(chains):
    return [set(states) for states in chains]


@pytest.fixture(scope="module")
def federation():
    # One partner shouts, and the other has two logs and an event that P0 does not know.
    north = [event.upper() for event in alarms(6000, 1)]
    south = [alarms(3000, 2), [*alarms(2000, 3), "a secret fault"]]
    with LocalFederation({"north": Events(north), "south": Events(south)}, methods=["markov"]) as federation:
        yield federation


@pytest.fixture(scope="module")
def model(federation):
    return FedMarkovMixture(federation).fit(alarms(60, 0))


def test_chains_transitions_and_selection_come_from_the_partners_counts(model):
    assert (sets(model.chains_), model.selection_rule_) == (sets(CHAINS), "fixed")
    assert_allclose(model.selection_, [[0.7, 0.3]] * 2, atol=0.02)
    transitions = pd.DataFrame(model.transitions_, model.states_, model.states_)
    for states in CHAINS:
        cycle = 0.2 * np.eye(len(states)) + 0.8 * np.roll(np.eye(len(states)), 1, axis=1)
        assert_allclose(transitions.loc[states, states], cycle, atol=0.07)
    entropy = -(np.log([0.7, 0.3, 0.8, 0.2]) @ [0.7, 0.3, 0.8, 0.2])
    assert model.score(alarms(20_000, 9)) == pytest.approx(-entropy, abs=0.03)


def test_only_the_counts_are_opened_and_a_partner_s_events_and_length_stay_private(model):
    assert ledger(model) == documented("any job", "markov")
    assert b"secret" not in model._result
    assert {party.length for party in model._saved_result().job.parties} == {1}


def test_the_partners_rare_or_own_pairs_are_hidden_however_often_p0_has_them(monkeypatch):
    opened, reveal = {}, markov.reveal
    monkeypatch.setattr(markov, "reveal", lambda x, what: opened.setdefault(x.group.me, reveal(x, what)))
    # Of the partners' pairs, aa is common, ab and ba are rare, and cc is one partner's alone.
    logs = ["abc" * 50, "abab" + "a" * 7 + "c" * 30, "cabab" + "a" * 6]
    with Parties(3) as parties:
        parties.run_job(
            markov.train, [(Events(list(log)), None) for log in logs], FedMarkovMixture().method()
        )
    assert_array_equal(opened[0], [[3, 0, 0], [0, 0, 0], [0, 0, 0]])
    # The 11 pairs aa are opened as 3 fours.
    assert opened[1].size == opened[2].size == 0


def test_no_floor_tells_apart_two_sums_that_round_alike():
    def opened(total, floor):
        own = [0, 3, total - 3]
        return parties.run(lambda g: markov._partners_counts(g, np.array([own[g.me]]), floor))[0].tolist()

    with Parties(3) as parties:
        for floor in (5, 7, 8, 10):
            assert opened(6, floor) == opened(9, floor) == [8 * (floor == 5)]


def test_pairs_span_neither_sequences_nor_unknown_events():
    sequences = np.array([[0, 1, -1, 0, 0], [1, 1, np.nan, np.nan, np.nan]])
    assert_array_equal(markov.pair_counts(sequences, 2), [[1, 1], [0, 1]])


def test_dependent_selection_is_found_or_may_be_chosen(federation):
    alone = FedMarkovMixture(federation, partners=[]).fit(alarms(10_000, 0, STICKY))
    assert (sets(alone.chains_), alone.selection_rule_) == (sets(CHAINS), "dependent")
    assert_allclose(alone.selection_, STICKY, atol=0.03)
    alone.set_params(selection="fixed", n_chains=3).fit(alarms(2000, 0, STICKY))
    assert (len(alone.chains_), alone.selection_rule_) == (3, "fixed")


@pytest.mark.parametrize("dependent", [False, True])
@pytest.mark.parametrize("chains", [1, 2, 3, 4])
def test_a_planted_partition_is_recovered_from_its_counts(chains, dependent):
    rng = np.random.default_rng(chains)
    chain_of = rng.permutation(np.repeat(np.arange(chains), 5))
    together, selection = chain_of[:, None] == chain_of, rng.dirichlet(np.full(chains, 4), chains)
    selection = selection if dependent else selection[[0] * chains]
    weights = rng.random(together.shape) ** 2 * together
    transitions = weights / weights.sum(axis=1, keepdims=True)
    shares = np.linalg.matrix_power(transitions, 200).diagonal()
    steps = selection[chain_of][:, chain_of] * np.where(together, transitions, shares)
    pairs = rng.poisson(100_000 * np.linalg.matrix_power(steps, 200)[0][:, None] * steps)
    found, rule = best_partition(pairs, 0, [False, True])
    assert_array_equal(found[:, None] == found, together)
    assert rule == (dependent and chains > 1)


def test_decompose_splits_a_sequence_into_its_threads(model, tmp_path):
    model.save(tmp_path / "model")
    decomposition = load_model(tmp_path / "model").decompose(["open", "hot", "$x$", "Flow ", "fan"])
    assert decomposition.threads == [["open", "Flow "], ["hot", "fan"]]
    assert_array_equal(decomposition.chains, [0, 1, -1, 0, 1])
    assert decomposition.plot()._repr_png_().startswith(b"\x89PNG")


def test_states_that_only_partners_have_can_be_named(federation):
    model = FedMarkovMixture(federation, states=CHAINS[1]).fit(CHAINS[0])
    assert sets(model.chains_) == sets(CHAINS)
    with pytest.warns(UserWarning, match="partners added no counts"):
        assert FedMarkovMixture(federation).fit([7]).chains_ == [[7]]


@pytest.mark.parametrize(
    ("log", "parameters", "message"),
    [
        ([], {}, "non-empty sequence"),
        ("abc", {}, "non-empty sequence"),
        (["a", ["b"]], {}, "has both"),
        (["a", None], {}, "event 1 has no label"),
        (np.ones((2, 1, 3)), {}, "single events"),
        (list(range(300)), {}, "300 kinds of event, past the limit of 256"),
        (["a", "b"], {"n_chains": 3}, "more than the 2 kinds"),
        (["a", "b"], {"states": "c"}, "states must be a list"),
    ],
)
def test_bad_logs_get_a_message(federation, log, parameters, message):
    with pytest.raises(DataError, match=message):
        FedMarkovMixture(federation, **parameters).fit(log)


def test_an_owner_s_floor_on_counts_holds(federation):
    with pytest.raises(RefusedError, match="--min-support: min_support must be at least 5"):
        FedMarkovMixture(federation, min_support=1).fit(alarms(60, 0))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("event\nb\na b\n", [["b", "a b"]]),
        ("\ufeffAlarm log\r\n\r\nTime;Alarm;Note\r\n2,5;007;x\r\n1,5;NA;\r\n;;\r\n", [["NA", "007"]]),
        ("case,timestamp,activity\n1,2024-01-02,b\n2,2024-01-01,c\n1,2024-01-01,a\n", [["a", "b"], ["c"]]),
        ("time\tevent\n1\tTrip\n1\ttrip \n1\tTrip\n1\treset\n", [["Trip", "Trip", "Trip", "reset"]]),
    ],
)
def test_logs_as_people_save_them(tmp_path, content, expected):
    (tmp_path / "log.csv").write_text(content, "utf-8", newline="")
    assert read_events(tmp_path / "log.csv").sequences == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("time,what\n1,a\n", "name the one with the events"),
        ("time,event\n1,a\n2,\n", "line 3 has no event"),
        ("id,event\n1,a\n2,b\n", "every row has an id of its own"),
        ("time,event\n", "no events"),
    ],
)
def test_logs_that_cannot_be_read_get_a_message(tmp_path, content, message):
    (tmp_path / "log.csv").write_text(content)
    with pytest.raises(DataError, match=message):
        read_events(tmp_path / "log.csv")


def test_sheets_and_parquet_with_a_named_column(tmp_path):
    table = pd.DataFrame({"time": [2, 1], "what": ["b", "a"]})
    table.to_excel(tmp_path / "log.xlsx", index=False)
    table.to_parquet(tmp_path / "log.parquet")
    for name in ("log.xlsx", "log.parquet"):
        assert read_events(tmp_path / name, "What").sequences == [["a", "b"]]


def test_organisations_allow_check_train_and_decompose_from_the_command_line(tmp_path):
    with real_nodes(tmp_path) as nodes:
        for seed, node in enumerate(nodes):
            log = pd.DataFrame({"alarm": alarms(3000, seed)}).replace("hot", "=hot")
            log.to_csv(file := tmp_path / f"{node.name}.csv", index_label="time")
            terms = ("--allow", "plant", "--with", "north", "--with", "south")
            assert "7 kinds of event" in fedtsc(
                "data", "add", node.folder, "alarms", file, "--layout=events", *terms
            )
        plant, model = nodes[0].folder, tmp_path / "model"
        fit = ("fit", "--node", plant, "--dataset", "alarms", "--model", "markov", "--out", model)
        assert "may not be used for markov" in fedtsc(*fit, exit_code=4)
        for node in nodes[1:]:
            for dataset in ("alarms", "vibration"):
                fedtsc("data", "terms", node.folder, dataset, "--method", "markov", "--method", "shapelets")
        assert "PROBLEM" not in fedtsc("node", "check", plant, "--dataset", "alarms", "--method", "markov")
        job = json.loads(fedtsc(*fit, "--json"))["job_id"]
        assert "plant: how often each event follows" in fedtsc("jobs", "show", nodes[1].folder, job)
        with pytest.raises(DataError, match=r"takes an event log, but \w+ has labelled series"):
            FedMarkovMixture(connect(plant), "vibration").fit(alarms(60, 0))
        with pytest.raises(DataError, match=r"takes labelled series, but \w+ has an event log"):
            nodes[0].fit("alarms", planted(8, 0))
    printed = fedtsc("predict", model, file)
    assert printed.startswith("sequence,position,event,chain\n")
    assert ",'=hot,1\n" in printed
    assert "3,000 events, 0 of them unknown" in fedtsc(
        "explain", model, file, "--plot", tmp_path / "threads.png"
    )
    assert "share of unknown events: 0" in fedtsc("evaluate", model, file, "--report", tmp_path / "page.html")
