"""Many jobs with random kills: no hang, no wrong model, and no growth in memory, descriptors or threads.

python tests/soak.py [JOBS]   (Linux; not part of `make test`)
"""

import os
import random
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from fedtsc_client import JobError, SetupError

from support.nodes import eventually, federation
from support.samples import planted

HANG_SECONDS = 60
KILL_CHANCE = 0.3


def footprint(node):
    process = Path(f"/proc/{node.daemon.pid}")
    megabytes = int((process / "statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6
    return megabytes, len(os.listdir(process / "fd")), len(os.listdir(process / "task"))


def main(jobs):
    rng, outcomes, footprints, test = random.Random(0), Counter(), [], planted(100, 9)
    pool = ThreadPoolExecutor(1)
    with tempfile.TemporaryDirectory() as root, federation(Path(root), (True, True, False)) as nodes:
        # north is never killed, so whatever it leaks adds up. It starts half of the jobs.
        plant, north, south = nodes
        for _ in range(jobs):
            fit, victim = pool.submit(rng.choice([plant, north]).fit, n_steps=4), None
            if rng.random() < KILL_CHANCE:
                time.sleep(rng.uniform(0, 1.2))
                victim = rng.choice([plant, south])
                with victim.daemon:
                    victim.daemon.kill()
            try:
                assert fit.result(HANG_SECONDS).score(*test) > 0.9, "a wrong model"
                outcomes["finished"] += 1
            except (JobError, SetupError) as error:
                assert victim and victim.name in str(error), error
                outcomes[f"failed, naming {victim.name}"] += 1
            if victim:
                victim.start()
            assert eventually(lambda: not any(node.running() for node in nodes), HANG_SECONDS), "a job hangs"
            footprints.append(footprint(north))

    quarters = np.array([np.median(part, axis=0) for part in np.array_split(footprints, 4)])
    print(dict(outcomes))
    for name, by_quarter in zip(("MB", "descriptors", "threads"), quarters.T, strict=True):
        print(f"north's {name} in each quarter of the run: {by_quarter.round().tolist()}")
    assert np.all(quarters[3] <= quarters[1] * 1.15 + 2), "growth"


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
