"""The layout that every report has, as Markdown, LaTeX and one self-contained HTML page."""

import base64
from dataclasses import dataclass, field
from typing import NamedTuple

from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure

from recbole_lcdr.reports.figures import figure_bytes
from recbole_lcdr.reports.tables import ReportTable, escape_latex, escape_markdown


class Finding(NamedTuple):
    """A verdict in words."""

    outcome: str
    sentence: str


class Plot(NamedTuple):
    """A figure, and the stem of its files."""

    name: str
    caption: str
    figure: Figure


@dataclass
class Page:
    """A report's content, in the order in which it is read.

    Attributes:
        caveats: What a reader must know before the findings.
        settings: A line for each model.
        audit: Facts about the data.
    """

    title: str
    caveats: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    tables: list[ReportTable] = field(default_factory=list)
    plots: list[Plot] = field(default_factory=list)
    settings: list[str] = field(default_factory=list)
    audit: list[str] = field(default_factory=list)

    def markdown(self) -> str:
        verdict = _bullets("Verdict", [*self.caveats, *(finding.sentence for finding in self.findings)])
        return "\n\n".join(
            [*verdict, *(table.markdown() for table in self.tables), *_bullets("Settings", self.settings)]
        )

    def latex(self) -> str:
        lines = (rf"\noindent{{{escape_latex(line)}}}\par" for line in self.settings)
        settings = "\n".join([r"{\footnotesize\raggedright\noindent\textbf{Settings}\par", *lines, "}"])
        return "\n\n".join([*(table.latex() for table in self.tables), settings])

    def html(self) -> str:
        images = [(plot.caption, base64.b64encode(figure_bytes(plot.figure, "svg")).decode()) for plot in self.plots]
        templates = Environment(loader=PackageLoader(__package__, "."), autoescape=True)
        return templates.get_template("report.html.jinja").render(page=self, images=images)


def _bullets(title: str, lines: list[str]) -> list[str]:
    return [f"## {title}", "\n".join(f"- {escape_markdown(line)}" for line in lines)] if lines else []
