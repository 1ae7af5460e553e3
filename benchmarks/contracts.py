"""Time and accuracy under time contracts from 10% to 90% of the full time (the paper's Figure 3).

python benchmarks/contracts.py DATA_FOLDER [--classifier weasel-paper] [--sets ...] [--save results.json]
"""

import argparse
import json

import suite
from measuring import timed

from fedtsc_client import DataError
from fedtsc_node.local.baselines import deal, federation_of


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--classifier", choices=suite.CLASSIFIERS, default="weasel-paper")
    parser.add_argument("--sets", nargs="+", default=["Lightning7", "SyntheticControl", "MedicalImages"])
    parser.add_argument("--percents", nargs="+", type=int, default=[10, 30, 50, 70, 90])
    parser.add_argument("--release", choices=["labels", "model"], default="labels")
    parser.add_argument("--save")
    arguments = parser.parse_args()

    strategies = ["predicted", "longest"] if "weasel" in arguments.classifier else [None]
    rows = []
    for name in arguments.sets:
        train, test = suite.load(arguments.data, name)
        with federation_of(deal(*train, 3), release=arguments.release) as federation:
            model = suite.CLASSIFIERS[arguments.classifier](federation, random_state=0, progress=False)
            full = timed(model.fit)
            rows.append({"set": name, "percent": 100, "seconds": full, "accuracy": model.score(*test)})
            print(f"{name}: {full:.1f} s and {rows[-1]['accuracy']:.1%} with no limit", flush=True)
            for strategy, percent in ((s, p) for s in strategies for p in arguments.percents):
                limit, label = full * percent / 100, f"  {percent}% {strategy or '':10}"
                try:
                    seconds = timed(
                        model.set_params(
                            time_limit=limit, **({"time_strategy": strategy} if strategy else {})
                        ).fit
                    )
                except DataError as refusal:
                    print(label, refusal, flush=True)
                    continue
                row = {
                    "set": name,
                    "percent": percent,
                    "strategy": strategy,
                    "seconds": seconds,
                    "limit": limit,
                }
                rows.append(row | {"accuracy": model.score(*test)})
                print(
                    f"{label} {seconds:5.1f} s, {seconds / limit:4.0%} of the limit, "
                    f"{len(model.feature_names_):5} features, {rows[-1]['accuracy']:.1%}",
                    flush=True,
                )
    if arguments.save:
        with open(arguments.save, "w") as file:
            json.dump(rows, file)


if __name__ == "__main__":
    main()
