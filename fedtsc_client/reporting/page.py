"""One self-contained HTML page on a model: its own sections, its cost and what it disclosed."""

import base64
import os
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd

from fedtsc_client.methods.disclosures import MEANINGS
from fedtsc_client.reporting.job_report import Report
from fedtsc_client.storage import write_atomically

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


def make_page(model_name: str, report: Report, own_sections: list[str]) -> Page:
    parties = ", ".join(f"{name} ({count:,} series)" for name, count in report.series.items())
    sections = [_HEAD, text(f"{model_name}, trained by {parties}."), *own_sections]
    costs = pd.DataFrame(report.phases).set_axis(["phase", "seconds", "CPU seconds", "MB", "rounds"], axis=1)
    costs.loc[len(costs)] = ["all", report.seconds, report.cpu_seconds, report.bytes_sent, report.rounds]
    sections += ["<h2>Cost</h2>", table(costs.assign(MB=costs["MB"] / 1e6).round(1))]
    rows = [(name, MEANINGS.get(name, ""), ", ".join(audience)) for name, audience, _ in report.openings]
    sections += [
        "<h2>What the job revealed, and to whom</h2>",
        text(report.released),
        table(pd.DataFrame(rows, columns=["entry", "meaning", "to"])),
    ]
    return Page("\n".join(sections))


def text(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def table(frame: pd.DataFrame, index: bool = False) -> str:
    return f"<div>{frame.to_html(index=index, border=0, escape=True, float_format='{:.4g}'.format)}</div>"


def image(figure: Any, description: str) -> str:
    png = base64.b64encode(figure.png()).decode()
    return f'<img alt="{escape(description)}" src="data:image/png;base64,{png}">'
