"""Two-party kernels, beside SecretFlow SPU in the same run.

python benchmarks/kernels.py PYTHON_OF_SPU_ENVIRONMENT
"""

import json
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import workloads
from pair import run_pair

from fedtsc_client.models.features import shapelets as plain
from fedtsc_node.mpc.private_product import Factors, private_product
from fedtsc_node.mpc.products import multiply
from fedtsc_node.mpc.ranking import minima
from fedtsc_node.mpc.shared import Shared, to_ring, to_signed
from fedtsc_node.protocols.shapelets.distances import DISTANCE_BITS, least_distances

SERIES = 4000
ELEMENTS = 1_000_000
SHAPE = plain.WindowShape(0, workloads.SHAPELET_LENGTH, 1, True)


def windows_of(count, seed):
    return plain.Windows(workloads.walks(count, seed)[:, None], np.zeros(1), np.ones(1))


def shapelets():
    return windows_of(workloads.SHAPELETS, 0).matrix(SHAPE)[:-2, :, 0].T.astype(int)


def kernel(me):
    own = ([shapelets()], None) if me == 0 else (None, windows_of(SERIES, 1))
    groups, size = [(SHAPE, workloads.SHAPELETS)], (SERIES, workloads.SERIES_LENGTH)
    return lambda pair: least_distances(pair, groups, size, *own, lambda _: None).share


def exact_kernel(me):
    """As SPU runs it: a 32-bit ring, and no bit dropped."""
    values, windows, _ = workloads.fixed_point_kernel(SERIES)

    def protocol(pair):
        least = []
        for block in np.split(windows.reshape(workloads.WINDOWS, SERIES, -1), 5, axis=1):
            rows = block.reshape(-1, SHAPE.length)
            factors = Factors(1, *rows.shape, len(values), 12, 13)
            products = private_product(pair, rows if me else -2 * values.T, factors, 32)
            norms = (rows**2).sum(axis=1)[:, None] if me else (values**2).sum(axis=1)
            distances = products + Shared.sum_of(pair, norms, 32)
            least.append(minima([distances.reshape(workloads.WINDOWS, -1, len(values))])[0].share)
        return np.vstack(least)

    return protocol


def shares_of_operands(me, bits):
    masks = np.random.default_rng(0).integers(0, 2**64, (2, ELEMENTS), np.uint64)
    return to_ring(workloads.operands(ELEMENTS, bits)) - masks if me else masks


def product(me):
    x, y = shares_of_operands(me, 64)
    return lambda pair: multiply(Shared(pair, x, 64), Shared(pair, y, 64)).share


def minimum(me):
    shares = shares_of_operands(me, 31)
    return lambda pair: minima([Shared(pair, shares, 32)])[0].share


def nothing(me):
    return lambda pair: None


@cache
def spu(python, workload):
    with tempfile.TemporaryDirectory() as logs:
        command = [Path(python).absolute(), Path(__file__).with_name("spu_peer.py").resolve(), workload]
        output = subprocess.run(command, cwd=logs, check=True, capture_output=True, text=True).stdout
    return json.loads(output.splitlines()[-1])


def main():
    windows = SERIES * workloads.SHAPELETS * workloads.WINDOWS
    rounded = windows_of(SERIES, 1).least_distances(SHAPE, shapelets()) / 2**plain.DISTANCE_SHIFT
    exact = workloads.fixed_point_kernel(SERIES)[2]
    cases = [
        ("kernel, 14-bit distances", kernel, "kernel", windows, DISTANCE_BITS, rounded, 2),
        ("kernel, exact 32 bits", exact_kernel, "kernel", windows, 32, exact, 0),
        ("64-bit product", product, "product", ELEMENTS, 64, workloads.operands(ELEMENTS, 64).prod(0), 0),
        ("32-bit minimum", minimum, "minimum", ELEMENTS, 32, workloads.operands(ELEMENTS, 31).min(0), 0),
    ]
    # SPU is timed warm. "warm" is our traffic likewise: with all preprocessing, but without the keys' set-up.
    set_up = run_pair(nothing)[2]
    print(f"{'for each item':26}  FedTSC µs   bytes    warm   SPU µs   bytes  CPU ratio")
    for name, prepare, workload, items, bits, expected, tolerance in cases:
        shares, seconds, sent = run_pair(prepare)
        np.testing.assert_allclose(to_signed(shares[0] + shares[1], bits) - expected, 0, atol=tolerance)
        peer = spu(sys.argv[1], workload)
        print(
            f"{name:26} {1e6 * seconds / items:10.2f} {sent / items:7.1f} {(sent - set_up) / items:7.1f} "
            f"{1e6 * peer['cpu']:8.2f} {peer['bytes']:7.1f} {seconds / items / peer['cpu']:10.3f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
