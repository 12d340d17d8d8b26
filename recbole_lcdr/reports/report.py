"""A study's verdicts, tables and figures, and the files that hold them."""

import base64
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure

from recbole_lcdr.data.audit import EVALUATION_NOTES, audit_lines
from recbole_lcdr.evaluation.statistics import Verdict
from recbole_lcdr.files import write_text
from recbole_lcdr.reports.figures import figure_bytes, interval_figure, save_figure, training_figure
from recbole_lcdr.reports.summary import Summary, metric_title
from recbole_lcdr.reports.tables import Table, escape_markdown
from recbole_lcdr.settings.plans import BASELINE
from recbole_lcdr.spreadsheet import write_csv


class Plot(NamedTuple):
    name: str
    caption: str
    figure: Figure


@dataclass
class Report:
    """What ``compare`` and ``reproduce`` return. ``runs`` is ``runs.csv``; ``verdicts`` are against MF."""

    output_dir: Path
    runs: pd.DataFrame
    verdicts: dict[str, Verdict]
    failures: dict[str, str]
    summary: Summary = field(repr=False)
    findings: list[tuple[str, str]] = field(repr=False)  # An outcome and its sentence.
    tables: list[Table] = field(repr=False)
    plots: list[Plot] = field(repr=False)

    @classmethod
    def of(cls, summary: Summary, labels: list[str], failures: dict[str, str], folder: Path, title: str) -> "Report":
        """The comparison of ``labels`` with MF. A larger study adds its own findings, tables and plots."""
        labels = [label for label in labels if label in summary.runs]
        verdicts, unseen = summary.verdicts(labels), summary.verdicts(labels, part="test_unseen")
        best_first = sorted(verdicts, key=lambda label: -verdicts[label].difference)
        findings = [(str(verdicts[label].outcome), summary.sentence(label, verdicts[label])) for label in best_first]
        tables, plots, metric = [summary.accuracy_table("table", title, labels)], [], metric_title(summary.metric)
        if verdicts:
            tables.append(summary.verdict_table(verdicts, unseen))
            panels = {"All test pairs": verdicts} | ({"Pairs not in the training log": unseen} if unseen else {})
            caption = f"Each method against {BASELINE}. An interval that crosses zero is inconclusive."
            plots.append(Plot("intervals", caption, interval_figure(panels, f"{metric} minus {BASELINE}'s")))
        if labels:
            phases = {label: summary.runs[label][0]["phases"] for label in labels}
            caption = "Training curves of each method's first seed. A dot marks the epoch that was kept."
            plots.append(Plot("training", caption, training_figure(phases, metric)))
        return cls(folder, summary.frame(), verdicts, failures, summary, findings, tables, plots)

    @property
    def caveats(self) -> list[str]:
        caveats = [f"{label} failed with {reason}" for label, reason in self.failures.items()]
        if self.summary.audit["evaluation"] != "randomized":
            caveats.insert(0, EVALUATION_NOTES[self.summary.audit["evaluation"]])
        if self.runs["seed"].nunique() == 1:
            caveats.append("With one seed the intervals leave out the variation between seeds, so they are too narrow.")
        return caveats

    def markdown(self) -> str:
        bullets = "\n".join(
            f"- {escape_markdown(line)}" for line in [*self.caveats, *(text for _, text in self.findings)]
        )
        return "\n\n".join(
            [*(["## Verdict", bullets] if bullets else []), *(table.markdown() for table in self.tables)]
        )

    def write(self) -> None:
        write_csv(self.output_dir / "runs.csv", self.runs)
        write_text(self.output_dir / "table.md", self.markdown() + "\n")
        write_text(self.output_dir / "table.tex", "\n\n".join(table.latex() for table in self.tables) + "\n")
        for table in self.tables:
            write_csv(self.output_dir / f"{table.name}.csv", pd.DataFrame(table.rows, columns=table.header))
        for plot in self.plots:
            save_figure(plot.figure, self.output_dir / "figures" / plot.name)
        plots = sorted(self.plots, key=lambda plot: plot.name == "training")
        images = [(plot.caption, base64.b64encode(figure_bytes(plot.figure, "svg")).decode()) for plot in plots]
        template = Environment(loader=PackageLoader(__package__, "."), autoescape=True).get_template(
            "report.html.jinja"
        )
        page = template.render(report=self, images=images, audit=audit_lines(self.summary.audit))
        write_text(self.output_dir / "report.html", page)

    def __str__(self) -> str:
        return "\n".join(
            [*audit_lines(self.summary.audit), "", self.markdown(), "", f"Report: {self.output_dir / 'report.html'}"]
        )
