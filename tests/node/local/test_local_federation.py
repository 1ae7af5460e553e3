"""LocalFederation's processes start from any kind of program, and never outlive it."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from fedtsc_client import FedAnomalyDetector, FedShapeletClassifier, JobError, SetupError
from fedtsc_node import LocalFederation

from support.nodes import eventually
from support.samples import QUICK, planted, waves

pytestmark = pytest.mark.usefixtures("new_interpreters")

UNGUARDED_SCRIPT = """
import sys, numpy as np
from fedtsc_client import FedShapeletClassifier
from fedtsc_node import LocalFederation
X, y = np.random.default_rng(0).normal(size=(8, 20)), [0, 1] * 4
federation = LocalFederation({"north": (X, y)})
FedShapeletClassifier(federation, n_candidates=1, n_steps=1).fit(X, y)
print(federation.folder, *federation.pids.values(), flush=True)
sys.stdin.read()
"""


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")")[1].split()[0] != "Z"
    except FileNotFoundError, ProcessLookupError:
        return False


@pytest.mark.parametrize("killed", [False, True])
def test_a_script_with_no_guard_leaves_nothing_behind(tmp_path, killed):
    (tmp_path / "script.py").write_text(UNGUARDED_SCRIPT)
    command = [sys.executable, "script.py"]
    with subprocess.Popen(
        command, cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as script:
        folder, *pids = script.stdout.readline().split()
        assert len(pids) == 2
        assert all(map(alive, pids))
        if killed:
            script.kill()
    assert eventually(lambda: not any(map(alive, pids)) and not Path(folder).parent.exists())


def test_leaving_the_block_by_an_error_stops_the_daemons():
    with pytest.raises(KeyError), LocalFederation({"north": planted(6, 0)}) as federation:
        assert list(federation.pids) == ["P0", "north"]
        raise KeyError
    assert not any(map(alive, federation.pids.values()))
    with pytest.raises(SetupError):
        FedShapeletClassifier(federation).fit(*planted(6, 0))


def test_a_dead_partner_is_named():
    with LocalFederation({"north": planted(6, 0), "south": planted(6, 1)}) as federation:
        os.kill(federation.pids["south"], signal.SIGKILL)
        with pytest.raises(JobError, match="south"):
            FedShapeletClassifier(federation, **QUICK).fit(*planted(6, 0))
        FedShapeletClassifier(federation, partners=["north"], **QUICK).fit(*planted(6, 0))


def test_a_daemon_imports_pytorch_once_a_job_needs_it():
    with LocalFederation({}) as federation:
        detector = FedAnomalyDetector(federation, n_rounds=1, local_steps=5, width=4).fit(waves(20, 0))
    assert detector.predict(waves(3, 1) * 9).tolist() == [-1] * 3
