"""A table of text, as Markdown and as LaTeX. Names stay text in both."""

import re
from dataclasses import dataclass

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


@dataclass
class Table:
    name: str  # The stem of its file name.
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""

    def markdown(self) -> str:
        cells = [[escape_markdown(cell) for cell in row] for row in [self.header, *self.rows]]
        widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
        cells.insert(1, ["-" * width for width in widths])
        lines = ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in cells]
        return "\n".join([f"## {escape_markdown(self.title)}", "", *lines, "", escape_markdown(self.note)]).rstrip()

    def latex(self) -> str:
        # The braces keep a row that starts with [ or * from being read as an argument of the line break before it.
        header, *rows = (
            " & ".join(f"{{{_latex(cell)}}}" for cell in row) + r" \\" for row in [self.header, *self.rows]
        )
        return "\n".join(
            [
                r"\begin{table}[ht]",
                r"\centering\small",
                rf"\caption{{{_latex(f'{self.title}. {self.note}')}}}",
                rf"\begin{{tabular}}{{l{'c' * (len(self.header) - 1)}}}",
                *(r"\hline", header, r"\hline", *rows, r"\hline"),
                r"\end{tabular}",
                r"\end{table}",
            ]
        )


def escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*_|<>$&]|(?<=\])[(\[])", r"\\\1", " ".join(text.split()))


def _latex(text: str) -> str:
    return text.translate(str.maketrans(_LATEX))
