"""Runs the compose file's own commands as local processes, with folders for volumes."""

import os
import subprocess
from pathlib import Path

import yaml

from support.nodes import FEDTSC, eventually, free_port

DEPLOY = Path(__file__).parents[1] / "deploy"


def test_the_compose_services_train_together(tmp_path):
    services, address = (
        yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"],
        f"127.0.0.1:{free_port()}",
    )
    env = os.environ | {"PATH": f"{FEDTSC.parent}{os.pathsep}{os.environ['PATH']}"}

    def local(service, command):
        places = {"/opt/demo": DEPLOY, "plant:7700": address, "0.0.0.0:7700": address}
        for volume, target, *_ in (entry.split(":") for entry in services[service]["volumes"]):
            places[target] = tmp_path / volume
            places[target].mkdir(exist_ok=True)
        return [
            next((f"{new}{word[len(old) :]}" for old, new in places.items() if word.startswith(old)), word)
            for word in command
        ]

    health = yaml.safe_load((DEPLOY / "Dockerfile").read_text().split("HEALTHCHECK")[1].split("CMD")[1])
    names = list(services["client"]["depends_on"])
    nodes = [subprocess.Popen(local(name, services[name]["command"]), env=env) for name in names]
    try:
        for name in names:
            # Each check is a new interpreter, so there is none before the daemon has a port.
            assert eventually((tmp_path / name / "node/endpoint").exists, 180)
            command = local(name, health)
            assert eventually(
                lambda c=command: subprocess.run(c, env=env, capture_output=True).returncode == 0,
                180,
                pause=2,
            )
        client = subprocess.run(
            local("client", services["client"]["command"]), env=env, capture_output=True, text=True
        )
    finally:
        for node in nodes:
            node.terminate()
    assert [node.wait() for node in nodes] == [0, 0, 0]
    assert "{'plant': 17, 'north': 17, 'south': 16}" in client.stdout, client.stderr
    assert float(client.stdout.split()[-1]) > 0.9
