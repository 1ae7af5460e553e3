"""What a model looks for, as a whole."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

from fedtsc_client.explaining.prediction import explain_series
from fedtsc_client.models.classes import Classes
from fedtsc_client.models.feature_model import FeatureModel
from fedtsc_client.models.heads.base import Condition, Rule, covered
lazy from fedtsc_client.explaining.plots import Sketch, draw_overview

# The sign of a feature where its pattern is present: a distance is low, and a count high.
_PRESENCE = {"shapelets": -1, "words": 1}
_CHANNELS_NAMED = 8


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
            **self._model.descriptions,
            "importance": importance / (importance.sum() or 1),
            "high speaks for": self.classes[self.effects.argmax(axis=1)],
            "low speaks for": self.classes[self.effects.argmin(axis=1)],
        }
        return pd.DataFrame(columns).sort_values("importance", ascending=False, kind="stable")

    def channels(self, X: Any = None) -> pd.Series:
        """Each channel's share of the importance, the largest first.

        With series, it is the size of its features' contributions to their labels.
        """
        return pd.Series(self._by_channel(X), self._model.schema.channel_names).sort_values(ascending=False)

    def top_shapelets(self, count: int = 3) -> dict[Any, list[tuple[str, np.ndarray]]]:
        """For each class, the names and values of the shapelets whose presence speaks most for it."""
        return self._top("shapelets", count)

    def top_words(self, count: int = 3) -> dict[Any, list[tuple[str, np.ndarray]]]:
        """For each class, the names of its strongest words, and a window that each stands for."""
        return self._top("words", count)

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
        return list(map(self._as_sentence, self._model.head.rules(tree)))

    def short_rules(self, X: Any = None) -> list[str]:
        """A forest in at most eight rules of three conditions, which cover every series between them.

        With series, each says how many it covers, and on how many of those the whole forest agrees.
        """
        model = self._model
        if X is None:
            return list(map(self._as_sentence, model.head.short_rules()))
        features = model.apply(lambda features: features, model.schema.check(X))
        verdicts, rules = model.head.scores(features).argmax(axis=1), model.head.short_rules(features)
        covering = [(rule, verdicts[covered(rule, features)] == rule.column) for rule in rules]
        return [
            f"{self._as_sentence(rule)} ({len(agrees):,} series, and the forest agrees on {agrees.sum():,})"
            for rule, agrees in sorted(covering, key=lambda entry: -len(entry[1]))
            if len(agrees)
        ]

    def export_shapelets(self) -> list[dict[str, Any]]:
        """All that is needed to compute each shapelet feature. docs/explanations.md has the NumPy for it."""
        return [part.export(index) for part, index in self._places if part.family == "shapelets"]

    def plot(self, X: Any = None) -> Figure:
        """Which channels matter and when, and each class's strongest shapelet and word."""
        schema, over_time = self._model.schema, self.importance_over_time()
        if X is not None:
            # Saliency cannot see a channel whose level is what counts, so such a one keeps the other measure.
            salient = self.importance_over_time(X)
            over_time = np.where(salient.any(axis=1, keepdims=True), salient, over_time)
        shapes = [
            self._sketch(label, best[0])
            for kind, sign in _PRESENCE.items()
            for label, best in self._strongest(kind, sign, 1).items()
            if best
        ]
        return draw_overview(self._by_channel(X), over_time, shapes, schema.channel_names, schema.rate)

    def _by_channel(self, X: Any) -> np.ndarray:
        model, sizes = self._model, np.abs(self.effects).sum(axis=1)
        if X is not None:
            explanations = (explain_series(model, self._classes, one) for one in model.schema.check(X))
            sizes = np.sum([np.abs(each.contributions) for each in explanations], axis=0)
        return np.bincount(model.channels, sizes, model.schema.channels) / (sizes.sum() or 1)

    def _sketch(self, label: Any, feature: int) -> Sketch:
        part, index = self._places[feature]
        return Sketch(
            part.family, label, self._model.channels[feature], part.outline(index), *part.outline_scale(index)
        )

    def _as_sentence(self, rule: Rule) -> str:
        conditions = " and ".join(map(self._in_words, rule.conditions))
        return f"if {conditions or 'anything'}: {self._classes.labels[rule.column]}"

    def _in_words(self, condition: Condition) -> str:
        part, index = self._places[condition.feature]
        # Features are whole numbers, so the boundary lies half a unit under the threshold.
        side = part.condition(index, condition.threshold - 0.5, condition.reached)
        return f"[{self._model.feature_names[condition.feature]}] {side}"

    def _top(self, kind: str, count: int) -> dict[Any, list[tuple[str, np.ndarray]]]:
        names, places = self._model.feature_names, self._places
        return {
            label: [(names[f], places[f][0].outline(places[f][1])) for f in best]
            for label, best in self._strongest(kind, _PRESENCE[kind], count).items()
        }

    def _strongest(self, kind: str, sign: int, count: int) -> dict[Any, list[int]]:
        drawable = [
            f
            for f, (part, index) in enumerate(self._places)
            if part.family == kind and len(part.outline(index))
        ]
        top = {
            label: [
                f for f in sorted(drawable, key=effects.__getitem__, reverse=True)[:count] if effects[f] > 0
            ]
            for label, effects in zip(self.classes.tolist(), sign * self.effects.T, strict=True)
        }
        return top if drawable else {}

    def summary(self) -> tuple[list[str], dict[str, Any]]:
        shares, short_rules = self.channels(), self.short_rules()
        ranked = ", ".join(f"{name} {share:.0%}" for name, share in shares.head(_CHANNELS_NAMED).items())
        lines = [f"Channels by importance: {ranked}"] * (len(shares) > 1)
        return lines + short_rules, {
            "channels": shares.to_dict(),
            "rules": self.rules(),
            "short_rules": short_rules,
        }

    def _repr_html_(self) -> str:
        return self.table.head(10).to_html(index=False)
