"""A classifier's figures on a labelled test set."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn import metrics

from fedtsc_client.data import labels
from fedtsc_client.reporting.confidence import UNDEFINED, Estimate, effective_groups, mean_over_classes, share


class Outcomes(NamedTuple):
    """What one model made of the test series. Classes are places in a list that compared models share."""

    truth: np.ndarray
    predicted: np.ndarray
    # Of (series, class), with zeros for a class that the model lacks.
    probabilities: np.ndarray

    @classmethod
    def of(cls, model: Any, X: Any, y: Any, names: list[str]) -> Self:
        """`names` must hold every class of the model and of y, in some spelling."""
        truth, predicted = (np.array(labels.find_all(some, names)) for some in model.outcomes(X, y))
        probabilities = np.zeros((len(truth), len(names)))
        probabilities[:, np.array(labels.find_all(class_names(model), names))] = model.predict_proba(X)
        return cls(truth, predicted, probabilities)


def class_names(model: Any) -> list[str]:
    return [labels.describe(label).name for label in model.classes_]


@dataclass(frozen=True, eq=False)
class ClassScores:
    """One class against the rest. `curve` has the recall and the precision at each threshold."""

    series: int
    groups: int
    missed: int
    false_alarms: int
    recall: Estimate
    precision: Estimate
    average_precision: Estimate
    curve: pd.DataFrame = field(repr=False)

    @classmethod
    def of(cls, outcomes: Outcomes, code: int, groups: np.ndarray) -> Self:
        true, called = outcomes.truth == code, outcomes.predicted == code
        precision, recall, _, _ = metrics.precision_recall_fscore_support(
            true, called, average="binary", zero_division=0
        )
        average, curve = UNDEFINED, pd.DataFrame(columns=["threshold", "recall", "precision"], dtype=float)
        # A ranking needs series on both sides, and is no surer than the smaller side allows.
        if trials := min(effective_groups(groups[true]), effective_groups(groups[~true])):
            chances = outcomes.probabilities[:, code]
            average = share(min(metrics.average_precision_score(true, chances), 1), trials)
            precisions, recalls, thresholds = metrics.precision_recall_curve(true, chances)
            curve = pd.DataFrame(
                {"threshold": thresholds, "recall": recalls[:-1], "precision": precisions[:-1]}
            )
        return cls(
            int(true.sum()),
            len(np.unique(groups[true])),
            int((true & ~called).sum()),
            int((called & ~true).sum()),
            share(recall, effective_groups(groups[true])),
            share(precision, effective_groups(groups[called])),
            average,
            curve,
        )


@dataclass(frozen=True, eq=False)
class Scores:
    """One model's figures. Balanced accuracy is the mean recall of the classes in the test set."""

    balanced_accuracy: Estimate
    accuracy: Estimate
    classes: dict[str, ClassScores]
    confusion: pd.DataFrame = field(repr=False)

    @classmethod
    def of(cls, outcomes: Outcomes, names: Sequence[str], shown: np.ndarray, groups: np.ndarray) -> Self:
        truth, predicted, _ = outcomes
        spelled = np.array(names, object)
        return cls(
            mean_over_classes(truth == predicted, truth, groups),
            share(metrics.accuracy_score(truth, predicted), effective_groups(groups)),
            {names[code]: ClassScores.of(outcomes, code, groups) for code in shown},
            pd.crosstab(
                pd.Series(spelled[truth], name="true"), pd.Series(spelled[predicted], name="predicted")
            ),
        )
