"""What the report and the commands show of a fitted estimator. Each kind of model has a subclass."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from fedtsc_client.errors import DataError
from fedtsc_client.reporting.page import Page, make_page, table


class Evaluation(NamedTuple):
    lines: list[str]
    as_json: dict[str, Any]


class Presenter:
    """`alone` is a model of the same kind, trained with no partners, or None. Classifiers use `groups`."""

    def __init__(self, model: BaseEstimator) -> None:
        self.model = model

    def predictions(self, X: Any) -> pd.DataFrame:
        raise DataError(f"a {type(self.model).__name__} predicts nothing")

    def predictions_as_json(self, X: Any) -> Any:
        return self.predictions(X).to_dict("list")

    def flags(self, X: Any, normal: str | None) -> tuple[np.ndarray, np.ndarray]:
        """For each series, what it raises an alarm as or None, and how strongly."""
        raise DataError(f"a {type(self.model).__name__} raises no alarms")

    def figures(self, X: Any) -> dict[str, float]:
        """How the model does on data without labels."""
        raise NotImplementedError

    def evaluation(self, X: Any, y: Any, alone: Any, groups: Any = None) -> Evaluation:
        figures = self.figures(X)
        if alone is not None:
            figures |= {f"alone: {name}": value for name, value in alone.presenter().figures(X).items()}
        return Evaluation([f"{name}: {value:.4g}" for name, value in figures.items()], figures)

    def sections(self, X: Any, y: Any, alone: Any, groups: Any = None) -> list[str]:
        """The model's own part of its report, as HTML."""
        figures = {"this model": self.figures(X)}
        if alone is not None:
            figures["trained alone"] = alone.presenter().figures(X)
        return ["<h2>On the given data</h2>", table(pd.DataFrame(figures), index=True)]

    def page(self, X: Any, y: Any, alone: Any, groups: Any = None) -> Page:
        return make_page(type(self.model).__name__, self.model.report_, self.sections(X, y, alone, groups))
