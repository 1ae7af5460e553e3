"""How a classifier is shown."""

from typing import Any

import numpy as np
import pandas as pd

from fedtsc_client.data import labels
from fedtsc_client.errors import DataError
from fedtsc_client.reporting.comparison import Comparison
from fedtsc_client.reporting.page import image, table, text
from fedtsc_client.reporting.presenter import Evaluation, Presenter

_EXAMPLES = 4
_NORMAL = {"normal", "ok", "healthy", "good", "none", "unmarked", "background", "0"}
_SERIES_FOR_IMPORTANCE = 24


class ClassifierPresenter(Presenter):
    def predictions(self, X: Any) -> pd.DataFrame:
        probabilities = self.model.predict_proba(X)
        rows, places = np.arange(len(probabilities)), self.model.decide(probabilities)
        given, chosen = self.model.classes_[places], probabilities[rows, places].round(4)
        return pd.DataFrame({"series": rows, "label": given, "probability": chosen})

    def predictions_as_json(self, X: Any) -> dict[str, np.ndarray]:
        classes, probabilities = self.model.classes_, self.model.predict_proba(X)
        return {
            "classes": classes,
            "labels": classes[self.model.decide(probabilities)],
            "probabilities": probabilities,
        }

    def flags(self, X: Any, normal: str | None) -> tuple[np.ndarray, np.ndarray]:
        classes, threshold = self.model.classes_.astype(object), getattr(self.model, "threshold_", None)
        names = [labels.describe(label).name for label in classes]
        if normal is None and threshold:
            quiet = classes != threshold.label
        else:
            usual = (
                [normal] if normal is not None else [name for name in names if labels.fold(name) in _NORMAL]
            )
            if len(usual) != 1 or (place := labels.find(usual[0], names)) is None:
                raise DataError(f"name the class that raises no alarm with --normal, of {names}")
            quiet = np.arange(len(names)) == place
        probabilities = self.model.predict_proba(X)
        places = self.model.decide(probabilities)
        classes[quiet] = None
        return classes[places], probabilities[np.arange(len(places)), places].round(4)

    def evaluation(self, X: Any, y: Any, alone: Any, groups: Any = None) -> Evaluation:
        comparison = self.model.evaluate(X, y, groups, alone)
        return Evaluation(str(comparison).split("\n"), comparison.as_json())

    def sections(self, X: Any, y: Any, alone: Any, groups: Any = None) -> list[str]:
        series, (truth, predicted) = self.model.as_series(X), self.model.outcomes(X, y)
        accuracy, details = _score_sections(self.model.evaluate(X, y, groups, alone))
        sections = [*accuracy, *self._overview(series), *details, "<h2>Examples</h2>"]
        firsts = np.sort(np.unique(truth, return_index=True)[1])[: _EXAMPLES - 1]
        for row in dict.fromkeys([*firsts, *np.flatnonzero(truth != predicted)[:1]]):
            explanation = self.model.explain([series[row]])
            sections.append(
                text(f"Test series {row} is {truth[row]}, and is classified as {predicted[row]}.")
            )
            sections += [image(explanation.plot(), f"Test series {row}"), table(explanation.table.head(4))]
        return sections

    def _overview(self, series: np.ndarray) -> list[str]:
        return []


class FeatureClassifierPresenter(ClassifierPresenter):
    def _overview(self, series: np.ndarray) -> list[str]:
        overview = self.model.explain()
        spread = np.unique(np.linspace(0, len(series) - 1, _SERIES_FOR_IMPORTANCE).astype(int))
        sections = [
            "<h2>What the model looks for</h2>",
            image(overview.plot(list(series[spread])), "The model as a whole"),
            table(overview.table.head(10)),
        ]
        if rules := overview.short_rules(list(series)):
            sections.append(table(pd.DataFrame({"the forest in a few rules": rules})))
        return sections


def _score_sections(comparison: Comparison) -> tuple[list[str], list[str]]:
    """Those that lead the page, and the details."""
    own, alone = comparison.model, comparison.alone
    plain = f"{own.accuracy.value:.1%} of {comparison.series:,} test series are classified correctly."
    if alone is None:
        plain += " To see the gain over training alone, pass a model trained with no partners."
    else:
        gain = 100 * (own.accuracy.value - alone.accuracy.value)
        plain += f" Trained alone, {alone.accuracy.value:.1%} are, a gain of {gain:+.1f} points."
    accuracy = [
        "<h2>Accuracy</h2>",
        text(f"Balanced accuracy, the mean of the classes' recalls, is {own.balanced_accuracy.value:.1%}."),
        table(comparison.overall_table(), index=True),
        *map(text, comparison.findings()),
    ]
    sections = [
        "<h2>Class by class</h2>",
        text(
            "Recall is the share of a class's series that are found. Precision is the share of the series "
            "given that class that do belong to it. Average precision sums up the curve over all thresholds."
        ),
        table(comparison.class_table(), index=True),
    ]
    if any(len(one.curve) for one in own.classes.values()):
        sections.append(image(comparison.plot(), "Precision-recall curves"))
    return accuracy, [*sections, "<h2>Confusion</h2>", text(plain), table(own.confusion, index=True)]
