"""The one benchmark harness that is built on the transport's insides."""

import subprocess
import sys
from pathlib import Path

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"


def test_the_kernels_harness_sets_up_a_pair_s_keys():
    code = "import kernels, pair; print(pair.run_pair(kernels.nothing)[2])"
    sent = subprocess.check_output([sys.executable, "-c", code], cwd=BENCHMARKS, timeout=120)
    assert 1e6 < int(sent) < 2e6
