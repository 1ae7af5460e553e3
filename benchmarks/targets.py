"""Start-up, prediction beside aeon, and growth with size. Whole fits are in whole_jobs.py.

python benchmarks/targets.py DATA_FOLDER [start predictions scaling]
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
import suite
from measuring import peak_bytes, timed

from fedtsc_node.local.baselines import deal, federation_of

SCALING_CANDIDATES = 128

# The peers hand over their whole model, so that is what they are compared with.
RELEASE = "model"


def start(data):
    shares = deal(*suite.load(data, "GunPoint")[0], 3)
    ready = min(timed(lambda: federation_of(shares).close()) for _ in range(3))
    command = [Path(sys.executable).with_name("fedtsc"), "--help"]
    helped = min(timed(lambda: subprocess.run(command, check=True, capture_output=True)) for _ in range(3))
    print(f"LocalFederation of three, started and stopped: {ready:.2f} s; fedtsc --help: {helped:.2f} s")


def predictions(data):
    """On SwedishLeaf. aeon has both cores, and compiled code."""
    from aeon.classification.dictionary_based import WEASEL
    from aeon.classification.interval_based import TimeSeriesForestClassifier
    from aeon.classification.shapelet_based import ShapeletTransformClassifier

    (X, y), (test, _) = suite.load(data, "SwedishLeaf")
    many = np.resize(test, (10_000, *test.shape[1:]))
    rivals = {
        "shapelet": lambda: ShapeletTransformClassifier(n_jobs=2, random_state=0),
        "weasel": lambda: WEASEL(support_probabilities=True, n_jobs=2, random_state=0),
        "interval": lambda: TimeSeriesForestClassifier(n_jobs=2, random_state=0),
    }
    for name, rival in rivals.items():
        # Enough series and classes to compile every function that the real fit uses.
        rival().fit(X[:40], np.arange(40) % 3).predict(X[:2])
        with federation_of(deal(X, y, 3), release=RELEASE) as federation:
            models = [suite.CLASSIFIERS[name](federation, random_state=0, progress=False), rival()]
            models[0].fit()
        models[1].fit(X, y)
        times = {
            "predict 1": [min(timed(model.predict, test[:1]) for _ in range(5)) for model in models],
            "predict 10,000": [timed(model.predict, many) for model in models],
        }
        for what, (ours, theirs) in times.items():
            print(
                f"{name:9} {what:15} {ours:8.4f} s, aeon {theirs:8.4f} s, ratio {ours / theirs:.3f}",
                flush=True,
            )


def scaling(data):
    """EEG segments. The long series join ten segments each. Shapelets use fewer candidates, to save time."""
    X, y = suite.eeg(data)
    inputs = {
        "1,150 series": (X[:1150], y[:1150]),
        "11,500 series": (X, y),
        "length 178": (X[:300], y[:300]),
        "length 1,780": (X[:3000].reshape(300, -1), y[:3000:10]),
    }
    for name in ("weasel", "interval", "shapelet"):
        costs = []
        for size, arrays in inputs.items():
            with federation_of(deal(*arrays, 3), release=RELEASE) as federation:
                model = suite.CLASSIFIERS[name](federation, random_state=0, progress=False)
                if name == "shapelet":
                    model.set_params(n_candidates=SCALING_CANDIDATES)
                report, peak = model.fit().report_, max(map(peak_bytes, federation.pids.values()))
            costs.append(np.array([report.cpu_seconds, report.bytes_sent]))
            growth = (
                ""
                if len(costs) % 2
                else ": {:.1f} times the CPU, {:.1f} times the bytes".format(*costs[-1] / costs[-2])
            )
            print(f"{name:9} {size:14} {report}, peak {peak / 1e6:,.0f} MB{growth}", flush=True)


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (start, predictions, scaling)}
    for part in sys.argv[2:] or PARTS:
        PARTS[part](sys.argv[1])
