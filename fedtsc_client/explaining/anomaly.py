"""Why the detector gave one series its score."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

lazy from fedtsc_client.explaining.plots import draw_shaded


@dataclass(frozen=True, eq=False)
class AnomalyExplanation:
    """Attributes
    ----------
    threshold : the highest normal score
    saliency : each channel's and sample's part in the score
    """

    threshold: float
    saliency: np.ndarray = field(repr=False)
    series: np.ndarray = field(repr=False)
    channels: Sequence[str] = field(repr=False)

    @property
    def score(self) -> float:
        return float(self.saliency.sum())

    @property
    def label(self) -> str:
        return "an anomaly" if self.score > self.threshold else "normal"

    @property
    def table(self) -> pd.DataFrame:
        """Each channel's part in the score, the largest first."""
        parts = self.saliency.sum(axis=1)
        table = pd.DataFrame({"channel": self.channels, "part": parts, "share": parts / (self.score or 1)})
        return table.sort_values("part", ascending=False, kind="stable")

    def plot(self) -> Figure:
        return draw_shaded(
            self.summary()[0][0].capitalize(), self.channels, {"sample": (self.series, self.saliency)}
        )

    def summary(self) -> tuple[list[str], dict[str, Any]]:
        line = f"{self.label}: score {self.score:.3g}, against a threshold of {self.threshold:.3g}"
        return [line], {name: getattr(self, name) for name in ("label", "score", "threshold", "saliency")}
