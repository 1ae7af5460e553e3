"""Writes made-up recordings into the current folder: a pump's runs as CSV, and EEG as EDF."""

from datetime import date, time
from pathlib import Path

import numpy as np
import pandas as pd
from edfio import Edf, EdfAnnotation, EdfSignal, Recording


def pump_run(rng, day):
    """Ten minutes, in which a valve closes from 10:05 to 10:08."""
    stamps = pd.date_range(f"2025-03-{day:02} 10:00", periods=600, freq="s")
    closed = stamps.minute.isin([5, 6, 7])
    flow, current = rng.normal(32 - 3 * closed, 0.5), rng.normal(1.2, 0.1 + 0.1 * closed)
    return pd.DataFrame(
        {"datetime": stamps, "Flow": flow, "Current": current, "anomaly": 1.0 * closed}
    ).round({"Flow": 2, "Current": 2})


def eeg(rng, day):
    """A minute, with a seizure from its 20th second to its 30th."""
    seconds = np.arange(60 * 64) / 64
    wave = 80 * np.sin(2 * np.pi * 3 * seconds) * (seconds // 10 == 2)
    signals = [EdfSignal(wave + rng.normal(0, 15, len(wave)), 64, label=name) for name in ("C3", "C4")]
    began = {"recording": Recording(startdate=date(2025, 3, day)), "starttime": time(22)}
    return Edf(signals, annotations=[EdfAnnotation(20, 10, "seizure")], **began)


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    for day, folder in enumerate(["pump/valve1"] * 2 + ["pump/valve2"] * 2, 1):
        Path(folder).mkdir(parents=True, exist_ok=True)
        pump_run(rng, day).to_csv(f"{folder}/{day}.csv", sep=";", index=False)
    pump_run(rng, 9).drop(columns="anomaly").to_csv("today.csv", sep=";", index=False)
    Path("eeg").mkdir(exist_ok=True)
    for day in (1, 2, 3):
        eeg(rng, day).write(f"eeg/patient{day}.edf")
    eeg(rng, 9).write("tonight.edf")
