"""Figures of explanations. Labels and names are drawn as they are, never as mathematics."""

import io
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

if TYPE_CHECKING:
    from fedtsc_client.explaining.overview import Overview
    from fedtsc_client.explaining.prediction import Explanation

_STYLE: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "font.size": 9,
}
_COLOURS = ("#0072B2", "#009E73", "#CC79A7", "#56B4E9", "#000000")
_MOST_CHANNELS = 6
_MOST_CLASSES = 8


class Picture(Figure):
    """A figure that notebooks show without pyplot."""

    def _repr_png_(self) -> bytes:
        png = io.BytesIO()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            self.savefig(png, format="png", dpi=110)
        return png.getvalue()


@rc_context(_STYLE)
def draw_prediction(explanation: "Explanation", names: Sequence[str], count: int) -> Figure:
    saliency, marks = explanation.saliency.clip(0), explanation.marks(count)
    marked = {mark.channel for _, found in marks for mark in found}
    shown = sorted(
        sorted(range(len(names)), key=lambda c: (c not in marked, -saliency[c].max()))[:_MOST_CHANNELS]
    )
    figure = Picture((9, 1.6 + 1.6 * len(shown)), layout="constrained")
    panels = dict(zip(shown, figure.subplots(len(shown), sharex=True, squeeze=False)[:, 0], strict=True))
    for channel, axes in panels.items():
        values = explanation.series[channel]
        axes.plot(values, color="0.25", linewidth=1.2)
        extent, limits = (-0.5, len(values) - 0.5, *axes.get_ylim()), axes.get_ylim()
        axes.imshow(
            saliency[None, channel],
            "Oranges",
            aspect="auto",
            alpha=0.45,
            vmin=0,
            vmax=saliency.max() or 1,
            extent=extent,
        )
        axes.set(ylabel=_short(names[channel], 24), ylim=limits)
    handles = []
    for rank, (_, found) in enumerate(marks):
        for channel, samples in found:
            style = {"color": _COLOURS[rank % len(_COLOURS)], "linewidth": 2, "markersize": 4, "alpha": 0.85}
            (line,) = panels.get(channel, axes).plot(
                samples, explanation.series[channel, samples], "o-", **style
            )
        handles.append(line)
    axes.set_xlabel("sample (shading: where the evidence lies)")
    figure.suptitle(f"Why {_short(explanation.label, 60)}", x=0.01, ha="left", fontweight="bold")
    if handles:
        figure.legend(
            handles, [_short(name, 140) for name, _ in marks], loc="outside lower left", frameon=False
        )
    return figure


@rc_context(_STYLE)
def draw_overview(overview: "Overview", names: Sequence[str], X: Any) -> Figure:
    galleries = {
        title: top
        for title, top in (("shapelets", overview.top_shapelets()), ("words", overview.top_words()))
        if top
    }
    classes = overview.classes.tolist()[:_MOST_CLASSES]
    figure = Picture((9, 2.2 + 1.7 * len(galleries)), layout="constrained")
    grid = figure.add_gridspec(1 + len(galleries), len(classes))
    importance, axes = overview.importance_over_time(X), figure.add_subplot(grid[0, :])
    shown = np.sort(np.argsort(-importance.sum(axis=1))[:_MOST_CHANNELS])
    lines = axes.plot(100 * importance[shown].T)
    axes.legend(lines, [_short(names[channel], 24) for channel in shown], frameon=False, ncols=3)
    axes.set(title="Importance over time", xlabel="sample", ylabel="%", ylim=(0, None))
    for row, (title, top) in enumerate(galleries.items(), 1):
        for column, label in enumerate(classes):
            axes = figure.add_subplot(grid[row, column])
            for colour, (_, values) in zip(_COLOURS, top[label], strict=False):
                axes.plot(
                    np.linspace(0, 1, len(values)),
                    (values - values.mean()) / (values.std() or 1),
                    color=colour,
                )
            axes.set(
                title=_short(label, 100 // len(classes)),
                xticks=[],
                yticks=[],
                ylabel=f"top {title}" * (column == 0),
            )
    return figure


def _short(text: object, width: int) -> str:
    line = " ".join(str(text).split())
    return line if len(line) <= width else line[: width - 1] + "…"
