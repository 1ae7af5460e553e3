"""Many jobs with random kills, resets and damaged files.

None may hang, give a wrong model or be lost to a reset, and memory, descriptors and threads must not grow.

python tests/soak.py [JOBS]   (Linux; not part of `make test`)
"""

import os
import random
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from pathlib import Path

import numpy as np

from fedtsc_client import FedTSCError

from support.nodes import behind_proxies, eventually, federation
from support.samples import planted

HANG_SECONDS = 90
CHANCES = {"nothing": 0.3, "reset": 0.35, "kill": 0.1, "damage": 0.25}
LONGEST_RESET_SECONDS = 10
DAMAGED = ("datasets/vibration/series.pb", "datasets/vibration/terms.json", "peers/north.json", "node.key")


def footprint(node):
    process = Path(f"/proc/{node.daemon.pid}")
    megabytes = int((process / "statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6
    return megabytes, len(os.listdir(process / "fd")), len(os.listdir(process / "task"))


@contextmanager
def damaged(file, rng):
    whole = file.read_bytes()
    cut = rng.randrange(len(whole) - 40)
    file.write_bytes(rng.choice([b"", whole[:cut], whole[:cut] + bytes(32) + whole[cut + 32 :]]))
    yield
    file.write_bytes(whole)


@contextmanager
def killed(node):
    with node.daemon:
        node.daemon.kill()
    yield
    node.start()


@contextmanager
def reset(proxies, rng):
    seconds = rng.uniform(0, LONGEST_RESET_SECONDS)
    for proxy in rng.sample(proxies, rng.randint(1, len(proxies))):
        proxy.reset(seconds)
    yield
    # The next job's reset must not run on from this one.
    eventually(lambda: not any(proxy.is_down for proxy in proxies))


def one_job(nodes, proxies, rng, pool):
    """What was done to it, and how it ended."""
    # north is never harmed, so whatever it leaks adds up. It starts half of the jobs.
    plant, north, south = nodes
    (trouble,), victim = rng.choices(list(CHANCES), list(CHANCES.values())), rng.choice([plant, south])
    fit = pool.submit(rng.choice([plant, north]).fit, n_steps=4)
    time.sleep(rng.choice([0, rng.uniform(0, 0.1), rng.uniform(0, 1.5)]))
    harm = {
        "nothing": nullcontext,
        "reset": lambda: reset(proxies, rng),
        "kill": lambda: killed(victim),
        "damage": lambda: damaged(victim.folder / rng.choice(DAMAGED), rng),
    }
    with harm[trouble]():
        try:
            assert fit.result(HANG_SECONDS).score(*planted(100, 9)) > 0.9, "a wrong model"
        except FedTSCError as error:
            assert trouble in ("kill", "damage"), f"lost to {trouble}: {error}"
            assert victim.name in str(error), error
            return trouble, "failed, naming the party"
    return trouble, "finished"


def main(jobs):
    rng, outcomes, footprints, proxies = random.Random(0), Counter(), [], []
    pool = ThreadPoolExecutor(1)

    def prepare(nodes):
        proxies.extend(behind_proxies(nodes))

    with (
        tempfile.TemporaryDirectory() as root,
        federation(Path(root), (True, True, False), None, prepare) as nodes,
    ):
        for _ in range(jobs):
            outcomes[one_job(nodes, proxies, rng, pool)] += 1
            assert eventually(lambda: not any(node.running() for node in nodes), HANG_SECONDS), "a job hangs"
            footprints.append(footprint(nodes[1]))

    quarters = np.array([np.median(part, axis=0) for part in np.array_split(footprints, 4)])
    for (trouble, outcome), count in sorted(outcomes.items()):
        print(f"{trouble}: {count} {outcome}")
    for name, by_quarter in zip(("MB", "descriptors", "threads"), quarters.T, strict=True):
        print(f"north's {name} in each quarter of the run: {by_quarter.round().tolist()}")
    assert np.all(quarters[3] <= quarters[1] * 1.15 + 2), "growth"


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
