"""Times SecretFlow SPU (Cheetah, Ferret OT) on one workload. Runs in SPU's own environment.

Prints JSON with the CPU seconds and bytes of both parties for each item, over warm repeats.
"""

import json
import multiprocessing
import os
import socket
import sys
import time

import numpy as np
import workloads

REPEATS = 8
SERIES = 50
ELEMENTS = 100_000


def program(name):
    """The function, its inputs with their owners, the expected result, the ring, and the item count."""
    import jax.numpy as jnp

    if name == "product":
        a, b = workloads.operands(ELEMENTS, 64)
        return jnp.multiply, [(a, -1), (b, -1)], a * b, 64, ELEMENTS
    if name == "minimum":
        a, b = workloads.operands(ELEMENTS, 31)
        return jnp.minimum, [(a, -1), (b, -1)], np.minimum(a, b), 32, ELEMENTS

    def kernel(doubled, shapelet_norms, windows, window_norms):
        rest = (windows @ doubled + shapelet_norms + window_norms).reshape(workloads.WINDOWS, -1)
        while (half := len(rest) // 2) > 0:
            rest = jnp.vstack([jnp.minimum(rest[:half], rest[-half:]), rest[half:-half]])
        return rest[0]

    shapelets, windows, least = workloads.fixed_point_kernel(SERIES)
    inputs = [
        (-2 * shapelets.T, 0),
        ((shapelets**2).sum(1), 0),
        (windows, 1),
        ((windows**2).sum(1)[:, None], 1),
    ]
    return kernel, inputs, least.ravel(), 32, least.size * workloads.WINDOWS


def configuration(bits):
    from spu import libspu

    config = libspu.RuntimeConfig()
    settings = {
        "protocol": "CHEETAH",
        "field": f"FM{bits}",
        "max_concurrency": 1,
        "experimental_enable_colocated_optimization": True,
        "cheetah_2pc_config": {"ot_kind": "EMP_Ferret"},
    }
    config.ParseFromJsonString(json.dumps(settings))
    return config


def loopback_bytes():
    with open("/proc/net/dev") as table:
        return next(int(line.split()[1]) for line in table if line.strip().startswith("lo:"))


def party(rank, ports, bits, compiled, shares, results):
    from spu import api, libspu

    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    executable = libspu.Executable()
    executable.ParseFromString(compiled)
    description = libspu.link.Desc()
    description.recv_timeout_ms = description.http_timeout_ms = 300_000
    for index, port in enumerate(ports):
        description.add_party(str(index), f"127.0.0.1:{port}")
    link = libspu.link.create_brpc(description, rank)
    runtime = api.Runtime(link, configuration(bits))
    for name, share in zip(executable.input_names, shares, strict=True):
        runtime.set_var(name, share)
    # The first run sets up keys and is not counted.
    runtime.run(executable)
    link.barrier()
    start = np.array([time.process_time(), loopback_bytes()])
    for _ in range(REPEATS):
        runtime.run(executable)
    link.barrier()
    results.put((rank, runtime.get_var("out"), np.array([time.process_time(), loopback_bytes()]) - start))
    link.stop_link()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def main():
    os.environ.update(JAX_PLATFORMS="cpu", JAX_ENABLE_X64="1", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    from spu import api, libspu
    from spu.utils import frontend

    function, inputs, expected, bits, items = program(sys.argv[1])
    arrays = [np.ascontiguousarray(array, f"int{bits}") for array, _ in inputs]
    secret, names = libspu.Visibility.VIS_SECRET, [f"in{index}" for index in range(len(arrays))]
    executable, _ = frontend.compile(
        frontend.Kind.JAX, function, arrays, {}, names, [secret] * len(arrays), lambda _: ["out"]
    )
    io = api.Io(2, configuration(bits))
    shares = [io.make_shares(array, secret, owner) for array, (_, owner) in zip(arrays, inputs, strict=True)]

    context, ports = multiprocessing.get_context("spawn"), [free_port(), free_port()]
    results = context.Queue()
    for rank, own in enumerate(zip(*shares, strict=True)):
        arguments = (rank, ports, bits, executable.SerializeToString(), own, results)
        context.Process(target=party, args=arguments, daemon=True).start()
    _, outputs, costs = zip(*sorted(results.get(timeout=600) for _ in ports), strict=True)
    np.testing.assert_array_equal(io.reconstruct(list(outputs)), expected)
    runs = REPEATS * items
    print(json.dumps({"cpu": (costs[0][0] + costs[1][0]) / runs, "bytes": costs[0][1] / runs}))


if __name__ == "__main__":
    main()
