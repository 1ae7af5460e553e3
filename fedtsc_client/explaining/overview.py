"""What a model looks for, as a whole."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

from fedtsc_client.explaining.prediction import explain_series
from fedtsc_client.models.classes import Classes
from fedtsc_client.models.feature_model import FeatureModel
from fedtsc_client.models.heads.base import Condition
lazy from fedtsc_client.explaining.plots import draw_overview


class Overview:
    def __init__(self, model: FeatureModel, classes: Classes) -> None:
        self._model, self._classes, self._places = model, classes, model.places
        self.classes = classes.sorted
        # For each (feature, class), how far a high reading of the feature moves the class's score.
        directions = np.concatenate([family.directions() for family in model.families])
        self.effects = model.head.effects(len(self._places))[:, classes.order] * directions[:, None]

    @cached_property
    def table(self) -> pd.DataFrame:
        """Every feature, most important first, with the class that a high and a low value speak for."""
        importance = np.abs(self.effects).sum(axis=1)
        columns = {
            "feature": self._model.feature_names,
            "family": [part.family for part, _ in self._places],
            "importance": importance / (importance.sum() or 1),
            "high speaks for": self.classes[self.effects.argmax(axis=1)],
            "low speaks for": self.classes[self.effects.argmin(axis=1)],
        }
        return pd.DataFrame(columns).sort_values("importance", ascending=False, kind="stable")

    def top_shapelets(self, count: int = 3) -> dict[Any, list[tuple[str, np.ndarray]]]:
        """For each class, the names and values of the shapelets whose presence speaks most for it."""
        return self._top("shapelets", -1, count)

    def top_words(self, count: int = 3) -> dict[Any, list[tuple[str, np.ndarray]]]:
        """For each class, the names of its strongest words, and a window that each stands for."""
        return self._top("words", 1, count)

    def importance_over_time(self, X: Any = None) -> np.ndarray:
        """For each channel and sample, a share of the importance.

        With series, it is their mean positive saliency. Without, it is where the intervals lie and the
        shapelets were cut from; words and spectra have no place, so they spread evenly over their channel.
        """
        model = self._model
        shape = (model.schema.channels, model.schema.length)
        total = np.zeros(shape)
        if X is not None:
            for series in model.schema.check(X):
                total += explain_series(model, self._classes, series).saliency[:, : shape[1]].clip(0)
        else:
            for (part, index), weight in zip(self._places, np.abs(self.effects).sum(axis=1), strict=True):
                home = part.home(index)
                total[home] += weight / total[home].size
        return total / (total.sum() or 1)

    def rules(self, tree: int = 0) -> list[str]:
        """One tree of a forest, as a sentence for each leaf. Empty for a linear head."""
        labels = self._classes.labels
        return [
            f"if {' and '.join(map(self._in_words, conditions)) or 'anything'}: {labels[column]}"
            for conditions, column in self._model.head.rules(tree)
        ]

    def export_shapelets(self) -> list[dict[str, Any]]:
        """All that is needed to compute each shapelet feature. docs/explanations.md has the NumPy for it."""
        return [part.export(index) for part, index in self._places if part.family == "shapelets"]

    def plot(self, X: Any = None) -> Figure:
        """Importance over time, and each class's strongest shapelets and words."""
        galleries = {"shapelets": self.top_shapelets(), "words": self.top_words()}
        return draw_overview(
            self.importance_over_time(X),
            self._model.schema.channel_names,
            self.classes.tolist(),
            {title: top for title, top in galleries.items() if top},
        )

    def _in_words(self, condition: Condition) -> str:
        part, index = self._places[condition.feature]
        # Features are whole numbers, so the boundary lies half a unit under the threshold.
        side = part.condition(index, condition.threshold - 0.5, condition.reached)
        return f"[{self._model.feature_names[condition.feature]}] {side}"

    def _top(self, kind: str, sign: int, count: int) -> dict[Any, list[tuple[str, np.ndarray]]]:
        drawable = [
            f
            for f, (part, index) in enumerate(self._places)
            if part.family == kind and len(part.outline(index))
        ]
        top = {}
        for label, effects in zip(self.classes.tolist(), sign * self.effects.T, strict=True):
            best = [f for f in sorted(drawable, key=lambda f: -effects[f])[:count] if effects[f] > 0]
            top[label] = [
                (self._model.feature_names[f], self._places[f][0].outline(self._places[f][1])) for f in best
            ]
        return top if drawable else {}

    def summary(self) -> tuple[list[str], dict[str, Any]]:
        rules = self.rules()
        return rules, {"rules": rules}

    def _repr_html_(self) -> str:
        return self.table.head(10).to_html(index=False)
