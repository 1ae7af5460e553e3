"""Reading speed, explanation speed, whether saliency finds what matters, and the archives' awkward files.

python benchmarks/usability.py DATA_FOLDER [reading streaming explaining masking files]
"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import suite
from measuring import peak_bytes, timed
from pyarrow import csv as arrow_csv

from fedtsc_client import DataError, read_dataset, read_file
from fedtsc_client.data.series import completed
from fedtsc_node import LocalFederation
from fedtsc_node.local.baselines import deal, federation_of

MASKED_SETS = ("GunPoint", "CBF", "Trace", "SyntheticControl", "ToeSegmentation1", "BasicMotions")


def reading(_):
    rng = np.random.default_rng(0)
    wide = pd.DataFrame(rng.normal(size=(53_000, 200)).round(6)).add_prefix("t").assign(label="ok")
    ids, times = np.divmod(np.arange(1_450_000), 100)
    long = pd.DataFrame(rng.normal(size=(len(ids), 6)).round(6), columns=list("abcdef")).assign(
        id=ids, time=times, label="ok"
    )
    with tempfile.TemporaryDirectory() as folder:
        for name, frame in (("wide", wide), ("long", long)):
            frame.to_csv(path := Path(folder) / "data.csv", index=False)
            ours, theirs = (min(timed(read, path) for _ in range(3)) for read in (read_dataset, pd.read_csv))
            print(
                f"{name} CSV of {path.stat().st_size / 1e6:.0f} MB: "
                f"{ours:.2f} s, pandas {theirs:.2f} s, ratio {ours / theirs:.2f}"
            )


def streaming(_):
    """`fedtsc predict` on a recording of 1 GB, with eight channels and ISO stamps."""
    rng, command, rows = np.random.default_rng(0), Path(sys.executable).with_name("fedtsc"), 100_000
    block = pd.DataFrame(rng.normal(size=(rows, 8)).round(6), columns=list("abcdefgh"))
    stamps = pd.date_range("2025-01-01", periods=rows, freq="s")
    with tempfile.TemporaryDirectory() as folder:
        train, large, model = (Path(folder) / name for name in ("train.csv", "large.csv", "model"))
        block.assign(time=stamps, label=np.arange(rows) // 500 % 2).head(4000).to_csv(train, index=False)
        subprocess.run(
            [command, "fit", train, "-o", model, "--model", "intervals", "--json"],
            check=True,
            capture_output=True,
        )
        with open(large, "wb") as file:
            while file.tell() < 1e9:
                table = pa.Table.from_pandas(block.assign(time=stamps.as_unit("s")))
                arrow_csv.write_csv(table, file, arrow_csv.WriteOptions(include_header=not file.tell()))
                stamps += pd.Timedelta(rows, "s")
        start, peak = time.perf_counter(), 0
        with (
            open(Path(folder) / "out.csv", "w+") as out,
            subprocess.Popen([command, "predict", model, large], stdout=out) as process,
        ):
            while process.poll() is None:
                # A process that has just ended has no figure.
                with suppress(TypeError):
                    peak = peak_bytes(process.pid)
                time.sleep(0.2)
            out.seek(0)
            print(
                f"{len(out.readlines()) - 1:,} windows in {time.perf_counter() - start:.0f} s and "
                f"{peak / 1e6:.0f} MB"
            )


def pooled_models(data, name):
    train, test = suite.load(data, name)
    with LocalFederation({}) as alone:
        for kind, make in suite.CLASSIFIERS.items():
            yield kind, make(alone, random_state=0, progress=False).fit(*train), test


def explaining(data):
    def explain_fully(model, series):
        explanation = model.explain(series)
        return explanation.table, explanation.saliency

    for name in ("SwedishLeaf", "OSULeaf", "BasicMotions"):
        times = {
            kind: np.median([timed(explain_fully, model, series) for series in X[:15]])
            for kind, model, (X, _) in pooled_models(data, name)
        }
        print(f"explaining one series of {name}, ms:", {kind: round(1000 * t) for kind, t in times.items()})


def masking(data):
    """A tenth of each series is replaced by straight lines: the most salient stretch, or a random one."""
    rng, scores = np.random.default_rng(0), {kind: [] for kind in suite.CLASSIFIERS}
    for name in MASKED_SETS:
        for kind, model, (X, y) in pooled_models(data, name):
            X, y, width = X[:40], y[:40], round(X.shape[2] / 10)
            sums = [np.convolve(model.explain(x).saliency.sum(axis=0), np.ones(width), "valid") for x in X]
            row = [model.score(X, y)]
            for starts in (np.argmax(sums, axis=1), rng.integers(len(sums[0]), size=len(X))):
                offsets = np.arange(X.shape[2]) - starts[:, None, None]
                row.append(
                    model.score(completed(np.where((offsets >= 0) & (offsets < width), np.nan, X), None), y)
                )
            scores[kind].append(row)
    for kind, rows in scores.items():
        print(
            "{:16} unmasked {:.1%}, salient tenth {:.1%}, random tenth {:.1%}".format(
                kind, *np.mean(rows, axis=0)
            )
        )


def files(data):
    awkward = [
        next(Path(data, "ucr", n).glob("*_TRAIN.*"))
        for n in ("DodgerLoopDay", "GesturePebbleZ1", "JapaneseVowels")
    ]
    for path in [*sorted(Path(data, "formats").iterdir()), *awkward]:
        try:
            X, y, _ = read_file(path)
        except DataError as refusal:
            print(refusal)
            continue
        # Too few series to split leave P0 alone.
        with federation_of(deal(X, y, 3 if len(y) > 9 * len(set(y)) else 1), release="model") as federation:
            model = suite.CLASSIFIERS["ensemble"](federation, random_state=0, progress=False).fit()
        test = path.with_name(path.name.replace("TRAIN", "TEST"))
        score = (
            f"TEST {model.score(*read_dataset(test)):.1%}"
            if test.exists()
            else f"TRAIN {model.score(X, y):.1%}"
        )
        print(f"{path.name:34} {len(model.report_.series)} parties, {score}", flush=True)


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (reading, streaming, explaining, masking, files)}
    for part in sys.argv[2:] or PARTS:
        PARTS[part](sys.argv[1])
