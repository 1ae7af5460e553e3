"""Parties that die, freeze, lose their network or their disk, and jobs that are cancelled."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from joblib import Parallel, delayed

from fedtsc_client import FedIntervalClassifier, JobError, RefusedError, connect, load_model
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.store.folder import NodeFolder
from fedtsc_node.transport.reaching import Route, reach

from support.nodes import ENDLESS, Node, eventually, federation, fedtsc
from support.proxy import Proxy
from support.samples import planted

PROMISED_SECONDS = 30


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    with federation(tmp_path_factory.mktemp("nodes"), link_seconds=8) as nodes:
        yield nodes


@pytest.fixture
def pool():
    with ThreadPoolExecutor() as pool:
        yield pool


def assert_all_well(nodes):
    assert eventually(lambda: not any(node.running() for node in nodes))
    assert nodes[0].fit().score(*planted(60, 9)) > 0.9


def assert_fails_everywhere(fit, witnesses, culprit):
    with pytest.raises(JobError, match=culprit):
        fit.result(PROMISED_SECONDS)
    for node in witnesses:
        outcome = node.last_outcome()
        assert outcome["outcome"] == "failed"
        assert culprit in outcome["reason"]


@pytest.mark.parametrize(("victim", "how"), [(2, signal.SIGKILL), (0, signal.SIGKILL), (1, signal.SIGTERM)])
def test_a_party_that_dies_is_named_and_frees_the_others(nodes, pool, victim, how):
    fit = pool.submit(nodes[0].fit, **ENDLESS)
    job = nodes[victim].job_in("training")
    nodes[victim].daemon.send_signal(how)
    assert_fails_everywhere(fit, nodes[:victim] + nodes[victim + 1 :], nodes[victim].name)
    assert nodes[victim].daemon.wait() == (0 if how == signal.SIGTERM else -how)
    nodes[victim].stop()
    nodes[victim].start()
    state = "failed" if how == signal.SIGTERM else "interrupted"
    assert f"Job {job}: {state}" in fedtsc("jobs", "show", nodes[victim].folder, job)
    assert_all_well(nodes)


def test_a_party_that_only_dials_out_and_is_cut_off_is_named_and_comes_back(tmp_path, pool):
    with federation(tmp_path, (True, False, False), link_seconds=8) as nodes:
        plant, _, south = nodes
        proxy = Proxy(plant.address)
        south.stop()
        south.reach(plant, proxy.address)
        south.start()
        fit = pool.submit(plant.fit, **ENDLESS)
        south.job_in("training")
        proxy.cut = True
        assert_fails_everywhere(fit, nodes[:2], "south")
        proxy.cut = False
        assert "plant" in south.last_outcome()["reason"]
        assert_all_well(nodes)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's always-full device")
def test_a_party_out_of_disk_is_named_and_opens_nothing_unaudited(nodes, pool):
    log = nodes[1].folder / "audit.jsonl"
    fit = pool.submit(nodes[0].fit, n_steps=30)
    nodes[1].job_in("training")
    kept = log.rename(log.with_name("kept"))
    log.symlink_to("/dev/full")
    try:
        assert_fails_everywhere(fit, [nodes[0], nodes[2]], "north cannot write its audit log: No space left")
    finally:
        kept.replace(log)
    assert_all_well(nodes)


def test_an_idle_party_behind_a_proxy_that_drops_idle_links_is_waited_for(nodes, pool):
    plant, north, _ = nodes
    proxy = Proxy(north.address, idle_seconds=4)
    plant.reach(north, proxy.address)
    north.register("slow", planted(10, 1), "--allow", "plant", "--ask", "--release", "model")
    try:
        fit = pool.submit(plant.fit, "slow", partners=["north"])
        job = north.job_in("approval")
        time.sleep(NodeFolder(north.folder).link_seconds + 2)
        assert proxy.connections == 1
        fedtsc("jobs", "approve", north.folder, job)
        assert fit.result().score(*planted(60, 9)) > 0.9
    finally:
        plant.trust(north)


@pytest.mark.parametrize("canceller", [0, 1])
def test_cancelling_in_every_state_leaves_no_worker(nodes, pool, canceller):
    plant, north, _ = nodes
    dataset = f"asks{canceller}"
    north.register(dataset, planted(60, 1, length=400), "--allow", "plant", "--ask", "--release", "model")
    big = {"n_candidates": 2000, "n_steps": 10_000}
    for phase, sizes in [("approval", big), ("keys", big), ("distances", big), ("training", ENDLESS)]:
        fit = pool.submit(
            lambda sizes=sizes: plant.fit(dataset, planted(8, 7, length=400), partners=["north"], **sizes)
        )
        job = north.job_in("approval")
        if phase != "approval":
            fedtsc("jobs", "approve", north.folder, job)
        if phase in ("distances", "training"):
            north.job_in(phase)
        fedtsc("jobs", "cancel", nodes[canceller].folder, job)
        assert_fails_everywhere(fit, nodes[:2], f"{nodes[canceller].name} cancelled the job")
    # A worker that was left behind would be computing, or would hold its job among the running ones.
    ticks = [cpu_ticks(node) for node in nodes]
    time.sleep(1)
    assert all(cpu_ticks(node) - before < 10 for node, before in zip(nodes, ticks, strict=True))
    assert_all_well(nodes)


@pytest.mark.parametrize("how", ["cancelled", "killed"])
def test_long_local_work_stops_when_the_job_does(nodes, pool, how):
    plant, north, _ = nodes
    north.register(how, planted(6, 1, length=20_000), "--allow", "plant", "--release", "model")
    model = FedIntervalClassifier(connect(plant.folder), how, partners=["north"], features="drcif")
    # Numba compiles catch22 on its first use, which nothing can interrupt.
    FedIntervalClassifier(connect(plant.folder), partners=[], features="drcif", n_estimators=1).fit(
        *planted(4, 0)
    )
    fit = pool.submit(model.fit, *planted(200, 7, length=20_000))
    job = plant.job_in("interval features")
    if how == "cancelled":
        fedtsc("jobs", "cancel", plant.folder, job)
        assert_fails_everywhere(fit, nodes[:2], "plant cancelled the job")
    else:
        north.daemon.kill()
        assert_fails_everywhere(fit, [plant], "north")
        north.stop()
        north.start()


def cpu_ticks(node):
    return sum(map(int, Path(f"/proc/{node.daemon.pid}/stat").read_text().rsplit(")")[1].split()[11:13]))


def test_a_job_cancelled_before_it_arrives_never_starts(nodes, monkeypatch):
    job_id = os.urandom(16)
    connect(nodes[0].folder).decide(job_id.hex(), pb.Decision.CANCEL)
    monkeypatch.setattr(os, "urandom", lambda size: job_id)
    with pytest.raises(RefusedError, match="cancelled that job already"):
        nodes[0].fit()


NOTEBOOK = """
import sys
from fedtsc_client import FedShapeletClassifier, connect
FedShapeletClassifier(connect(sys.argv[1]), "vibration", n_candidates=64, n_steps=int(sys.argv[2])).fit()
"""


def test_ctrl_c_cancels_everywhere(nodes):
    command = [sys.executable, "-c", NOTEBOOK, nodes[0].folder, "10000"]
    # A shell starts background programs with SIGINT ignored, which the child would inherit.
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as notebook:
        nodes[2].job_in("training")
        notebook.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in notebook.stderr.read()
    assert [node.last_outcome()["reason"] for node in nodes] == ["plant cancelled the job"] * 3


def test_a_notebook_that_dies_loses_nothing(nodes):
    with subprocess.Popen([sys.executable, "-c", NOTEBOOK, nodes[0].folder, "24"]) as notebook:
        job = nodes[0].job_in("training")
        notebook.kill()
    assert nodes[0].last_outcome()["outcome"] == "finished"
    path = fedtsc("jobs", "show", nodes[0].folder, job).split("Model: ")[1].strip()
    assert load_model(path).score(*planted(60, 9)) > 0.9


def test_jobs_at_the_same_time_do_not_mix(nodes, pool):
    for index, node in enumerate(nodes):
        X, y = planted(10, index)
        node.register("swapped", (X, 1 - y), "--allow", "north", "--with", "plant", "--with", "south")
    X, y = planted(8, 7)
    fits = [
        pool.submit(nodes[0].fit),
        pool.submit(nodes[1].fit, "swapped", (X, 1 - y)),
        pool.submit(nodes[0].fit),
    ]
    assert all(len(fit.result().report_.series) == 3 for fit in fits)
    assert [round(fit.result().score(*planted(60, 9)), 1) for fit in fits] == pytest.approx(
        [1, 0, 1], abs=0.11
    )


def test_a_daemon_survives_many_handshakes_at_once_while_its_peers_change(nodes, pool, tmp_path):
    _, north, south = nodes
    own, card = NodeFolder(north.folder).credentials(), NodeFolder(south.folder).card()

    def shake_hands(_):
        reach(Route("south", card.address, card.certificate, own)).close()

    handshakes = pool.map(shake_hands, range(1000))
    south.trust(Node(tmp_path, "east"))
    fedtsc("peers", "remove", south.folder, "east")
    list(handshakes)
    assert south.daemon.poll() is None


@pytest.mark.parametrize("backend", ["loky", "multiprocessing"])
@pytest.mark.filterwarnings("ignore:.*fork")
def test_joblib_works_after_the_sdk_has_connected(nodes, backend):
    model = nodes[0].fit(partners=["north"])
    scores = Parallel(2, backend=backend, timeout=120)(
        delayed(model.score)(*planted(60, seed)) for seed in (8, 9)
    )
    assert min(scores) > 0.9
