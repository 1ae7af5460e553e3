"""Nodes set up as organisations do it: with the `fedtsc` command."""

import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
from click.testing import CliRunner

from fedtsc_node.cli import main

FEDTSC = Path(sys.executable).with_name("fedtsc")


def fedtsc(*arguments, exit_code=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result.output


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Node:
    def __init__(self, root, name):
        self.name, self.folder, self.address = name, root / name, f"127.0.0.1:{free_port()}"
        self.daemon = None
        fedtsc("node", "init", self.folder, "--name", name, "--address", self.address)

    def trust(self, *others):
        for other in others:
            fedtsc("peers", "add", self.folder, other.folder / "card.json")

    def register(self, name, data, *options):
        file = self.folder.parent / f"{self.name}-{name}.npz"
        np.savez(file, X=data[0], y=data[1])
        return fedtsc("data", "add", self.folder, name, file, *options)

    def start(self):
        self.daemon = subprocess.Popen(
            [FEDTSC, "node", "serve", self.folder], stdout=subprocess.PIPE, text=True
        )
        assert "is serving" in self.daemon.stdout.readline()

    def stop(self):
        with self.daemon:
            self.daemon.terminate()
        return self.daemon.returncode
