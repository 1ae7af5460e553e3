"""Three organisations' nodes: set-up, consent, and who may call what."""

import stat
import subprocess

import grpc
import pytest
from nodes import FEDTSC, Node, fedtsc
from samples import QUICK, planted

from fedtsc_client import FedShapeletClassifier, JobError, RefusedError, SetupError, connect
from fedtsc_client.series import LabelledSeries
from fedtsc_client.wire import codec
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_client.wire.channels import TLS_NAME, open_channel
from fedtsc_client.wire.fedtsc_pb2_grpc import OperatorStub, PeerStub
from fedtsc_node import coordinator
from fedtsc_node.folder import NodeFolder
from fedtsc_node.identity import new_credentials


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    root = tmp_path_factory.mktemp("nodes")
    nodes = [Node(root, name) for name in ("plant", "north", "south")]
    for index, node in enumerate(nodes):
        node.start()
        node.trust(*(other for other in nodes if other is not node))
        node.register("vibration", planted(10, index), "--allow", "plant", "--jobs", 100)
    yield nodes
    assert [node.stop() for node in nodes] == [0, 0, 0]


def fit(node, dataset="vibration", **parameters):
    return FedShapeletClassifier(connect(node.folder), dataset, **QUICK | parameters).fit(*planted(8, 7))


def test_training_between_organisations(nodes):
    model = FedShapeletClassifier(federation=connect(nodes[0].folder), dataset="vibration", **QUICK).fit()
    assert model.report_.series == {"plant": 10, "north": 10, "south": 10}
    assert model.score(*planted(60, 9)) > 0.9


def test_keys_and_data_are_private_and_never_overwritten(nodes):
    folder = nodes[0].folder
    for path in (folder, *folder.rglob("*")):
        assert path.name == "card.json" or not path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)
    assert "never overwritten" in fedtsc(
        "node", "init", folder, "--name", "x", "--address", "a:1", exit_code=1
    )
    file = folder.parent / "plant-vibration.npz"
    assert "frozen" in fedtsc("data", "add", folder, "vibration", file, exit_code=1)


def test_consent_is_denied_by_default_and_counted_across_restarts(nodes):
    plant, north, _ = nodes
    north.register("rare", planted(10, 1))
    for dataset in ("rare", "missing", "../vibration"):
        with pytest.raises(RefusedError, match=f"north has no data set named '{dataset}' that plant may use"):
            fit(plant, dataset, partners=["north"])
    fedtsc("data", "allow", north.folder, "rare", "plant", "--jobs", 1)
    fit(plant, "rare", partners=["north"])
    north.stop()
    north.start()
    with pytest.raises(RefusedError, match=r"north allows plant 1 job\(s\) on 'rare', and all are used"):
        fit(plant, "rare", partners=["north"])


def test_a_partner_does_not_show_which_of_p0_s_classes_it_has(nodes):
    plant, north, _ = nodes
    north.register("few", planted(7, 1, (0, 0, 0, 0, 0, 1, 2)), "--allow", "plant", "--declare", "3")
    method = FedShapeletClassifier(**QUICK)._method()
    series = LabelledSeries.check(*planted(8, 0), "plant").encode()
    request = pb.FitRequest(dataset="few", method=method, partners=["north"], series=series)
    declaration = connect(plant.folder).fit(request, lambda *_: None).job.parties[1]
    assert (declaration.series, [label.name for label in declaration.classes]) == (5, ["0", "1", "3"])


def call_fit(channel):
    request = pb.FitRequest(dataset="vibration", method=FedShapeletClassifier(**QUICK)._method(), alone=True)
    with channel, pytest.raises(grpc.RpcError) as refusal:
        next(OperatorStub(channel).Fit(codec.split(request.SerializeToString()), timeout=20))
    return refusal.value.code()


def test_only_the_operator_may_start_a_job(nodes):
    plant, north = nodes[0], NodeFolder(nodes[1].folder)
    pinned = NodeFolder(plant.folder).card().certificate
    options = [("grpc.ssl_target_name_override", TLS_NAME), ("grpc.enable_http_proxy", 0)]
    no_certificate = grpc.secure_channel(plant.address, grpc.ssl_channel_credentials(pinned), options)
    assert call_fit(no_certificate) == grpc.StatusCode.UNAVAILABLE
    assert call_fit(open_channel(plant.address, new_credentials(), pinned)) == grpc.StatusCode.UNAVAILABLE
    assert (
        call_fit(open_channel(plant.address, north.credentials(), pinned))
        == grpc.StatusCode.PERMISSION_DENIED
    )


def test_a_member_cannot_offer_a_job_in_another_s_name(nodes):
    plant, north, south = (NodeFolder(node.folder) for node in nodes)
    request = pb.FitRequest(dataset="vibration", method=FedShapeletClassifier()._method())
    offer = coordinator.propose(plant, request, coordinator.own_data(plant, request)).offer
    with open_channel(nodes[1].address, south.credentials(), north.card().certificate) as channel:
        answers = list(PeerStub(channel).Connect(iter([pb.Frame(offer=offer)]), timeout=20))
    assert [answer.failure.message for answer in answers] == [
        "north takes an offer only from the job's own initiator"
    ]


def test_a_node_with_another_certificate_is_not_trusted(nodes, tmp_path):
    east, stand_in = Node(tmp_path, "east"), Node(tmp_path, "stand-in")
    stand_in.trust(nodes[0])
    stand_in.start()
    card = east.folder / "card.json"
    card.write_text(card.read_text().replace(east.address, stand_in.address))
    nodes[0].trust(east)
    try:
        with pytest.raises(JobError, match="east"):
            fit(nodes[0], partners=["east"])
    finally:
        fedtsc("peers", "remove", nodes[0].folder, "east")
        stand_in.stop()


def test_a_second_daemon_exits_with_an_error(nodes, tmp_path):
    fedtsc("node", "init", tmp_path / "other", "--name", "other", "--address", nodes[0].address)
    for folder, message in [(tmp_path / "other", "the port is taken"), (nodes[0].folder, "already")]:
        second = subprocess.run([FEDTSC, "node", "serve", folder], capture_output=True, text=True, timeout=60)
        assert second.returncode == 1
        assert message in second.stderr


def test_a_missing_folder_and_a_stopped_node_say_what_to_do(tmp_path):
    with pytest.raises(SetupError, match="not a node's folder"):
        connect(tmp_path / "nowhere")
    with pytest.raises(SetupError, match="fedtsc node serve"):
        fit(Node(tmp_path, "idle"))


def test_demo_on_given_files(tmp_path):
    for name, (X, y) in {"TRAIN": planted(24, 0), "TEST": planted(40, 1)}.items():
        rows = ("\t".join(map(str, [label, *series[0]])) for series, label in zip(X, y, strict=True))
        (tmp_path / f"{name}.tsv").write_text("\n".join(rows))
    lines = fedtsc("demo", tmp_path / "TRAIN.tsv", tmp_path / "TEST.tsv").splitlines()
    table = {row[0]: row[1:3] for row in map(str.split, lines[3:6])}
    assert [table[way][0] for way in ("alone", "federated", "pooled")] == ["8", "24", "24"]
    assert float(table["federated"][1].rstrip("%")) > 90
