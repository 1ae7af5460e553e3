"""The speed targets, each beside its peer in the same run. The two-party kernels are in kernels.py.

python benchmarks/targets.py DATA_FOLDER [start fits peers ensemble scaling]

"fits" is "peers" without the predictions, which take DrCIF several minutes.
"""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import suite
from measuring import peak_bytes, timed
from wide_area import add_wide_area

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


def fits(data):
    peers(data, predicting=False)


def peers(data, predicting=True):
    """Fit and predict on SwedishLeaf. aeon has all the series in the clear, both cores, and compiled code."""
    from aeon.classification.dictionary_based import WEASEL
    from aeon.classification.interval_based import DrCIFClassifier
    from aeon.classification.shapelet_based import ShapeletTransformClassifier

    (X, y), (test, _) = suite.load(data, "SwedishLeaf")
    many = np.resize(test, (10_000, *test.shape[1:]))
    rivals = {
        "shapelet": lambda: ShapeletTransformClassifier(n_jobs=2, random_state=0),
        "weasel": lambda: WEASEL(support_probabilities=True, n_jobs=2, random_state=0),
        "interval": lambda: DrCIFClassifier(n_jobs=2, random_state=0),
    }
    for name, rival in rivals.items():
        # Enough series and classes to compile every function that the real fit uses.
        rival().fit(X[:40], np.arange(40) % 3).predict(X[:2])
        with federation_of(deal(X, y, 3), release=RELEASE) as federation:
            models = [suite.CLASSIFIERS[name](federation, random_state=0, progress=False), rival()]
            times = {"fit": [timed(models[0].fit), timed(models[1].fit, X, y)]}
        if predicting:
            times["predict 1"] = [min(timed(model.predict, test[:1]) for _ in range(5)) for model in models]
            times["predict 10,000"] = [timed(model.predict, many) for model in models]
        for what, (ours, theirs) in times.items():
            print(
                f"{name:9} {what:15} {ours:8.4f} s, aeon {theirs:8.4f} s, ratio {ours / theirs:.3f}",
                flush=True,
            )


def ensemble(data):
    with federation_of(deal(*suite.load(data, "SwedishLeaf")[0], 3), release=RELEASE) as federation:
        add_wide_area(federation)
        began = time.perf_counter()
        report = suite.CLASSIFIERS["ensemble"](federation, random_state=0, progress=False).fit().report_
        print(f"ensemble on the wide-area link: {time.perf_counter() - began:.0f} s, {report}")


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
    PARTS = {part.__name__: part for part in (start, fits, peers, ensemble, scaling)}
    for part in sys.argv[2:] or [name for name in PARTS if name != "fits"]:
        PARTS[part](sys.argv[1])
