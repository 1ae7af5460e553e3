"""Draws the paper's Figure 3 from saved runs, and counts wins, ties and losses.

python benchmarks/accuracy.py DATA_FOLDER --classifier weasel --save weasel.json
python benchmarks/contracts.py DATA_FOLDER --save contracts.json
python benchmarks/figure3.py DATA_FOLDER weasel.json contracts.json figure3.png
"""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import suite

from fedtsc_node.local.baselines import deal

COLOURS = {"predicted": "#0072B2", "longest": "#D55E00"}


def tde_alone(data, names, cache):
    """aeon's TDE on P0's third of each set. It is slow, so its scores are kept beside the other results."""
    from aeon.classification.dictionary_based import TemporalDictionaryEnsemble

    scores = json.loads(cache.read_text()) if cache.exists() else {}
    for name in sorted(set(names) - set(scores)):
        train, test = suite.load(data, name)
        scores[name] = 100 * TemporalDictionaryEnsemble(random_state=0).fit(*deal(*train, 3)[0]).score(*test)
        cache.write_text(json.dumps(scores))
    return np.array([scores[name] for name in names])


def versus(axes, ours, theirs, name):
    outcome = np.sign(np.round(ours - theirs, 6))
    record = "/".join(str(np.sum(outcome == sign)) for sign in (1, 0, -1))
    print(f"against {name} ({theirs.mean():.2f}): {record}")
    axes.axline((100, 100), slope=1, color="0.7", linewidth=1)
    axes.scatter(theirs, ours, s=18, color=COLOURS["predicted"], zorder=2)
    axes.set(xlabel=f"{name}, %", ylabel="federated WEASEL, %", title=f"wins/ties/losses: {record}")


def under_contracts(time_axes, accuracy_axes, runs):
    limited = runs[runs.percent < 100].assign(used=lambda rows: 100 * rows.seconds / rows.limit)
    full = runs[runs.percent == 100].set_index("set").accuracy
    limited["lost"] = 100 * (limited.accuracy - limited["set"].map(full))
    time_axes.axhspan(80, 110, color="0.93")
    accuracy_axes.axhline(0, color="0.7", linewidth=1)
    for strategy, rows in limited.groupby("strategy"):
        for axes, column in ((time_axes, "used"), (accuracy_axes, "lost")):
            axes.scatter(rows.percent, rows[column], s=10, color=COLOURS[strategy], alpha=0.5)
            axes.plot(rows.groupby("percent")[column].mean(), color=COLOURS[strategy], label=strategy)
            axes.set_xlabel("time limit, % of the full time")
    time_axes.set(ylabel="time used, % of the limit", ylim=(60, 120), title="contracts: time")
    accuracy_axes.set(ylabel="points, against no limit", title="contracts: accuracy")
    time_axes.legend(loc="lower right", frameon=False)


def main():
    data, accuracy, contracts, picture = map(Path, sys.argv[1:])
    rows = json.loads(accuracy.read_text())
    federated, pooled = (np.array([row[way] for row in rows.values()]) for way in ("model", "pooled"))
    alone = tde_alone(data, list(rows), accuracy.with_name("tde.json"))
    figure, axes = plt.subplots(2, 2, figsize=(8, 6.5), layout="constrained")
    versus(axes[0, 0], federated, pooled, "pooled WEASEL")
    versus(axes[0, 1], federated, alone, "TDE on P0 alone")
    under_contracts(*axes[1], pd.read_json(contracts))
    figure.savefig(picture, dpi=100)


if __name__ == "__main__":
    main()
