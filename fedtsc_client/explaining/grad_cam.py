"""Why the multi-view classifier gave one series its label."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

lazy from fedtsc_client.explaining.plots import draw_shaded


@dataclass(frozen=True, eq=False)
class GradCam:
    """Attributes
    ----------
    label, score : the class that is explained, and its probability
    saliency, frequency_saliency : Grad-CAM for each sample and each frequency, over all channels together
    series, spectrum : the two views, as (channels, time) and (channels, frequency)
    """

    label: Any
    score: float
    saliency: np.ndarray = field(repr=False)
    frequency_saliency: np.ndarray = field(repr=False)
    series: np.ndarray = field(repr=False)
    spectrum: np.ndarray = field(repr=False)
    channels: Sequence[str] = field(repr=False)

    @property
    def table(self) -> pd.DataFrame:
        """Every sample and frequency, the most salient first. A frequency is in cycles a series."""
        views = {"time": self.saliency, "frequency": self.frequency_saliency}
        table = pd.concat(
            {view: pd.Series(heat, name="saliency") for view, heat in views.items()}, names=["view", "place"]
        )
        return table.reset_index().sort_values("saliency", ascending=False, kind="stable")

    def plot(self) -> Figure:
        views = {
            "sample": (self.series, self.saliency),
            "cycles a series": (self.spectrum, self.frequency_saliency),
        }
        return draw_shaded(f"Why {self.label}", self.channels, {a: v for a, v in views.items() if len(v[1])})

    def summary(self) -> tuple[list[str], dict[str, Any]]:
        names = ("label", "score", "saliency", "frequency_saliency")
        return [f"{self.label}, with probability {self.score:.3g}"], {
            name: getattr(self, name) for name in names
        }
