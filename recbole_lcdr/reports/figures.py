"""Plots, sized and lettered for a paper."""

import io
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from recbole_lcdr.evaluation.statistics import Verdict
from recbole_lcdr.files import replacing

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

Curves = Mapping[str, tuple[Sequence[float], Sequence[np.ndarray]]]  # x values, and the seeds' values at each.


@rc_context(_STYLE)
def interval_figure(panels: Mapping[str, Mapping[str, Verdict]], axis_title: str) -> Figure:
    first = next(iter(panels.values()))
    labels = sorted(first, key=lambda label: first[label].difference)
    figure = Figure((7, 1.1 + 0.25 * len(labels)), layout="constrained")
    all_axes = figure.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)[0]
    for axes, (title, verdicts) in zip(all_axes, panels.items(), strict=True):
        axes.axvline(0, color="black", linewidth=0.8)
        for label, verdict in verdicts.items():
            colour = _OUTCOME_COLOURS.get(verdict.outcome, "#777777")
            axes.errorbar(
                verdict.difference,
                labels.index(label),
                xerr=verdict.high - verdict.difference,
                fmt="o",
                color=colour,
                markersize=4,
            )
        axes.set_yticks(range(len(labels)), labels)
        axes.set(title=title, xlabel=axis_title, ylim=(-0.6, len(labels) - 0.4))
    return figure


@rc_context(_STYLE)
def curve_figure(panels: Mapping[str, Curves], x_title: str) -> Figure:
    """Means with a band of one standard deviation over seeds."""
    figure = Figure((7, 2.7), layout="constrained")
    for axes, (y_title, curves) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True):
        for (name, (xs, seeds)), colour, marker in zip(curves.items(), _COLOURS, "os^D", strict=False):
            means, spreads = np.array(
                [(v.mean(), v.std(ddof=min(1, len(v) - 1))) if len(v) else (np.nan, 0) for v in seeds]
            ).T
            axes.plot(xs, means, marker=marker, markersize=4, color=colour, label=name)
            axes.fill_between(xs, means - spreads, means + spreads, color=colour, alpha=0.15, linewidth=0)
        axes.set(xlabel=x_title, ylabel=y_title)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure


@rc_context(_STYLE)
def training_figure(phases: Mapping[str, Mapping[str, Any]], metric_title: str) -> Figure:
    """One run of each method, with a dot on the epoch that was kept."""
    figure = Figure((7, 3 + 0.2 * math.ceil(len(phases) / 5)), layout="constrained")
    has_first = any("phase one" in run for run in phases.values())
    titles = ({"phase one": "Held-out negative ELBO"} if has_first else {}) | {
        "phase two": f"Validation {metric_title}"
    }
    for axes, (phase, y_title) in zip(figure.subplots(1, len(titles), squeeze=False)[0], titles.items(), strict=True):
        for number, (label, run) in enumerate(phases.items()):
            if phase in run:
                epochs, scores = zip(
                    *((e, s) for e, s in enumerate(run[phase]["scores"], 1) if s is not None), strict=True
                )
                style = {"color": _COLOURS[number % 7], "linestyle": ["-", "--", ":"][number // 7 % 3], "linewidth": 1}
                axes.plot(
                    epochs,
                    scores,
                    "o",
                    markevery=[epochs.index(run[phase]["best_epoch"])],
                    markersize=4,
                    label=f" {label}",
                    **style,
                )
        axes.set(title=phase.capitalize(), xlabel="Epoch", ylabel=y_title)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=5)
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
        with replacing(stem.with_suffix(f".{file_format}")) as scratch:
            scratch.write_bytes(figure_bytes(figure, file_format))
