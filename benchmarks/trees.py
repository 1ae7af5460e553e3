"""The cost of one shared tree, and what the F filter saves and loses.

python benchmarks/trees.py DATA_FOLDER
"""

import sys

import numpy as np
import suite
from pair import run_pair

from fedtsc_client import FedIntervalClassifier
from fedtsc_client.data.series import LabelledSeries
from fedtsc_client.methods.heads.forest import parameters as forest_parameters
from fedtsc_client.wire import fedtsc_pb2 as pb
from fedtsc_node import LocalFederation
from fedtsc_node.jobs.agreement import declare
from fedtsc_node.local.baselines import deal, federation_of
from fedtsc_node.mpc.matrices import SplitMatrix
from fedtsc_node.mpc.shared import to_ring
from fedtsc_node.protocols.forest.counters import SharedCounter
from fedtsc_node.protocols.forest.trees import grow_forest
from fedtsc_node.protocols.session import Session

FILTER = 1 / 16
SEEDS = 2


def one_tree(me):
    """Depth 4, on the partner's 200 × 20 shared features with 16 thresholds each. P0 adds one series."""
    rng = np.random.default_rng(0)
    X = rng.integers(-96, 97, (201, 20))
    y = (X[:, :6].sum(axis=1) + rng.normal(0, 60, 201) > 0).astype(int)
    masks = rng.integers(0, 2**64, X.shape, np.uint64) * (np.arange(201) > 0)[:, None]
    spans = [slice(0, 1), slice(1, 201)]
    data = [LabelledSeries.check(X[span], y[span], "party") for span in spans]
    method = pb.Method(forest=forest_parameters(1, 4, 20 * 16, 3))
    job = pb.Job(offer=pb.Offer(method=method), parties=map(declare, "01", data, strict=True))
    thresholds = np.tile(np.linspace(-84, 84, 16).astype(int), (20, 1)) * (me == 0)

    def protocol(pair):
        session = Session(pair, job, data[me], lambda *_: None)
        features = SplitMatrix.by_rows(
            pair, masks[1:] if me else to_ring(X) - masks, [slice(0, 201), spans[1]], 48
        )
        head = grow_forest(session, SharedCounter(session, features, thresholds), thresholds)
        return head and len(head.features)

    return protocol


def search_cost(data, keep):
    """CPU seconds and bytes of the filter and the search together, with three parties."""
    with federation_of(deal(*suite.load(data, "ECG200")[0], 3), release="model") as federation:
        model = FedIntervalClassifier(federation, keep=keep, n_splits="all", random_state=0).fit()
    phases = [p for p in model.report_.phases if p.name in ("interval selection", "growing trees")]
    return np.array([(phase.cpu_seconds, phase.bytes_sent) for phase in phases]).sum(axis=0)


def main():
    (nodes, _), seconds, sent = run_pair(one_tree)
    print(f"one tree of {nodes} nodes, set-up included: {seconds:.2f} CPU s, {sent / 1e6:.1f} MB", flush=True)

    ratios = search_cost(sys.argv[1], 1) / search_cost(sys.argv[1], FILTER)
    print(
        "searching every feature costs {:.1f} times the CPU and {:.1f} times the bytes".format(*ratios),
        flush=True,
    )
    # One party grows the trees that several would, so accuracy is measured without the traffic.
    scores = {1: [], FILTER: []}
    with LocalFederation({}) as alone:
        for name in suite.published(sys.argv[1]):
            train, test = suite.load(sys.argv[1], name)
            for keep, seed in ((keep, seed) for keep in scores for seed in range(SEEDS)):
                model = FedIntervalClassifier(alone, keep=keep, n_splits="all", random_state=seed)
                scores[keep].append(100 * model.fit(*train).score(*test))
    print(f"pooled accuracy: {np.mean(scores[1]):.2f} unfiltered, {np.mean(scores[FILTER]):.2f} filtered")


if __name__ == "__main__":
    main()
