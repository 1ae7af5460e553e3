"""A link's frames cross exactly once and in order, however its streams break."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node.transport.carrier import Carrier
from fedtsc_node.transport.link import Link

from support.nodes import eventually


def carry_badly(sender, receiver, rng, seen, done):
    """Each stream passes a few frames, and loses some more that were on their way."""
    while not done.is_set():
        stream = sender.attach(lambda: None)
        frames = sender.outgoing(stream)
        passed = [frame for _, frame in zip(range(rng.randint(1, 3)), frames, strict=False)]
        seen += [(frame.number, frame.chunk.data) for frame in passed if frame.HasField("chunk")]
        receiver.drain(stream, iter(passed[: rng.randint(0, 3)]))


@pytest.mark.parametrize("seed", range(3))
def test_frames_are_repeated_unchanged_and_delivered_once(seed, monkeypatch):
    monkeypatch.setattr("fedtsc_node.transport.carrier._HEARTBEAT_SECONDS", 0.001)
    monkeypatch.setattr("fedtsc_node.transport.carrier._TICK_SECONDS", 0.001)
    links, seen, done = [Link("b"), Link("a")], ([], []), threading.Event()
    carriers = [Carrier(link, 60) for link in links]

    def talk(side):
        for turn in range(50):
            for part in range(2):
                links[side].send(bytes([side, turn, part]))
            for part in range(2):
                assert links[side].receive(3).tolist() == [1 - side, turn, part]

    with ThreadPoolExecutor(4) as pool:
        try:
            for side in (0, 1):
                rng = random.Random(2 * seed + side)
                pool.submit(carry_badly, carriers[side], carriers[1 - side], rng, seen[side], done)
            list(pool.map(talk, (0, 1), timeout=60))
            assert eventually(lambda: not any(carrier._kept for carrier in carriers))
        finally:
            done.set()
    for sent in seen:
        assert len(sent) > len(set(sent)) == len(dict(sent)) == 100


def test_a_frame_that_cannot_be_handled_fails_the_link():
    link = Link("plant")
    link.on_relay = lambda relay: {}[relay.party]
    carrier = Carrier(link, 60)
    carrier.drain(carrier.attach(lambda: None), iter([pb.Frame(relay={"party": "secret"}, number=1)]))
    assert str(link.error) == "a frame from plant could not be handled (KeyError)"
