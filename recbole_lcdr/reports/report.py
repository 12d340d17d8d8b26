"""A study's report, and the files that hold it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import pandas as pd

from recbole_lcdr.evaluation.statistics import Verdict
from recbole_lcdr.files import write_text
from recbole_lcdr.ownership import RUN_RECORDS, Work
from recbole_lcdr.reports.comparison import Comparison
from recbole_lcdr.reports.figures import save_figure
from recbole_lcdr.reports.page import Finding, Page, Plot
from recbole_lcdr.reports.study_tables import runs_frame, side_by_side_table
from recbole_lcdr.reports.tables import ReportTable
from recbole_lcdr.spreadsheet import write_csv

_TABLES = ("table", "details", "verdicts", "ablation", "times", "proxies", "recovery")
_PLOTS = ("intervals", "confounders", "training", "lambda", "recovery")
STUDY = Work(
    "study",
    results=(
        *("report.html", "runs.csv", "table.md", "table.tex", "winners.yaml", "winners-on-*.yaml"),
        *(f"{name}.csv" for name in _TABLES),
        *(f"figures/{name}{place}.{kind}" for name in _PLOTS for place in ("", "-on-*") for kind in ("pdf", "png")),
    ),
    progress=(RUN_RECORDS, f"grid/{RUN_RECORDS}"),
)


@dataclass
class Report:
    """What ``compare`` and ``reproduce`` return.

    Attributes:
        output_dir: Where its files are.
        runs: The content of ``runs.csv``.
        verdicts: By method. With several data sets, by ``METHOD on DATASET``.
        failures: For each method that failed, why.
    """

    output_dir: Path
    runs: pd.DataFrame = field(repr=False)
    verdicts: dict[str, Verdict]
    failures: dict[str, str]
    page: Page = field(repr=False)

    @classmethod
    def of(cls, parts: Sequence[tuple[Comparison, Page]], failures: dict[str, str], folder: Path) -> Self:
        """The report from each data set's comparison and page."""
        if len(parts) == 1:
            [(comparison, page)] = parts
            verdicts = comparison.verdicts
        else:
            page = _joined(parts)
            verdicts = {
                f"{label} on {comparison.summary.data.name}": verdict
                for comparison, _ in parts
                for label, verdict in comparison.verdicts.items()
            }
        page.caveats += [f"{label} failed with {reason}" for label, reason in failures.items()]
        return cls(folder, runs_frame([comparison.summary for comparison, _ in parts]), verdicts, failures, page)

    @property
    def tables(self) -> list[ReportTable]:
        return self.page.tables

    def markdown(self) -> str:
        """The content of ``table.md``."""
        return self.page.markdown()

    def write(self) -> None:
        """Write every file of the report into ``output_dir``."""
        write_csv(self.output_dir / "runs.csv", self.runs)
        write_text(self.output_dir / "table.md", self.markdown() + "\n")
        write_text(self.output_dir / "table.tex", self.page.latex() + "\n")
        for name in dict.fromkeys(table.name for table in self.tables):
            frames = [table.frame() for table in self.tables if table.name == name]
            write_csv(self.output_dir / f"{name}.csv", pd.concat(frames, ignore_index=True).fillna(""))
        for plot in self.page.plots:
            save_figure(plot.figure, self.output_dir / "figures" / plot.name)
        write_text(self.output_dir / "report.html", self.page.html())

    def __str__(self) -> str:
        without_settings = replace(self.page, settings=[]).markdown()
        ending = f"Report, with each model's settings: {self.output_dir / 'report.html'}"
        return "\n".join([*self.page.audit, "", without_settings, "", ending])


def on_dataset(stem: str, dataset: str) -> str:
    """The stem of a file that a study of several data sets writes for each."""
    return stem + "-on-" + re.sub(r"[^\w.-]", "_", dataset)


def _joined(parts: Sequence[tuple[Comparison, Page]]) -> Page:
    """One page: all data sets side by side in its first table, and then what each one's page holds."""
    (first, first_page), summaries = parts[0], [comparison.summary for comparison, _ in parts]
    labels = [label for label in first.labels if any(summary.runs(label) for summary in summaries)]
    verdicts = {comparison.summary.data.name: comparison.verdicts for comparison, _ in parts}
    overview = side_by_side_table(summaries, first_page.tables[0].title, labels, verdicts, first.baseline)
    joined = Page(f"Debiasing on {', '.join(verdicts)}", tables=[overview])
    joined.caveats = [caveat for caveat in first_page.caveats if all(caveat in page.caveats for _, page in parts)]
    shared_caveats = set(joined.caveats)
    for name, (_, page) in zip(verdicts, parts, strict=True):
        joined.caveats += [f"{name}: {caveat}" for caveat in page.caveats if caveat not in shared_caveats]
        joined.findings += [Finding(outcome, f"{name}: {text}") for outcome, text in page.findings]
        tables = [replace(page.tables[0], name="details", title="All test figures"), *page.tables[1:]]
        joined.tables += [replace(table, title=f"{name}: {table.title}") for table in tables]
        joined.plots += [
            Plot(on_dataset(plot.name, name), f"{name}: {plot.caption}", plot.figure) for plot in page.plots
        ]
        joined.settings += [f"{name}, {line}" for line in page.settings]
        joined.audit += page.audit
    return joined
