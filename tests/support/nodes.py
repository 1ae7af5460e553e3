"""Nodes set up as organisations do it: with the `fedtsc` command."""

import itertools
import json
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from click.testing import CliRunner

from fedtsc_client import FedShapeletClassifier, connect
from fedtsc_node.cli import main
from fedtsc_node.store.folder import NodeFolder

from support.forking import forked_command
from support.proxy import Proxy
from support.samples import planted

FEDTSC = Path(sys.executable).with_name("fedtsc")
TINY = {"n_candidates": 32, "n_steps": 4, "random_state": 0}
ENDLESS = {"n_candidates": 8, "n_steps": 10_000}


def fedtsc(*arguments, exit_code=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result.output


# Below the range that the system hands out and apart for each test process, so none is taken meanwhile.
_PORTS = itertools.count(10_000 + os.getpid() % 100 * 200)


def free_port():
    for port in _PORTS:
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def eventually(condition, seconds=40, pause=0.1):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()) and time.monotonic() < deadline:
        time.sleep(pause)
    return outcome


class Node:
    def __init__(self, root, name, inbound=True, *options):
        self.name, self.folder, self.daemon = name, root / name, None
        self.address = f"127.0.0.1:{free_port()}" if inbound else None
        fedtsc(
            "node",
            "init",
            self.folder,
            "--name",
            name,
            *(["--address", self.address] if inbound else []),
            *options,
        )

    def trust(self, *others, options=()):
        for other in others:
            fedtsc("peers", "add", self.folder, other.folder / "card.json", *options)

    def reach(self, other, address):
        """Send this node's calls to `other` through another address."""
        card = self.folder / "peers" / f"{other.name}.json"
        card.write_text(json.dumps(json.loads(card.read_text()) | {"address": address}))

    def configure(self, **settings):
        """These apply from the daemon's next start."""
        file = self.folder / "node.json"
        file.write_text(json.dumps(json.loads(file.read_text()) | settings))

    def jobs_used(self, dataset="vibration"):
        return sum(NodeFolder(self.folder).datasets.terms(dataset).started.values())

    def register(self, name, data, *options):
        file = self.folder.parent / f"{self.name}-{name}.npz"
        np.savez(file, X=data[0], y=data[1])
        return fedtsc("data", "add", self.folder, name, file, *options)

    def start(self, env=None):
        """A daemon with an environment of its own is a new interpreter, since libraries read it on import."""
        log = self.folder.parent / f"{self.name}.log"
        if env is None:
            self.daemon = forked_command(["node", "serve", self.folder], log)
        else:
            with open(log, "ab") as file:
                command = [FEDTSC, "node", "serve", self.folder]
                self.daemon = subprocess.Popen(
                    command, stdout=subprocess.PIPE, stderr=file, text=True, env=env
                )
        assert "is serving" in self.daemon.stdout.readline()

    def stop(self):
        with self.daemon:
            self.daemon.terminate()
        return self.daemon.poll()

    def fit(self, dataset="vibration", data=None, **parameters):
        return FedShapeletClassifier(connect(self.folder), dataset, **TINY | parameters).fit(
            *data or planted(8, 7)
        )

    def running(self):
        return connect(self.folder).running()

    def job_in(self, phase):
        job = eventually(lambda: next((job for job, now in self.running().items() if phase in now), None))
        assert job, f"{self.name} never reached {phase!r}"
        return job

    def audit(self, job=None):
        entries = map(json.loads, (self.folder / "audit.jsonl").read_text().splitlines())
        return [entry for entry in entries if job in (None, entry["job"])]

    def last_outcome(self):
        assert eventually(lambda: not self.running())
        return next(entry for entry in reversed(self.audit()) if entry["event"] == "outcome")


@contextmanager
def federation(root, inbound=(True, True, True), env=None, prepare=lambda nodes: None, **settings):
    """plant, north and south, who all let plant and north train on "vibration", and release the model."""
    nodes = [Node(root, *both) for both in zip(("plant", "north", "south"), inbound, strict=True)]
    try:
        for index, node in enumerate(nodes):
            node.trust(*(other for other in nodes if other is not node))
            terms = ("--allow", "plant", "--allow", "north", "--with", "south", "--jobs", 1000)
            node.register("vibration", planted(10, index), *terms, "--release", "model")
            node.configure(**settings)
        prepare(nodes)
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda node: node.start(env), nodes))
        yield nodes
    finally:
        for node in nodes:
            if node.daemon:
                with node.daemon:
                    node.daemon.kill()


def behind_proxies(nodes):
    """Sends each node's calls to each other through a proxy of their own, and gives those."""
    proxies = []
    for caller, callee in itertools.permutations(nodes, 2):
        if callee.address:
            proxies.append(Proxy(callee.address))
            caller.reach(callee, proxies[-1].address)
    return proxies
