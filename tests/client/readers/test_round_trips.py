"""Random data sets, written in every layout, come back as they were or not at all."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from fedtsc_client import DataError, read_file
from fedtsc_client.readers.options import Options
from fedtsc_client.readers.streams import read_stream

CHANNELS = ["Flow", "p1", "p2", "temp °C", "x"]
STAMPS = {
    "iso": lambda moments: {"timestamp": moments.strftime("%Y-%m-%d %H:%M:%S")},
    "day first": lambda moments: {"Logged": moments.strftime("%d.%m.%Y %H:%M:%S")},
    "twelve hours": lambda moments: {"Date Time": moments.strftime("%m/%d/%y %I:%M:%S %p")},
    "two columns": lambda moments: {
        "date": moments.strftime("%d/%m/%Y"),
        "time": moments.strftime("%H:%M:%S"),
    },
    "time of day": lambda moments: {"time": moments.strftime("%H:%M:%S")},
    "unix": lambda moments: {"time_ms": moments.as_unit("ms").astype("int64")},
}


def random_set(rng):
    count, length = rng.integers(2, 6), rng.integers(6, 12)
    channels = sorted(rng.choice(CHANNELS, rng.integers(1, 4), replace=False), key=str.casefold)
    X = rng.normal(0, 10.0 ** rng.integers(3), (count, len(channels), length)).round(4)
    X[:, :, 1:-1][rng.random(X[:, :, 1:-1].shape) < 0.05] = np.nan
    classes = [["ok", "worn"], [0, 1], ["1.1", "1.10"], ["NA", "défaut"]][rng.integers(4)]
    return X, np.resize(classes, count), channels


def wide(rng, X, y, channels):
    form = ["{c}_{t}", "t{t}_{c}", "{c} t-{back}"][rng.integers(3)]
    columns = {
        form.format(c=name, t=t, back=X.shape[2] - t): X[:, place, t]
        for place, name in enumerate(channels)
        for t in range(X.shape[2])
    }
    return pd.DataFrame({"subject": rng.integers(2, size=len(X)), **columns, "label": y})


def long(rng, X, y, channels, tagged=False):
    id_name = rng.choice(["id", "patient_id", "Device", "trial", "bed", "site code"])
    is_usual = id_name not in ("bed", "site code")
    stamps, step = STAMPS[rng.choice(list(STAMPS))], pd.Timedelta(rng.choice([1, 60, 4000]), "s")
    start, lag = (
        pd.Timestamp("2025-01-01") + pd.Timedelta(rng.integers(10**7), "s"),
        rng.choice([0, 0.5, 3, X.shape[2]]),
    )
    names, parts = [range(9), "ABCDEFGHI", [f"1.{10**k}" for k in range(9)]][rng.integers(2 + is_usual)], []
    for row, series in enumerate(X):
        moments = pd.DatetimeIndex([start + step * (row * lag + t) for t in range(X.shape[2])])
        parts.append(
            pd.DataFrame(
                {
                    id_name: names[row],
                    **stamps(moments),
                    **dict(zip(channels, series, strict=True)),
                    "label": y[row],
                }
            )
        )
    frame = pd.concat(parts)
    if rng.random() < 0.4:
        frame = frame.sort_index(kind="stable")
    if tagged:
        frame = frame.melt([name for name in frame if name not in channels], var_name="tag")
    if rng.random() < 0.2:
        frame = frame.sort_index(kind="stable", ascending=False) if not tagged else frame
    return frame


def written(rng, frame, folder):
    extras = {"comment": "", "operator": "Kim", "row": range(len(frame)), "changepoint": 0}
    frame = frame.assign(**{name: cells for name, cells in extras.items() if rng.random() < 0.3})
    frame, kind = frame.reset_index(drop=True), rng.integers(8)
    path = folder / {0: "a.xlsx", 1: "a.parquet", 2: "a.csv.gz"}.get(kind, "a.csv")
    if kind < 2:
        (frame.to_excel if kind == 0 else frame.to_parquet)(path, index=False)
    else:
        sep, decimal = [(",", "."), (";", ","), ("\t", "."), (",", ",")][rng.integers(4)]
        encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
        frame.to_csv(path, sep=sep, decimal=decimal, encoding=encoding, index=rng.random() < 0.3)
    return path


@pytest.mark.parametrize("layout", ["wide", "long", "tagged", "recording"])
def test_a_random_set_comes_back_the_same_or_gets_an_error(tmp_path, layout):
    read = 0
    for seed in range(50):
        rng = np.random.default_rng([seed, len(layout)])
        X, y, channels = random_set(rng)
        frame = (
            wide(rng, X, y, channels) if layout == "wide" else long(rng, X, y, channels, layout == "tagged")
        )
        try:
            found = read_file(
                written(rng, frame, tmp_path), window=X.shape[2] if layout == "recording" else None
            )
        except DataError:
            continue
        assert_allclose(found.X, X, err_msg=f"seed {seed}")
        assert found.y.tolist() == y.tolist(), seed
        read += 1
    assert read >= 25


class Trickle(io.BytesIO):
    def __init__(self, content, rng):
        super().__init__(content)
        self.rng = rng

    def read1(self, size):
        return super().read1(self.rng.integers(1, 1500))


@pytest.mark.parametrize("seed", range(16))
def test_a_stream_gives_the_windows_of_its_whole_file(tmp_path, seed):
    rng, tagged, rate = np.random.default_rng(seed), seed & 1, 0.7 if seed & 2 else None
    seconds = np.cumsum(np.where(rng.random(120) < 0.02, 50, 1))
    parts = [
        pd.DataFrame({"device": name, "time_s": seconds, "a": rng.random(120), "b": rng.random(120)}).round(3)
        for name in "xy"
    ]
    frame = pd.concat(parts).sort_values("time_s" if seed & 4 else "device", kind="stable")
    if tagged:
        frame = (
            frame.reset_index(drop=True)
            .melt(["device", "time_s"], var_name="tag", ignore_index=False)
            .sort_index(kind="stable")
        )
    frame.to_csv(tmp_path / "a.csv", index=False)
    stated = {"window": 6, "step": 9 if seed & 8 else 4, "rate": rate, "needs_labels": False}
    whole = read_file(tmp_path / "a.csv", **stated)

    options = replace(Options(**stated), remembered=whole.description)
    pieces = list(read_stream(Trickle((tmp_path / "a.csv").read_bytes(), rng), "the stream", options))
    ids, starts, ends, follows = map(np.concatenate, zip(*(piece.places for piece in pieces), strict=True))
    order = np.argsort(ids, kind="stable")
    assert len(pieces) > 2
    assert_allclose(np.concatenate([piece.X for piece in pieces])[order], whole.X)
    assert [own[order].tolist() for own in (ids, starts, ends, follows)] == [
        own.tolist() for own in whole.places
    ]
