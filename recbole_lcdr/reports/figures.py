"""Plots, sized and lettered for a paper."""

import io
import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from recbole_lcdr.files import replacing
from recbole_lcdr.records import PhaseRecord

# Users' names are not formulas, and publishers refuse Type 3 fonts.
_STYLE: Any = {
    "text.parse_math": False,
    "pdf.fonttype": 42,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.use_mathtext": False,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
}
# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]
_OUTCOME_COLOURS = {"better": _COLOURS[0], "worse": _COLOURS[1]}
_GREY = "#777777"
_LINE_STYLES = ["-", "--", ":", "-."]
_LEGEND_WIDTH = 100  # In characters.


class Curve(NamedTuple):
    """The x values, and the runs' values at each."""

    xs: Sequence[float]
    runs: Sequence[np.ndarray]


class Interval(NamedTuple):
    """An estimate and its bounds. The outcome of a verdict colours it."""

    value: float
    low: float
    high: float
    outcome: str = ""


class Scatter(NamedTuple):
    """[points, 2] positions, and the name of each point's class."""

    points: np.ndarray
    classes: np.ndarray


@rc_context(_STYLE)
def interval_figure(panels: Mapping[str, Mapping[str, Interval]], x_title: str, zero_line: bool = True) -> Figure:
    """A row for each name, ordered by its estimate in the first panel."""
    values = {label: interval.value for panel in reversed(list(panels.values())) for label, interval in panel.items()}
    labels = sorted(values, key=values.__getitem__)
    figure = Figure((7, 1.1 + 0.22 * len(labels)), layout="constrained")
    all_axes = figure.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)[0]
    for axes, (title, intervals) in zip(all_axes, panels.items(), strict=True):
        if zero_line:
            axes.axvline(0, color="black", linewidth=0.8)
        for label, (value, low, high, outcome) in intervals.items():
            colour, row = _OUTCOME_COLOURS.get(outcome, _GREY), labels.index(label)
            axes.hlines(row, low, high, color=colour)
            axes.plot(value, row, "o", color=colour, markersize=4)
        axes.set_yticks(range(len(labels)), [_shortened(label) for label in labels])
        axes.locator_params(axis="x", nbins=8 // len(panels))
        axes.set(title=title, ylim=(-0.6, len(labels) - 0.4))
    figure.supxlabel(x_title, fontsize="medium")
    return figure


@rc_context(_STYLE)
def curve_figure(panels: Mapping[str, Mapping[str, Curve]], x_title: str, log_scale: bool = False) -> Figure:
    """Means with a band of one standard deviation. On a log scale, 0 stands one step left of the least other x."""
    figure = Figure((7, 2.7), layout="constrained")
    for axes, (y_title, curves) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True):
        for (name, (xs, runs)), colour, marker in zip(curves.items(), _COLOURS, "os^D", strict=False):
            means = np.array([values.mean() if len(values) else np.nan for values in runs])
            spreads = np.array([values.std(ddof=1) if len(values) > 1 else 0 for values in runs])
            axes.plot(xs, means, marker=marker, markersize=4, color=colour, label=name)
            axes.fill_between(xs, means - spreads, means + spreads, color=colour, alpha=0.15, linewidth=0)
        if log_scale:
            least = min(x for x in xs if x > 0)
            axes.set_xscale("symlog", linthresh=10 ** math.floor(math.log10(least)), linscale=0.5)
            axes.xaxis.set_major_formatter("{x:g}")
        axes.set(xlabel=x_title, ylabel=y_title)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure


@rc_context(_STYLE)
def training_figure(runs: Mapping[str, Mapping[str, PhaseRecord]], measure_title: str) -> Figure:
    """One run of each method, with a dot on the epoch that was kept."""
    y_titles = {"phase one": "Held-out loss", "phase two": f"Validation {measure_title}"}
    phases = [phase for phase in y_titles if any(phase in run for run in runs.values())]
    n_columns = _legend_columns(runs)
    figure = Figure((7, 3 + 0.2 * math.ceil(len(runs) / n_columns)), layout="constrained")
    lines = {}
    for axes, phase in zip(figure.subplots(1, len(phases), squeeze=False)[0], phases, strict=True):
        styles = itertools.cycle(itertools.product(_LINE_STYLES, _COLOURS))
        for (label, run), (line_style, colour) in zip(runs.items(), styles, strict=False):
            if phase in run:
                scores = np.array(run[phase].scores, dtype=float)  # None becomes NaN.
                epochs = np.flatnonzero(np.isfinite(scores)) + 1
                kept = np.flatnonzero(epochs == run[phase].best_epoch).tolist()
                style: Any = {"color": colour, "linestyle": line_style, "linewidth": 1, "marker": "o", "markersize": 4}
                [lines[label]] = axes.plot(epochs, scores[epochs - 1], markevery=kept, **style)
        axes.locator_params(axis="x", integer=True)
        axes.set(title=phase.capitalize(), xlabel="Epoch", ylabel=y_titles[phase])
    labels = [label for label in runs if label in lines]
    _legend_below(figure, {label: lines[label] for label in labels})
    return figure


@rc_context(_STYLE)
def scatter_figure(panels: Mapping[str, Scatter], legend_title: str) -> Figure:
    """A small scatter plot for each name, with one colour for each class throughout."""
    classes = sorted({name for panel in panels.values() for name in panel.classes})
    n_columns, n_rows = min(3, len(panels)), math.ceil(len(panels) / 3)
    figure = Figure((7, 0.8 + (2.2 if n_columns == 3 else 3) * n_rows), layout="constrained")
    marks = {}
    for position, (title, (points, point_classes)) in enumerate(panels.items(), start=1):
        axes = figure.add_subplot(n_rows, n_columns, position, title=_shortened(title), box_aspect=1)
        for name, colour in zip(classes, itertools.cycle(_COLOURS)):
            xs, ys = points[point_classes == name].T
            marks[name] = axes.scatter(xs, ys, s=8, color=colour, alpha=0.8, linewidths=0)
        axes.locator_params(nbins=4)
    _legend_below(figure, marks, legend_title)
    return figure


@rc_context(_STYLE)
def search_figure(trials: Sequence[Mapping[str, Any]], metric: str) -> Figure:
    """The score against each setting. Hollow points are trials that the scheduler stopped."""
    keys = list(trials[0]["settings"])
    n_columns, n_rows = min(3, len(keys)), math.ceil(len(keys) / 3)
    figure = Figure((1 + 2.2 * n_columns, 2.4 * n_rows), layout="constrained")
    fills = [_COLOURS[0] if trial["status"] == "finished" else "none" for trial in trials]
    for position, key in enumerate(keys):
        axes = figure.add_subplot(n_rows, n_columns, position + 1)
        values = [trial["settings"][key] for trial in trials]
        if not all(type(value) in (int, float) for value in values):
            values = [str(value) for value in values]
        elif min(values) > 0 and max(values) >= 10 * min(values):
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:g}")
            axes.tick_params(which="minor", labelbottom=False)
        axes.scatter(values, [trial["score"] for trial in trials], s=16, facecolors=fills, edgecolors=_COLOURS[0])
        axes.set(xlabel=key, ylabel="" if position % 3 else metric)
    return figure


@rc_context(_STYLE)
def figure_bytes(figure: Figure, file_format: str) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=file_format, dpi=200)
    return buffer.getvalue()


def save_figure(figure: Figure, stem: Path) -> None:
    for file_format in ("pdf", "png"):
        with replacing(stem.with_name(f"{stem.name}.{file_format}")) as scratch:
            scratch.write_bytes(figure_bytes(figure, file_format))


def _legend_below(figure: Figure, artists: Mapping[str, Artist], title: str | None = None) -> None:
    # Matplotlib hides a label that starts with an underscore.
    labels = [f" {_shortened(label)}" for label in artists]
    figure.legend(
        list(artists.values()),
        labels,
        loc="outside lower center",
        ncols=_legend_columns(labels),
        title=title,
        handlelength=3,
    )


def _legend_columns(labels: Iterable[str]) -> int:
    return _LEGEND_WIDTH // (10 + max(len(_shortened(label)) for label in labels))


def _shortened(label: str) -> str:
    """A long name would leave the plot itself no room."""
    return label if len(label) <= 32 else f"{label[:15]}…{label[-16:]}"
