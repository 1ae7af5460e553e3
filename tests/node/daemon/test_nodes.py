"""Joining, routes, who may call what, and the preflight, with real daemons."""

import datetime
import os
import re
import stat
import subprocess
import time
from types import SimpleNamespace

import grpc
import pytest

from fedtsc_client import FedShapeletClassifier, JobError, RefusedError, SetupError, connect
from fedtsc_client.wire import codec
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_client.wire.channels import TLS_NAME, Credentials, open_channel
from fedtsc_client.wire.fedtsc_pb2_grpc import OperatorStub, PeerStub
from fedtsc_node.cli import preflight
from fedtsc_node.jobs import coordinator
from fedtsc_node.store import folder
from fedtsc_node.store.folder import NodeFolder
from fedtsc_node.store.identity import new_credentials

from support.nodes import FEDTSC, TINY, Node, federation, fedtsc, free_port
from support.proxy import Proxy
from support.samples import planted


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    dead_proxy = f"http://127.0.0.1:{free_port()}"
    proxied = os.environ | dict.fromkeys(
        ("grpc_proxy", "https_proxy", "http_proxy", "HTTPS_PROXY"), dead_proxy
    )
    with federation(
        tmp_path_factory.mktemp("nodes"), env=proxied | {"no_proxy": "", "NO_PROXY": ""}, link_seconds=8
    ) as nodes:
        yield nodes
        assert [node.stop() for node in nodes] == [0, 0, 0]


@pytest.mark.parametrize("initiator", [0, 1])
def test_any_allowed_node_can_be_p0_and_proxy_variables_are_ignored(nodes, initiator, monkeypatch):
    monkeypatch.setenv("grpc_proxy", f"http://127.0.0.1:{free_port()}")
    model = FedShapeletClassifier(
        federation=connect(nodes[initiator].folder), dataset="vibration", **TINY
    ).fit()
    assert model.report_.series == {"plant": 10, "north": 10, "south": 10}
    assert next(iter(model.report_.series)) == nodes[initiator].name
    assert model.score(*planted(60, 9)) > 0.9


@pytest.mark.parametrize(
    ("inbound", "relayed"),
    [((True, False, False), ["south"]), ((True, True, False), []), ((False, True, True), [])],
)
def test_parties_with_no_inbound_port(tmp_path, inbound, relayed):
    with federation(tmp_path, inbound) as (plant, north, _):
        assert plant.fit().score(*planted(60, 9)) > 0.9
        assert north.last_outcome()["relayed"] == relayed
        assert "PROBLEM" not in fedtsc("node", "check", plant.folder, "--dataset", "vibration")
        assert "PROBLEM" not in fedtsc("node", "check", north.folder)


def test_partners_that_cannot_reach_each_other_fall_back_to_p0(nodes):
    plant, north, south = nodes
    north.reach(south, f"127.0.0.1:{free_port()}")
    try:
        assert plant.fit().score(*planted(60, 9)) > 0.9
        assert south.last_outcome()["relayed"] == ["north"]
    finally:
        north.trust(south)


def test_keys_and_data_are_private_and_never_overwritten(nodes):
    own = nodes[0].folder
    for path in (own, *own.rglob("*")):
        assert path.name == "card.json" or not path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)
    assert "never overwritten" in fedtsc("node", "init", own, "--name", "x", exit_code=6)
    assert "frozen" in fedtsc(
        "data", "add", own, "vibration", own.parent / "plant-vibration.npz", exit_code=6
    )


def test_listening_and_advertised_addresses_are_separate(tmp_path):
    fedtsc(
        "node", "init", tmp_path / "n", "--name", "n", "--address", "n.example:7", "--listen", "127.0.0.1:8"
    )
    assert (NodeFolder(tmp_path / "n").card().address, NodeFolder(tmp_path / "n").listen) == (
        "n.example:7",
        "127.0.0.1:8",
    )


def operator_call_codes(channel):
    operator, request = (
        OperatorStub(channel),
        pb.FitRequest(dataset="vibration", alone=True).SerializeToString(),
    )
    calls = [
        lambda: next(operator.Fit(codec.split(request), timeout=20)),
        lambda: operator.ListRunning(pb.Nothing(), timeout=20),
        lambda: operator.Decide(pb.Decision(), timeout=20),
    ]
    codes = set()
    with channel:
        for call in calls:
            with pytest.raises(grpc.RpcError) as refusal:
                call()
            codes.add(refusal.value.code())
    return codes


def test_only_the_operator_may_make_the_operator_s_calls_and_only_on_loopback(nodes):
    plant, north = nodes[0], NodeFolder(nodes[1].folder)
    pinned = NodeFolder(plant.folder).card().certificate
    options = [("grpc.ssl_target_name_override", TLS_NAME), ("grpc.enable_http_proxy", 0)]
    local = (plant.folder / "endpoint").read_text()
    assert local.startswith("127.0.0.1:")
    no_certificate = grpc.secure_channel(local, grpc.ssl_channel_credentials(pinned), options)
    strangers = [open_channel(local, own, pinned) for own in (new_credentials(), north.credentials())]
    for channel in (no_certificate, *strangers):
        assert operator_call_codes(channel) == {grpc.StatusCode.UNAVAILABLE}
    operator = Credentials(*((plant.folder / f"operator.{kind}").read_bytes() for kind in ("key", "crt")))
    for own in (operator, north.credentials()):
        public = open_channel(plant.address, own, pinned)
        assert operator_call_codes(public) == {grpc.StatusCode.UNIMPLEMENTED}


def an_offer(plant):
    own = NodeFolder(plant.folder)
    request = pb.FitRequest(
        dataset="vibration", method=FedShapeletClassifier().method(), job_id=os.urandom(16)
    )
    return coordinator.propose(own, request, coordinator.own_data(own, request))


def failure_for(frames, sender, receiver):
    """What the receiver answers when the sender's certificate carries these frames."""
    certificate = NodeFolder(receiver.folder).card().certificate
    with open_channel(receiver.address, NodeFolder(sender.folder).credentials(), certificate) as channel:
        answers = PeerStub(channel).Connect(iter([*frames, pb.Frame(goodbye=True)]), timeout=20)
        return "".join(frame.failure.message for frame in answers)


def test_another_s_name_another_version_and_a_replay_are_refused(nodes):
    plant, north, south = nodes
    assert "only from the job's own initiator" in failure_for([pb.Frame(offer=an_offer(plant))], south, north)
    newer = an_offer(plant)
    newer.protocol_version = 99
    assert "north runs FedTSC 0.2.0 and speaks protocol version 6, but the job uses 99" in failure_for(
        [pb.Frame(offer=newer)], plant, north
    )

    replay = an_offer(plant)
    replay.job_id = bytes.fromhex(plant.fit().report_.job_id)
    north.stop()
    north.start()
    assert "never repeats one" in failure_for([pb.Frame(offer=replay)], plant, north)


def test_bad_frames_fail_their_own_job_only(nodes):
    plant, north, _ = nodes
    assert "out of order" in failure_for([pb.Frame(chunk=pb.Chunk())], plant, north)
    assert "not running that job" in failure_for([pb.Frame(join=b"none")], plant, north)
    assert "out of order" in failure_for([pb.Frame(offer=an_offer(plant)), pb.Frame(tally={})], plant, north)
    assert "other than the one" in failure_for(
        [pb.Frame(offer=an_offer(plant)), pb.Frame(job={})], plant, north
    )
    certificate = NodeFolder(north.folder).card().certificate
    for junk in (b"\xff" * 9, bytes(5 << 20)):
        with open_channel(north.address, NodeFolder(plant.folder).credentials(), certificate) as channel:
            frames = [pb.Frame(offer=an_offer(plant)).SerializeToString(), junk]
            with pytest.raises(grpc.RpcError):
                list(channel.stream_stream("/fedtsc.v1.Peer/Connect")(iter(frames), timeout=20))
        assert north.last_outcome()["outcome"] == "failed"
    assert plant.fit(partners=["north"]).score(*planted(60, 9)) > 0.9


def test_renewal_removal_and_each_certificate_problem_s_own_message(tmp_path):
    with federation(tmp_path) as (plant, north, south):
        fedtsc("node", "renew", north.folder)
        with pytest.raises(
            JobError, match=r"north at .* showed a certificate other than the one on its card"
        ):
            plant.fit()
        with pytest.raises(JobError, match=r"plant at .* turned this node's certificate away"):
            north.fit(partners=["plant"])
        assert "--renewed" in fedtsc("peers", "add", plant.folder, north.folder / "card.json", exit_code=6)
        plant.trust(north, options=["--renewed"])
        with pytest.raises(RefusedError, match="south and plant hold different cards for north"):
            plant.fit()
        south.trust(north, options=["--renewed"])
        plant.fit()

        fedtsc("peers", "remove", south.folder, "plant")
        with pytest.raises(JobError, match=r"south at .* turned this node's certificate away"):
            plant.fit()
        south.trust(plant)
        with pytest.raises(RefusedError, match=r"south refuses .* --allow"):
            plant.fit()

        folder._write_keys(
            north.folder, "north", north.address, new_credentials(datetime.timedelta(hours=-1))
        )
        plant.trust(north, options=["--renewed"])
        with pytest.raises(JobError, match="north's certificate has expired"):
            plant.fit()
        with pytest.raises(SetupError, match="has expired; run: fedtsc node renew"):
            north.fit()


def test_the_preflight_gives_a_fix_for_each_problem_and_costs_no_job(tmp_path):
    with federation(tmp_path) as (plant, north, south):
        assert fedtsc("node", "health", plant.folder) == "SERVING\n"
        plant.register("other", planted(6, 0))
        north.register("other", planted(6, 0, length=41), "--allow", "plant")
        south.register("other", planted(6, 0))
        (plant.folder / "node.key").chmod(0o644)
        report = fedtsc("node", "check", plant.folder, "--dataset", "other", exit_code=1)
        for expected in (
            "run: chmod",
            "north has series of length 41, but plant of 40",
            "south refuses a job on 'other' under its rule --allow",
        ):
            assert expected in report
        assert "0 of 10 jobs used" in fedtsc("data", "list", north.folder)
        south.stop()
        assert f"south at {south.address} does not answer; check" in fedtsc(
            "node", "check", plant.folder, exit_code=1
        )
        assert "start it with: fedtsc node serve" in fedtsc("node", "check", south.folder, exit_code=1)


def test_the_check_tells_a_dead_proxy_a_closed_port_and_a_wrong_clock_from_a_wrong_card(nodes, monkeypatch):
    plant, north, south = nodes
    plant.reach(north, Proxy(f"127.0.0.1:{free_port()}").address)
    south.reach(plant, closed := f"127.0.0.1:{free_port()}")
    monkeypatch.setattr(preflight, "time", SimpleNamespace(time=lambda: time.time() + 7200))
    try:
        report = fedtsc("node", "check", plant.folder, exit_code=1)
    finally:
        plant.trust(north)
        south.trust(plant)
    link, clock, inbound = (line for line in report.splitlines() if "PROBLEM" in line)
    assert re.search("north at .* does not answer; check that its daemon runs", link)
    assert "clock of south: it is 120 minutes from this node's" in clock
    assert f"inbound port, as south sees it: {closed} does not answer" in inbound


def test_a_certificate_that_is_not_valid_yet_is_blamed_on_a_clock(nodes, tmp_path, monkeypatch):
    plant = nodes[0]
    monkeypatch.setattr("fedtsc_node.store.identity._CLOCK_SKEW", datetime.timedelta(days=-2))
    plant.trust(Node(tmp_path, "early"))
    try:
        with pytest.raises(JobError, match=r"early's certificate is not valid until .* this node's clock"):
            plant.fit(partners=["early"])
        assert "not valid until" in fedtsc("node", "check", plant.folder, exit_code=1)
    finally:
        fedtsc("peers", "remove", plant.folder, "early")


def test_a_second_daemon_exits_with_an_error(nodes, tmp_path):
    fedtsc("node", "init", tmp_path / "other", "--name", "other", "--address", nodes[0].address)
    for own, message in [(tmp_path / "other", "the port is taken"), (nodes[0].folder, "already")]:
        second = subprocess.run([FEDTSC, "node", "serve", own], capture_output=True, text=True, timeout=60)
        assert second.returncode == 6
        assert message in second.stderr


def test_a_missing_folder_and_a_stopped_node_say_what_to_do(tmp_path):
    with pytest.raises(SetupError, match="not a node's folder"):
        connect(tmp_path / "nowhere")
    with pytest.raises(SetupError, match="fedtsc node serve"):
        Node(tmp_path, "idle").fit()
