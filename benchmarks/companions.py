"""The four companion models through real daemons, each beside its baselines, over three seeds.

python benchmarks/companions.py DATA_FOLDER [PART ...]

The parts are multiview, anomalies, newcomer, drift, generation, mixtures and interfaces.
"generation" writes generated.png.
"""

import sys
import tempfile
import warnings
from collections import defaultdict
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import planted_mixtures
import suite
from measuring import timed
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial.transform import Rotation
from sklearn.metrics import adjusted_rand_score, f1_score, roc_auc_score
from speed import fedtsc

from fedtsc_client import (
    Events,
    FedAnomalyDetector,
    FedEnsembleClassifier,
    FedMarkovMixture,
    FedMultiViewClassifier,
    FedTimeGAN,
)
from fedtsc_client.estimators.loading import estimator_for
from fedtsc_client.methods.catalogue import METHODS
from fedtsc_node import LocalFederation
from fedtsc_node.local.baselines import deal

SEEDS = range(3)
PROXIMAL = 0.01
DETECTORS = {
    "FedFD-AE": {},
    "each alone": {"partners": []},
    "each alone, drift=False": {"partners": [], "drift": False},
    "FedAvg": {"decoupled": False},
    "FedProx": {"decoupled": False, "proximal": PROXIMAL},
}


def federation(shares):
    """The first share is P0's, and is given to `fit`."""
    return LocalFederation(
        {f"P{index}": share for index, share in enumerate(shares) if index}, methods=METHODS
    )


def show(title, rows):
    print(f"{title}\n{pd.DataFrame(rows).round(4).to_string()}", flush=True)


def summarised(rows, columns):
    """The mean of each column, and each run's figure in the first."""
    means = pd.DataFrame({name: np.mean(runs, axis=0) for name, runs in rows.items()}, columns).T
    return means.assign(runs=[np.round(runs, 3)[:, 0].tolist() for runs in rows.values()])


def cost(model):
    return model.report_.seconds, model.report_.bytes_sent / 1e6


def multiview(data):
    """Five parties have three people each, and train on a quarter of their runs. Eight people are unseen.

    Then each party's watches are turned by a random rotation of its own, as if mounted differently.
    """
    with np.load(Path(data) / "other/smartwatch_windows.npz") as arrays:
        X, y, person, run = (arrays[name] for name in ("X", "y", "subject", "execution"))
    plain = partial(FedMultiViewClassifier, personal=False, prototype_pull=0)
    models = {
        "multi-view": FedMultiViewClassifier(),
        "P0 alone": plain(partners=[]),
        "FedAvg, both encoders": plain(),
        "ensemble": FedEnsembleClassifier(),
    }
    more = {
        "FedProx, both encoders": plain(proximal=PROXIMAL),
        "FedAvg, one encoder": plain(frequency_view=False),
        "FedProx, one encoder": plain(frequency_view=False, proximal=PROXIMAL),
    }
    for turned in (False, True):
        rows = defaultdict(list)
        for seed in SEEDS:
            party, training = (
                np.random.default_rng(seed).permutation(person.max())[person - 1] // 3,
                run % 4 == 0,
            )
            rotations = Rotation.random(5, seed).as_matrix() if turned else np.eye(3)[None]
            # Unseen people wear their watches as P0's do.
            series = np.kron(np.eye(2), rotations)[np.where(party < len(rotations), party, 0)] @ X
            shares = [(series[training & (party == p)], y[training & (party == p)]) for p in range(5)]
            with federation(shares) as nodes:
                for name, model in (models if turned else models | more).items():
                    model.set_params(federation=nodes, random_state=seed, progress=False).fit(*shares[0])
                    tests = (~training & (party == 0), party > 4)
                    rows[name].append([*(100 * model.score(series[t], y[t]) for t in tests), *cost(model)])
        columns = ["P0's people", "unseen people", "seconds", "MB"]
        show(f"smartwatch{', turned' * turned}, accuracy in %", summarised(rows, columns))


def skab_runs(data, window=10):
    """Each run's first 400 points train and scale it. A point has the window that ends at it."""
    runs = []
    for path in sorted(Path(data).glob("other/skab/*/[0-9]*.csv")):
        table = pd.read_csv(path, sep=";")
        values = table.drop(columns=["datetime", "anomaly", "changepoint"]).to_numpy()
        values = (values - values[:400].mean(axis=0)) / np.maximum(values[:400].std(axis=0), 1e-9)
        windows, first = sliding_window_view(values, window, axis=0), 400 - window + 1
        runs.append((windows[:first], windows[first:], table["anomaly"].to_numpy()[400:] > 0))
    return zip(*runs, strict=True)


def joined(parts, runs):
    return np.concatenate([parts[run] for run in runs])


def alarm_rates(truth, flagged):
    """F1, false alarms and missed, in %."""
    return 100 * np.array([f1_score(truth, flagged), flagged[~truth].mean(), 1 - flagged[truth].mean()])


def anomalies(data, names=(*DETECTORS, "pooled"), seeds=SEEDS):
    """Each of five parties is P0 in turn and flags its own runs. Defaults were chosen on the even runs."""
    train, test, truth = skab_runs(data)
    runs = np.arange(len(train))
    parties = {f"site{index}": own for index, own in enumerate(np.array_split(runs, 5))}
    shares = {party: (joined(train, own), None) for party, own in parties.items()}
    flags = defaultdict(list)
    with LocalFederation(shares, methods=METHODS) as nodes:
        for name, seed in product(names, seeds):
            model = FedAnomalyDetector(nodes, random_state=seed, progress=False)
            if name == "pooled":
                # It validates on the same series as the others, and each party sets its own threshold.
                cuts = {party: np.split(X, [int(0.8 * len(X))]) for party, (X, _) in shares.items()}
                everything = np.concatenate([cut[part] for part in range(2) for cut in cuts.values()])
                model.set_params(decoupled=False, partners=[]).fit(everything)
            for party, own in parties.items():
                if name == "pooled":
                    model.calibrate(cuts[party][1])
                else:
                    others = [other for other in parties if other != party]
                    model.set_params(**{"partners": others} | DETECTORS[name]).fit(shares[party][0])
                flags[name, seed] += [model.predict(test[run]) < 0 for run in own]
    for title, chosen in {"all": runs, "even": runs[::2], "odd": runs[1::2]}.items():
        rows, labels = defaultdict(list), joined(truth, chosen)
        for (name, _), flagged in flags.items():
            rows[name].append(alarm_rates(labels, joined(flagged, chosen)))
        rows["flagging every point"].append(alarm_rates(labels, np.ones_like(labels)))
        show(f"SKAB, {title} runs, %", summarised(rows, ["F1", "false alarms", "missed"]))


def newcomer(data, seeds=SEEDS):
    """P0 has one run, each fourth in turn, and two partners share the other runs."""
    train, test, truth = skab_runs(data)
    own = range(1, len(train), 4)
    others = [run for run in range(len(train)) if run not in own]
    rows = defaultdict(list)
    with federation([None, *((joined(train, others[half::2]), None) for half in range(2))]) as nodes:
        for points, partners, seed in product((100, 400), ([], None), seeds):
            model = FedAnomalyDetector(nodes, partners=partners, random_state=seed, progress=False)
            margins = [model.fit(train[run][400 - points :]).decision_function(test[run]) for run in own]
            area = np.mean([roc_auc_score(truth[run], -one) for run, one in zip(own, margins, strict=True)])
            rows[f"{points} points, {'alone' if partners == [] else 'federated'}"].append(
                [*alarm_rates(joined(truth, own), np.concatenate(margins) < 0), 100 * area]
            )
    show("SKAB, P0 with one run, %", summarised(rows, ["F1", "false alarms", "missed", "mean AUC"]))


def drift(_):
    """Four channels of unit noise, of which the last may drift. Steps are of two deviations of the noise."""
    trained, total = 4000, 12_000
    rows = defaultdict(list)
    with LocalFederation({}) as alone:
        for kind, handled, seed in product(("stationary", "ramp", "random walk"), (True, False), SEEDS):
            rng = np.random.default_rng(seed)
            values = rng.normal(size=(total, 4))
            moves = {"stationary": 0, "ramp": 0.002, "random walk": rng.normal(0, 0.1, total)}[kind]
            values[:, -1] += np.broadcast_to(moves, total).cumsum()
            train, test = (sliding_window_view(part, 10, axis=0) for part in np.split(values, [trained]))
            model = FedAnomalyDetector(alone, drift=handled, random_state=seed, progress=False).fit(train)
            steps = 0, *2 * np.eye(4)[[0, -1], :, None]
            rows[f"{kind}, drift={handled}"].append(
                [100 * np.mean(model.predict(test + s) < 0) for s in steps]
            )
    show("flagged, %", summarised(rows, ["normal", "step in the first channel", "step in the last"]))


def generation(data):
    import generation_scores as scores

    values = pd.read_csv(Path(data) / "other/stock_data.csv").to_numpy(float)
    X = sliding_window_view(values, 24, axis=0)

    def scaled(series):
        return (series.swapaxes(1, 2) - values.min(axis=0)) / np.ptp(values, axis=0)

    def judge(samples, seed):
        real, fake = scaled(X), scaled(samples)
        distances = scores.nearest_distances(fake, real)
        marks = scores.discriminative(real, fake, seed), scores.predictive(real, fake, seed)
        return [
            *marks,
            scores.told_apart_by_a_forest(real, fake, seed),
            distances.min(),
            np.median(distances),
        ]

    rows = defaultdict(list)
    for parties, seed in ((parties, seed) for parties in (3, 8) for seed in SEEDS):
        shares = np.array_split(np.random.default_rng(seed).permutation(X), parties)
        with federation([(share, None) for share in shares]) as nodes:
            model = FedTimeGAN(nodes, random_state=seed, progress=False).fit(shares[0])
        rows[f"{parties} parties"].append([*judge(model.sample(len(X), seed), seed), *cost(model)])
        if (parties, seed) == (3, 0):
            model.presenter().likeness(X).savefig("generated.png", dpi=100)
            print(f"drawing 10,000 series takes {timed(model.sample, 10_000):.2f} s", flush=True)
    # Shows what the judges make of series with the right values and no structure.
    rows["shuffled values"].append([*judge(np.random.default_rng(0).permuted(X, axis=0), 0), 0, 0])
    columns = [
        "discriminative",
        "predictive",
        "by a forest",
        "least distance",
        "median distance",
        "seconds",
        "MB",
    ]
    show("stock windows", summarised(rows, columns))
    apart = scores.nearest_distances(scaled(X), scaled(X), apart=24)
    print(f"real windows to the nearest not overlapping: {apart.min():.4f}, median {np.median(apart):.4f}")


def mixtures(_):
    """Three parties with one log each. The model is told neither the number of chains nor the rule."""
    rows = defaultdict(list)
    for events in (10_000, 100_000):
        for rule, chains, seed in (
            (r, c, s) for r in ("fixed", "dependent") for c in (2, 3, 4) for s in SEEDS
        ):
            rng = np.random.default_rng([seed, chains])
            mixture = planted_mixtures.plant(rng, chains, rule == "dependent")
            logs = [Events(planted_mixtures.draw(rng, mixture, events)) for _ in range(3)]
            with federation(logs) as nodes:
                model = FedMarkovMixture(nodes, states=range(len(mixture[0])), progress=False).fit(logs[0])
            index = adjusted_rand_score(mixture[0][model.states_], model.labels_)
            rows[f"{events:,} events, {rule}, {chains} chains"].append(
                [index, model.selection_rule_ == rule, *cost(model)]
            )
    show("planted mixtures", summarised(rows, ["adjusted Rand index", "rule found", "seconds", "MB"]))


def interfaces(data):
    """Seconds through the SDK and the command line, with three parties, on a small and a large input."""
    rng = np.random.default_rng(0)
    small, large = (planted_mixtures.plant(rng, chains, False) for chains in (2, 16))
    logs = [planted_mixtures.draw(rng, small, 3000), planted_mixtures.draw(rng, large, 1_500_000)]
    sets = [suite.load(data, "GunPoint")[0], suite.eeg(data)]
    rows = {}
    for name, size in product(("multiview", "anomaly", "timegan", "markov"), range(2)):
        with tempfile.TemporaryDirectory() as folder:
            if name == "markov":
                X, shares = logs[size], [Events(part) for part in np.array_split(logs[size], 3)]
                pd.DataFrame({"event": X}).to_csv(file := Path(folder, "log.csv"), index=False)
            else:
                X, shares = sets[size][0], deal(*sets[size], 3)
                np.savez(file := Path(folder, "series.npz"), X=X)
            with federation(shares) as nodes:
                model = estimator_for(name).set_params(federation=nodes, progress=False)
                fit = timed(model.fit, *(shares[:1] if name == "markov" else shares[0]))
            model.save(saved := Path(folder, "model"))
            if name == "timegan":
                use = timed(model.sample, len(X)), timed(fedtsc, "sample", saved, "-n", str(len(X)))
            else:
                use = (
                    timed(getattr(model, "predict", None) or model.decompose, X),
                    timed(fedtsc, "predict", saved, file),
                )
        rows[f"{name}, {len(X):,}"] = [fit, *use]
    show("seconds", pd.DataFrame(rows, ["fit", "use, SDK", "use, command line"]).T)


if __name__ == "__main__":
    PARTS = {
        part.__name__: part
        for part in (multiview, anomalies, newcomer, drift, generation, mixtures, interfaces)
    }
    warnings.filterwarnings("ignore", ".*holds back")
    for part in sys.argv[2:] or PARTS:
        PARTS[part](sys.argv[1])
