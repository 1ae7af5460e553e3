"""Writes made-up spreadsheet exports of three plants' pumps, and a test file, into the current folder."""

import numpy as np
import pandas as pd

SAMPLES = 120


def pump_run(rng, label):
    time, start = np.arange(SAMPLES), rng.integers(10, SAMPLES - 35)
    pressure = 4 + 0.2 * np.sin(time / 15 + rng.uniform(0, 6)) + rng.normal(0, 0.08, SAMPLES)
    vibration = rng.normal(0, 0.4, SAMPLES)
    if label == "cavitation":
        pressure[start : start + 24] -= rng.uniform(0.3, 0.7) * np.hanning(24)
    if label == "bearing fault":
        vibration[start : start + 24] += rng.uniform(1.2, 2.5) * np.sin(time[:24]) * np.hanning(24)
    return pd.DataFrame(
        {"time": time, "pressure (bar)": pressure, "vibration (mm/s)": vibration, "label": label}
    )


def export(seed, runs):
    rng, labels = np.random.default_rng(seed), np.resize(["healthy", "cavitation", "bearing fault"], runs)
    return pd.concat([pump_run(rng, label).assign(id=run) for run, label in enumerate(labels)]).round(3)


if __name__ == "__main__":
    export(0, 9).to_csv("plant.csv", index=False)
    export(1, 30).to_csv("north.csv", index=False, sep=";", decimal=",")
    export(2, 30).to_excel("south.xlsx", index=False)
    export(3, 90).to_csv("test.csv", index=False)
