"""A table of text, as Markdown, LaTeX and CSV. Names stay text in all of them."""

import itertools
import re
from dataclasses import dataclass, field

import pandas as pd

NO_FIGURE = "–"
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "λ": r"$\lambda$",
    "–": "--",
    "\n": " ",
}
_LATEX_PLACES = {1: r"\textbf", 2: r"\underline"}
_LATEX_MARKS = {"": "", "*": "$^{*}$", "†": r"$^{\dagger}$"}


@dataclass(frozen=True)
class Cell:
    """Text, with the emphasis that LaTeX and HTML give it.

    Attributes:
        place: 1 for the best of its column, 2 for the second, else 0.
        mark: ``*`` if the verdict is "better", ``†`` if it is "worse".
    """

    text: str
    place: int = 0
    mark: str = ""


@dataclass(frozen=True)
class Column:
    """A title and its cells. Neighbouring columns with the same ``heading`` stand under it together."""

    title: str
    cells: list[Cell]
    heading: str = ""

    @classmethod
    def of(cls, title: str, texts: list[str]) -> "Column":
        """A column without emphasis."""
        return cls(title, [Cell(text) for text in texts])


@dataclass
class ReportTable:
    """One table of a report.

    Attributes:
        name: The stem of its CSV file.
        source: What a reader needs to judge it: the data set, the seeds, and whether it is biased.
        facts: The same for a CSV file, which has no caption: further columns, each a text for all rows or one for each.
        groups: The group of each row. Rows of a group are adjacent.
        legend: What the cells' emphasis means.
        dataset: Tells apart the tables of one name in a study of several data sets.
    """

    name: str
    title: str
    columns: list[Column]
    note: str = ""
    source: str = ""
    facts: dict[str, str | list[str]] = field(default_factory=dict)
    groups: list[str] = field(default_factory=list)
    legend: str = ""
    dataset: str = ""

    @property
    def header(self) -> list[str]:
        return [f"{column.heading} {column.title}".strip() for column in self.columns]

    @property
    def rows(self) -> list[list[str]]:
        return [[cell.text for cell in row] for row in self._cell_rows()]

    @property
    def spans(self) -> list[tuple[str, int]]:
        """Each heading and its number of columns. Empty if no column has one."""
        headings = [column.heading for column in self.columns]
        return [(heading, len(list(run))) for heading, run in itertools.groupby(headings)] if any(headings) else []

    @property
    def sections(self) -> list[tuple[str, list[list[Cell]]]]:
        """Each group and its rows. A lone group needs no name."""
        if len(set(self.groups)) < 2:
            return [("", self._cell_rows())]
        runs = itertools.groupby(zip(self.groups, self._cell_rows(), strict=True), key=lambda pair: pair[0])
        return [(group, [row for _, row in run]) for group, run in runs]

    def frame(self) -> pd.DataFrame:
        """The content of its CSV file."""
        groups = {"Learns from": self.groups} if self.groups else {}
        return pd.DataFrame(self.rows, columns=self.header).assign(**groups, **self.facts)

    def markdown(self) -> str:
        cells = [[escape_markdown(title) for title in self.header]]
        for group, rows in self.sections:
            if group:
                cells.append([f"*{escape_markdown(group)}*", *[""] * (len(self.columns) - 1)])
            cells += [[escape_markdown(cell.text) for cell in row] for row in rows]
        widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
        cells.insert(1, ["-" * width for width in widths])
        lines = ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in cells]
        note = escape_markdown(f"{self.source} {self.note}")
        return "\n".join([f"## {escape_markdown(self.title)}", "", *lines, "", note]).rstrip()

    def latex(self) -> str:
        """A float that needs no package."""
        caption = escape_latex(" ".join(filter(None, [f"{self.title.rstrip('.')}.", self.source, self.note])))
        if self.legend:
            caption += " " + escape_latex(self.legend).replace("*", "$*$").replace("†", r"$\dagger$")
        label = re.sub(r"[^A-Za-z0-9]+", "-", f"{self.name} {self.dataset}".strip())
        return "\n".join(
            [
                r"\begin{table}[ht]",
                r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
                rf"\caption{{{caption.replace('?.', '?')}}}",
                rf"\label{{tab:{label}}}\smallskip",
                rf"\begin{{tabular}}{{l{'c' * (len(self.columns) - 1)}}}",
                *self._latex_lines(),
                r"\end{tabular}",
                r"\end{table}",
            ]
        )

    def _latex_lines(self) -> list[str]:
        lines = [r"\hline"]
        if self.spans:
            lines.append(
                " & ".join(rf"\multicolumn{{{n}}}{{c}}{{{escape_latex(text)}}}" for text, n in self.spans) + r" \\"
            )
        lines += [_latex_row([Cell(column.title) for column in self.columns]), r"\hline"]
        for group, rows in self.sections:
            if group:
                lines.append(rf"\multicolumn{{{len(self.columns)}}}{{l}}{{\textit{{{escape_latex(group)}}}}} \\")
            lines += [*map(_latex_row, rows), r"\hline"]
        return lines

    def _cell_rows(self) -> list[list[Cell]]:
        return [list(row) for row in zip(*(column.cells for column in self.columns), strict=True)]


def escape_markdown(text: str) -> str:
    """``text`` on one line, with nothing in it that Markdown or HTML would act on."""
    return re.sub(r"([\\`*_|<>$&]|(?<=\])[(\[])", r"\\\1", " ".join(text.split()))


def escape_latex(text: str) -> str:
    """``text`` with nothing in it that LaTeX would act on."""
    return text.translate(str.maketrans(_LATEX))


def _latex_row(cells: list[Cell]) -> str:
    # The braces keep a row that starts with [ or * from being read as an argument of the line break before it.
    texts = (f"{_LATEX_PLACES.get(c.place, '')}{{{escape_latex(c.text)}}}{_LATEX_MARKS[c.mark]}" for c in cells)
    return " & ".join(texts) + r" \\"
