"""A classifier's figures beside those of the model trained alone, as numbers, tables and sentences."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from fedtsc_client.data import labels
from fedtsc_client.data.groups import encode_groups
from fedtsc_client.data.series import check_series, in_channel_order
from fedtsc_client.errors import DataError
from fedtsc_client.reporting.confidence import Estimate, difference, mean_over_classes
from fedtsc_client.reporting.scores import Outcomes, Scores, class_names
lazy from fedtsc_client.explaining.plots import Curve, draw_precision_recall

_CLASS_FIGURES = ("recall", "precision", "average_precision")
_CLASS_COUNTS = ("series", "groups", "missed", "false_alarms")


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What `evaluate` returns. Printed, it is the output of `fedtsc evaluate`.

    Attributes
    ----------
    model, alone : the `Scores` of the evaluated model, and of the one trained alone or None
    gain : the first's balanced accuracy less the second's, or None
    series, groups : how many the test set has
    """

    model: Scores
    alone: Scores | None
    gain: Estimate | None
    series: int
    groups: int
    has_partners: bool

    @classmethod
    def of(cls, model: Any, X: Any, y: Any, groups: Any, alone: Any) -> Self:
        if y is None:
            raise DataError("the test set has no labels")
        inputs = [(model, X)] if alone is None else [(model, X), (alone, _series_for(alone, model, X))]
        names = class_names(model)
        others = [*(class_names(alone) if alone is not None else ()), *_names_in(y)]
        for name in others:
            if labels.find(name, names) is None:
                names.append(name)
        outcomes = [Outcomes.of(each, series, y, names) for each, series in inputs]
        truth = outcomes[0].truth
        codes = encode_groups(groups, len(truth), "the test set")
        codes = np.arange(len(truth)) if codes is None else codes
        shown = np.unique([truth, *(each.predicted for each in outcomes)])
        own, *baseline = (Scores.of(each, names, shown, codes) for each in outcomes)
        gain = None
        if baseline:
            # Paired: only the series on which the two disagree tell them apart.
            ours, theirs = (each.predicted == truth for each in outcomes)
            gain = difference(
                *(mean_over_classes(only, truth, codes) for only in (ours & ~theirs, theirs & ~ours))
            )
        has_partners = len(model.report_.series) > 1
        return cls(own, next(iter(baseline), None), gain, len(truth), int(codes.max()) + 1, has_partners)

    @property
    def models(self) -> dict[str, Scores]:
        """By their headings."""
        own = {"federated" if self.has_partners else "this model": self.model}
        return own if self.alone is None else own | {"alone": self.alone}

    def overall_table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                heading: [_percent(scores.balanced_accuracy), _percent(scores.accuracy)]
                for heading, scores in self.models.items()
            },
            index=["balanced accuracy", "accuracy"],
        )

    def class_table(self) -> pd.DataFrame:
        rows: dict[tuple[str, str], list[str]] = {}
        for name in self.model.classes:
            found = [scores.classes[name] for scores in self.models.values()]
            for figure in _CLASS_FIGURES:
                rows[name, figure.replace("_", " ")] = [_percent(getattr(one, figure)) for one in found]
            rows[name, "missed"] = [f"{one.missed:,} of {one.series:,}" for one in found]
            rows[name, "false alarms"] = [f"{one.false_alarms:,}" for one in found]
        return pd.DataFrame(list(rows.values()), pd.MultiIndex.from_tuples(rows), list(self.models))

    def findings(self) -> list[str]:
        """What a reader must not overlook, as sentences."""
        present = {name: one for name, one in self.model.classes.items() if one.series}
        name, weakest = min(present.items(), key=lambda item: item[1].recall.value)
        found = []
        if weakest.missed:
            within = f", which has {weakest.groups:,} group(s)" if self.groups < self.series else ""
            found.append(
                f"The class found least often is {name!r}{within}: {weakest.missed:,} of its "
                f"{weakest.series:,} series are missed ({1 - weakest.recall.value:.1%})."
            )
        name, commonest = max(present.items(), key=lambda item: item[1].series)
        found.append(
            f"Always answering {name!r} would have {commonest.series / self.series:.1%} accuracy, "
            f"and {1 / len(present):.1%} balanced accuracy."
        )
        if self.gain is not None:
            value, low, high = (f"{100 * end:+.1f}" for end in self.gain)
            verdict = "This test set cannot tell the two apart."
            if not self.gain.low <= 0 <= self.gain.high:
                verdict = f"This model is {'better' if self.gain.value > 0 else 'worse'}."
            found.append(
                f"Against training alone, balanced accuracy changes by {value} points ({low} to {high}). "
                + verdict
            )
        counted = f"count {self.groups:,} group(s), not the {self.series:,} series"
        if self.groups == self.series:
            counted = f"take the {self.series:,} series as independent; if some share a patient or a run, "
            counted += "give groups"
        return [*found, f"Brackets hold 95% confidence intervals. They {counted}."]

    def plot(self) -> Any:
        """Each class's precision-recall curve, with the point at which the model predicts."""
        panels: dict[str, list[Curve]] = {}
        for heading, scores in self.models.items():
            for name, one in scores.classes.items():
                if len(one.curve):
                    caption = f"{heading}: AP {one.average_precision.value:.1%}"
                    points = one.curve[["recall", "precision"]].to_numpy()
                    curve = Curve(caption, points, one.recall, one.precision, one.series / self.series)
                    panels.setdefault(name, []).append(curve)
        if not panels:
            raise DataError("a precision-recall curve needs test series of two classes or more")
        weakest_first = sorted(panels, key=lambda name: self.model.classes[name].recall.value)
        return draw_precision_recall({name: panels[name] for name in weakest_first})

    def as_json(self) -> dict[str, Any]:
        """An undefined figure is None."""
        found: dict[str, Any] = {
            "balanced_accuracy": self.model.balanced_accuracy.value,
            "accuracy": self.model.accuracy.value,
            "series": self.series,
            "groups": self.groups,
            "confusion": self.model.confusion.to_dict("index"),
            "scores": {"model": _scores_as_json(self.model)},
        }
        if self.alone is not None and self.gain is not None:
            found["scores"]["alone"] = _scores_as_json(self.alone)
            found |= {"alone": self.alone.accuracy.value, "gain": _as_json(self.gain)}
        return found

    def __repr__(self) -> str:
        overall, by_class = (
            table.to_string(col_space=24) for table in (self.overall_table(), self.class_table())
        )
        return "\n\n".join([overall, "\n".join(self.findings()), by_class, self.model.confusion.to_string()])


def _names_in(y: Any) -> list[str]:
    given = labels.as_label_array(y) if np.iterable(y) else np.empty(())
    # Labels of another shape get their message once the series are counted.
    return [label.name for label in labels.encode(given, "the test set")[1]] if given.ndim == 1 else []


def _series_for(alone: Any, model: Any, X: Any) -> Any:
    """The model trained alone may know its channels in another order, and only P0's lengths."""
    if not hasattr(alone, "outcomes"):
        raise DataError(f"a {type(alone).__name__} cannot be compared with a {type(model).__name__}")
    if not hasattr(alone, "classes_"):
        raise DataError("the model trained alone has not been fitted")
    names, wanted = model.schema_.given_names, alone.schema_.given_names
    series = check_series(model.schema_.unpack(X).X, "X")
    return list(in_channel_order(series, names, wanted, "the test set"))


def _percent(estimate: Estimate) -> str:
    value, low, high = estimate
    return "undefined" if np.isnan(value) else f"{value:.1%} ({100 * low:.1f} to {100 * high:.1f})"


def _as_json(estimate: Estimate) -> dict[str, float] | None:
    return None if np.isnan(estimate.value) else estimate._asdict()


def _scores_as_json(scores: Scores) -> dict[str, Any]:
    classes = {
        name: {count: getattr(one, count) for count in _CLASS_COUNTS}
        | {figure: _as_json(getattr(one, figure)) for figure in _CLASS_FIGURES}
        for name, one in scores.classes.items()
    }
    return {
        "balanced_accuracy": _as_json(scores.balanced_accuracy),
        "accuracy": _as_json(scores.accuracy),
        "classes": classes,
    }
