"""Figures of explanations. Labels and names are drawn as they are, never as mathematics."""

import io
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from fedtsc_client.models.features.base import Mark

_STYLE: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "font.size": 9,
}
_COLOURS = ("#0072B2", "#009E73", "#CC79A7", "#56B4E9", "#000000")
_ACCENT = "#D55E00"
_MOST_CHANNELS = 6
_MOST_CLASSES = 8
_MOST_CURVES = 12


class Picture(Figure):
    """A figure that notebooks show without pyplot."""

    def png(self) -> bytes:
        png = io.BytesIO()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            self.savefig(png, format="png", dpi=110)
        return png.getvalue()

    _repr_png_ = png


@rc_context(_STYLE)
def draw_prediction(
    label: object,
    series: np.ndarray,
    saliency: np.ndarray,
    marks: Sequence[tuple[str, list[Mark]]],
    names: Sequence[str],
) -> Figure:
    saliency = saliency.clip(0)
    marked = {mark.channel for _, found in marks for mark in found}
    shown = sorted(
        sorted(range(len(names)), key=lambda c: (c not in marked, -saliency[c].max()))[:_MOST_CHANNELS]
    )
    figure = Picture((9, 1.6 + 1.6 * len(shown)), layout="constrained")
    panels = dict(zip(shown, figure.subplots(len(shown), sharex=True, squeeze=False)[:, 0], strict=True))
    for channel, axes in panels.items():
        _shade(axes, series[channel], saliency[channel], saliency.max())
        axes.set_ylabel(_short(names[channel], 24))
    handles = []
    for rank, (_, found) in enumerate(marks):
        for channel, samples in found:
            style = {"color": _COLOURS[rank % len(_COLOURS)], "linewidth": 2, "markersize": 4, "alpha": 0.85}
            (line,) = panels.get(channel, axes).plot(samples, series[channel, samples], "o-", **style)
        handles.append(line)
    axes.set_xlabel("sample (shading: where the evidence lies)")
    figure.suptitle(f"Why {_short(label, 60)}", x=0.01, ha="left", fontweight="bold")
    if handles:
        figure.legend(
            handles, [_short(name, 140) for name, _ in marks], loc="outside lower left", frameon=False
        )
    return figure


@rc_context(_STYLE)
def draw_overview(
    importance: np.ndarray,
    names: Sequence[str],
    classes: Sequence[Any],
    galleries: Mapping[str, Mapping[Any, list[tuple[str, np.ndarray]]]],
) -> Figure:
    """A gallery has each class's named shapes."""
    classes = classes[:_MOST_CLASSES]
    figure = Picture((9, 2.2 + 1.7 * len(galleries)), layout="constrained")
    grid = figure.add_gridspec(1 + len(galleries), len(classes))
    axes = figure.add_subplot(grid[0, :])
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


@rc_context(_STYLE)
def draw_shaded(
    title: str, names: Sequence[str], views: Mapping[str, tuple[np.ndarray, np.ndarray]]
) -> Figure:
    """A column for each view, from its axis' name to its values and their heat, by channel or for all."""
    heats = [np.broadcast_to(heat, values.shape) for values, heat in views.values()]
    shown = np.sort(np.argsort(-heats[0].sum(axis=1), kind="stable")[:_MOST_CHANNELS])
    figure = Picture((9, 1 + 1.2 * len(shown)), layout="constrained")
    grid = figure.subplots(len(shown), len(views), sharex="col", squeeze=False)
    for column, (axis, (values, _)), heat in zip(grid.T, views.items(), heats, strict=True):
        for axes, channel in zip(column, shown, strict=True):
            _shade(axes, values[channel], heat[channel], max(one.max() for one in heats))
        column[-1].set_xlabel(axis)
    for axes, channel in zip(grid[:, 0], shown, strict=True):
        axes.set_ylabel(_short(names[channel], 18))
    figure.suptitle(_short(title, 90), x=0.01, ha="left", fontweight="bold")
    return figure


class Curve(NamedTuple):
    caption: str
    # Recall and precision, from the lowest threshold to the highest.
    points: np.ndarray
    # Of the model's own predictions, each as (value, low, high).
    recall: tuple[float, float, float]
    precision: tuple[float, float, float]
    chance: float


@rc_context(_STYLE)
def draw_precision_recall(classes: Mapping[str, Sequence[Curve]]) -> Figure:
    """A panel for each class, weakest first, with a curve for each model."""
    shown = list(classes.items())[:_MOST_CURVES]
    columns = min(len(shown), 3)
    rows = -(-len(shown) // columns)
    figure = Picture((9, 0.6 + 3.1 * rows), layout="constrained")
    for place, (name, curves) in enumerate(shown, 1):
        axes = figure.add_subplot(rows, columns, place)
        axes.axhline(curves[0].chance, color="0.5", linestyle=":", linewidth=1)
        for rank, (caption, points, recall, precision, _) in enumerate(curves):
            style: dict[str, Any] = {"color": (_COLOURS[0], _ACCENT)[rank], "zorder": 4 - rank}
            steps = np.vstack([points, [0, points[-1, 1]]]).T
            axes.step(*steps, ("-", "--")[rank], where="post", linewidth=1.6, label=caption, **style)
            x, y = (np.abs([[value - low], [high - value]]) for value, low, high in (recall, precision))
            axes.errorbar(recall[0], precision[0], y, x, "os"[rank], elinewidth=0.7, capsize=2, **style)
        axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), xlabel="recall", ylabel="precision")
        axes.set_title(_short(name, 32))
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.22), frameon=False)
    some = f" of the {len(shown)} classes found least often" if len(shown) < len(classes) else ""
    figure.suptitle(f"Precision and recall{some}", x=0.01, ha="left", fontweight="bold")
    figure.supxlabel(
        "Markers: the model's predictions, with 95% intervals. Dotted: guessing. AP: average precision.",
        fontsize=9,
    )
    return figure


@rc_context(_STYLE)
def draw_scores(scores: np.ndarray, threshold: float) -> Figure:
    figure = Picture((9, 2.6), layout="constrained")
    axes = figure.subplots()
    axes.plot(scores, ".", color=_COLOURS[0], markersize=3)
    axes.axhline(threshold, color=_ACCENT, linewidth=1)
    axes.set(xlabel="series (the line is the threshold)", ylabel="anomaly score", yscale="log")
    return figure


@rc_context(_STYLE)
def draw_likeness(maps: Mapping[str, np.ndarray], real: int, distances: np.ndarray) -> Figure:
    """The first `real` points of each map are real series, and the others generated."""
    figure = Picture((9, 3), layout="constrained")
    *panels, last = figure.subplots(1, len(maps) + 1)
    for axes, (name, points) in zip(panels, maps.items(), strict=True):
        axes.scatter(*points[:real].T, s=6, alpha=0.5, color=_COLOURS[0], label="real")
        axes.scatter(*points[real:].T, s=6, alpha=0.5, color=_ACCENT, label="generated")
        axes.set(title=name, xticks=[], yticks=[])
    panels[0].legend(frameon=False)
    last.hist(distances, 30, range=(0, distances.max()), color=_ACCENT)
    last.set(title="To the nearest real series", xlabel="interquartile ranges", ylabel="generated series")
    return figure


@rc_context(_STYLE)
def draw_threads(places: np.ndarray, codes: np.ndarray, chains: np.ndarray, states: np.ndarray) -> Figure:
    rows = sorted(set(zip(chains.tolist(), codes.tolist(), strict=True)))
    heights = np.array([rows.index(row) for row in zip(chains.tolist(), codes.tolist(), strict=True)])
    figure = Picture((9, 1.2 + 0.17 * len(rows)), layout="constrained")
    axes = figure.subplots()
    for chain in np.unique(chains):
        style, colour = ("x", "0.5") if chain < 0 else ("o-", _COLOURS[chain % len(_COLOURS)])
        axes.plot(
            places[chains == chain],
            heights[chains == chain],
            style,
            color=colour,
            markersize=3,
            linewidth=0.8,
        )
    names = ["unknown" if chain < 0 else f"{_short(states[code], 30)} ({chain})" for chain, code in rows]
    axes.set_yticks(range(len(rows)), names)
    axes.set(xlabel="position in the sequence", ylabel="event (chain)")
    axes.invert_yaxis()
    return figure


def _shade(axes: Any, values: np.ndarray, heat: np.ndarray, most: float) -> None:
    axes.plot(values, color="0.25", linewidth=1.2)
    limits = axes.get_ylim()
    extent = (-0.5, len(values) - 0.5, *limits)
    axes.imshow(heat[None], "Oranges", aspect="auto", alpha=0.45, vmin=0, vmax=most or 1, extent=extent)
    axes.set_ylim(limits)


def _short(text: object, width: int) -> str:
    line = " ".join(str(text).split())
    return line if len(line) <= width else line[: width - 1] + "…"


@rc_context(_STYLE)
def draw_examples(X: np.ndarray, y: np.ndarray | None, names: Sequence[str], rate: float | None) -> Picture:
    """A few series of each class, with a row for each channel."""
    classes = [None] if y is None else np.unique(y)[:_MOST_CLASSES].tolist()
    channels, times = min(X.shape[1], 2 * _MOST_CHANNELS), np.arange(X.shape[2]) / (rate or 1)
    figure = Picture((2 + 3 * len(classes), 1 + 1.3 * channels), layout="constrained")
    panels = figure.subplots(channels, len(classes), sharex=True, sharey="row", squeeze=False)
    for column, label in zip(panels.T, classes, strict=True):
        rows = np.arange(len(X)) if y is None else np.flatnonzero(y == label)
        for row, colour in zip(
            np.unique(rows[np.linspace(0, len(rows) - 1, 3).astype(int)]), _COLOURS, strict=False
        ):
            for axes, values in zip(column, X[row], strict=False):
                axes.plot(times, values, color=colour, linewidth=0.9)
        column[0].set_title("" if label is None else _short(str(label), 24))
        column[-1].set_xlabel("seconds" if rate else "sample")
    for channel, axes in enumerate(panels[:, 0]):
        axes.set_ylabel(_short(names[channel], 18) if names else f"channel {channel}")
    return figure
