"""The checks that hold the layout in place. `make lint` runs the layers' own check on the real tree."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = ("fedtsc_client", "fedtsc_node")
SOURCES = [path for package in PACKAGES for path in (ROOT / package).rglob("*.py")]


@pytest.mark.parametrize(
    ("module", "wrong_import", "broken"),
    [
        ("fedtsc_node/policy/terms.py", "fedtsc_node.protocols.session", "import no protocol"),
        ("fedtsc_node/protocols/linear/logistic.py", "fedtsc_node.crypto.rlwe", "only through mpc"),
        ("fedtsc_client/explaining/overview.py", "fedtsc_client.estimators.base", "The client's layers"),
        ("fedtsc_node/jobs/state.py", "fedtsc_node.jobs.job", "No cycles"),
    ],
)
def test_a_wrong_import_fails_the_check_even_if_it_is_lazy(tmp_path, module, wrong_import, broken):
    for package in PACKAGES:
        shutil.copytree(ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("*.so", "*.pyc"))
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    with open(tmp_path / module, "a") as file:
        file.write(f"\nlazy import {wrong_import}\n")
    linter = Path(sys.executable).with_name("lint-imports")
    result = subprocess.run([linter, "--no-cache"], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 1
    assert f"{broken} BROKEN" in result.stdout


def using(pattern):
    return {str(path.relative_to(ROOT)) for path in SOURCES if re.search(pattern, path.read_text())}


def test_no_module_is_imported_by_a_name_that_the_check_cannot_see():
    # It finds only a package's own modules.
    assert using(r"import_module|__import__") == {"fedtsc_client/discovery.py"}


def test_only_one_module_writes_to_the_ledger():
    assert using(r"\.admit\(") == {"fedtsc_node/mpc/opening.py"}
