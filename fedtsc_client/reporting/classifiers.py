"""How a classifier is shown."""

from typing import Any

import numpy as np
import pandas as pd

from fedtsc_client.reporting.page import image, table, text
from fedtsc_client.reporting.presenter import Evaluation, Presenter

_EXAMPLES = 4
_SERIES_FOR_IMPORTANCE = 24


class ClassifierPresenter(Presenter):
    def predictions(self, X: Any) -> pd.DataFrame:
        found = self.predictions_as_json(X)
        labels, probabilities = found["labels"], found["probabilities"].max(axis=1).round(4)
        return pd.DataFrame({"series": range(len(labels)), "label": labels, "probability": probabilities})

    def predictions_as_json(self, X: Any) -> dict[str, np.ndarray]:
        classes, probabilities = self.model.classes_, self.model.predict_proba(X)
        return {
            "classes": classes,
            "labels": classes[probabilities.argmax(axis=1)],
            "probabilities": probabilities,
        }

    def evaluation(self, X: Any, y: Any, alone: Any) -> Evaluation:
        truth, predicted = self.model.outcomes(X, y)
        scores, confusion = {"accuracy": np.mean(truth == predicted)}, _confusion(truth, predicted)
        if alone is not None:
            scores["alone"] = alone.score(list(X), y)
        return Evaluation(
            [*(f"{name}: {score:.1%}" for name, score in scores.items()), "", confusion.to_string()],
            {**scores, "series": len(truth), "confusion": confusion.to_dict("index")},
        )

    def sections(self, X: Any, y: Any, alone: Any) -> list[str]:
        series, (truth, predicted) = self.model.as_series(X), self.model.outcomes(X, y)
        accuracy = np.mean(truth == predicted)
        verdict = f"{accuracy:.1%} of {len(truth):,} test series are classified correctly."
        if alone is None:
            verdict += " To see the gain over training alone, pass a model trained with no partners."
        else:
            own = alone.score(X, y)
            verdict += f" Trained alone, {own:.1%} are, a gain of {100 * (accuracy - own):+.1f} points."
        sections = ["<h2>Accuracy</h2>", text(verdict), table(_confusion(truth, predicted), index=True)]
        sections += [*self._overview(series), "<h2>Examples</h2>"]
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
        if rules := overview.rules():
            sections.append(table(pd.DataFrame({"rules of the first tree": rules[:8]})))
        return sections


def _confusion(truth: np.ndarray, predicted: np.ndarray) -> pd.DataFrame:
    return pd.crosstab(pd.Series(truth, name="true"), pd.Series(predicted, name="predicted"))
