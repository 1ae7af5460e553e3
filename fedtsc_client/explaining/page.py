"""One self-contained HTML page on a model: its accuracy, its reasons, its cost and what it disclosed."""

import base64
import os
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fedtsc_client.disclosures import Disclosure
from fedtsc_client.storage import write_atomically

if TYPE_CHECKING:
    from fedtsc_client.base import FederatedClassifier

_EXAMPLES = 4
_SERIES_FOR_IMPORTANCE = 24
_HEAD = """<!doctype html><html lang="en"><meta charset="utf-8"><title>FedTSC report</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; background: white;
 max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.2rem; border-bottom: 1px solid #d8dde4 }
img { max-width: 100% }
div { overflow-x: auto }
table { border-collapse: collapse; margin: .6rem 0; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .7rem; text-align: left; border-bottom: 1px solid #e6eaef }
</style><h1>FedTSC report</h1>"""


@dataclass(frozen=True)
class Page:
    html: str = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        write_atomically(Path(path), self.html.encode())

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles out of the notebook.
        return (
            f'<iframe sandbox srcdoc="{escape(self.html)}" style="width:100%;height:48rem;border:0"></iframe>'
        )


def make_page(model: "FederatedClassifier", X: Any, y: Any, alone: "FederatedClassifier | None") -> Page:
    series, (truth, predicted) = model._check_series(X), model._outcomes(X, y)
    report, overview = model.report_, model.explain()
    parties = ", ".join(f"{name} ({count:,} series)" for name, count in report.series.items())
    accuracy = np.mean(truth == predicted)
    verdict = f"{accuracy:.1%} of {len(truth):,} test series are classified correctly."
    if alone is None:
        verdict += " To see the gain over training alone, pass a model trained with no partners."
    else:
        own = alone.score(X, y)
        verdict += f" Trained alone, {own:.1%} are, a gain of {100 * (accuracy - own):+.1f} points."
    confusion = pd.crosstab(pd.Series(truth, name="true"), pd.Series(predicted, name="predicted"))

    sections = [_HEAD, _text(f"{type(model).__name__}, trained by {parties}.")]
    sections += ["<h2>Accuracy</h2>", _text(verdict), _table(confusion, index=True)]
    spread = np.unique(np.linspace(0, len(series) - 1, _SERIES_FOR_IMPORTANCE).astype(int))
    sections += [
        "<h2>What the model looks for</h2>",
        _image(overview.plot(list(series[spread])), "The model as a whole"),
    ]
    sections.append(_table(overview.table.head(10)))
    if rules := overview.rules():
        sections.append(_table(pd.DataFrame({"rules of the first tree": rules[:8]})))

    sections.append("<h2>Examples</h2>")
    firsts = np.sort(np.unique(truth, return_index=True)[1])[: _EXAMPLES - 1]
    for row in dict.fromkeys([*firsts, *np.flatnonzero(truth != predicted)[:1]]):
        explanation = model.explain([series[row]])
        sections.append(_text(f"Test series {row} is {truth[row]}, and is classified as {predicted[row]}."))
        sections += [_image(explanation.plot(), f"Test series {row}"), _table(explanation.table.head(4))]

    costs = pd.DataFrame(report.phases).set_axis(["phase", "seconds", "CPU seconds", "MB", "rounds"], axis=1)
    costs.loc[len(costs)] = ["all", report.seconds, report.cpu_seconds, report.bytes_sent, report.rounds]
    sections += ["<h2>Cost</h2>", _table(costs.assign(MB=costs["MB"] / 1e6).round(1))]
    meanings = {entry.label: entry.meaning for entry in Disclosure}
    rows = [(name, meanings.get(name, ""), ", ".join(audience)) for name, audience, _ in report.openings]
    sections += [
        "<h2>What the job revealed, and to whom</h2>",
        _table(pd.DataFrame(rows, columns=["entry", "meaning", "to"])),
    ]
    return Page("\n".join(sections))


def _text(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def _table(frame: pd.DataFrame, index: bool = False) -> str:
    return f"<div>{frame.to_html(index=index, border=0, escape=True, float_format='{:.4g}'.format)}</div>"


def _image(figure: Any, description: str) -> str:
    png = base64.b64encode(figure._repr_png_()).decode()
    return f'<img alt="{escape(description)}" src="data:image/png;base64,{png}">'
