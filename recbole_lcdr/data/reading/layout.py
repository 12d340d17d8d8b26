"""Where a table's header is, and what separates its cells."""

import csv
import re
import shlex
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from recbole_lcdr.data.reading.names import USUAL_NAMES, plain_name
from recbole_lcdr.errors import DataError

# In order of preference, where two fit equally well.
_SEPARATORS = ("\t", "::", ";", ",", "|", " ")
_MOST_TITLES = 30
SAMPLE_ROWS = 200
# Parsers take one-byte separators, so this stands in for any other.
STAND_IN = "\x1f"
_NUMBER = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")

NumberedRow = tuple[int, list[str]]  # The row's last line, and its cells.


@dataclass(frozen=True)
class Hints:
    """What is expected of a table.

    Attributes:
        names: For each column that the reader needs, the plain names that it may have.
        header: The columns of a table that has no header of its own.
        header_example: The flag that would give ``header``, with a likely value; None if there is no such flag.
        separator: The separator that the user named. Their other files need not use it.
        encoding: Of text files without a byte-order mark.
    """

    names: Sequence[Collection[str]]
    header: Sequence[str] | None = None
    header_example: str | None = None
    separator: str | None = None
    encoding: str = "utf-8"

    def count_named(self, cells: Sequence[str]) -> int:
        """How many of the needed columns ``cells`` name."""
        plain = set(map(plain_name, cells))
        return sum(not plain.isdisjoint(names) for names in self.names)

    def overrules_header(self, cells: Sequence[str]) -> bool:
        """Whether ``cells`` are plainly the table's own header, although the user gave one. It may be for another."""
        if self.header is None or list(map(plain_name, cells)) == list(map(plain_name, self.header)):
            return True
        return self.count_named(cells) >= max(2, self.count_named(self.header))

    @property
    def without_header(self) -> str:
        """The remedy for a table that has no header."""
        return f"name its columns in order, as in {self.header_example}" if self.header_example else "add one"


@dataclass(frozen=True)
class Layout:
    """How a table is laid out.

    Attributes:
        names: One for each cell of a row.
        n_header_cells: The header may stop short of the rows, if their further cells are empty.
        n_lines_above: The lines of titles and header.
        titles: The text of those titles.
        sample: The first rows.
        has_header: False if ``names`` came from the user, or if they are really the first row.
    """

    names: list[str]
    n_header_cells: int
    n_lines_above: int
    titles: list[list[str]]
    sample: list[list[str]]
    has_header: bool = True
    separator: str = ","


def parser_separator(separator: str) -> str:
    return separator if len(separator.encode()) == 1 else STAND_IN


def tidied(text: str, separator: str) -> str:
    """``text`` as a CSV parser needs it: one byte between cells, and no spaces before an opening quote."""
    if separator == " ":
        if re.search(r"  | $|^ ", text, re.MULTILINE):
            # Spaces that align columns are one separator. Those inside quotes are text.
            text = re.sub(r'(?<!\S)("[^"\n]*")|^ +| +$|( ) +', r"\1\2", text, flags=re.MULTILINE)
        return text
    single = parser_separator(separator)
    text = text.replace(separator, single) if single != separator else text
    if '"' in text and f'{single} "' in text:
        mark = re.escape(single)
        text = re.sub(rf'(?<![^{mark}\n]) *("(?:[^"]|"")*+")', r"\1", text)
    return text


def split_rows(text: str, separator: str) -> list[NumberedRow]:
    """The first rows of ``text`` that are not blank."""
    reader = csv.reader(_lines(text, separator), delimiter=parser_separator(separator))
    rows: list[NumberedRow] = []
    try:
        for cells in reader:
            if "".join(cells).strip():
                rows.append((reader.line_num, [cell.replace(STAND_IN, separator) for cell in cells]))
            if len(rows) == SAMPLE_ROWS:
                break
    except csv.Error:
        pass  # A cell is too long for this parser. The rows above it will do, and the full read will judge it.
    return rows


def text_layout(text: str, hints: Hints, label: str) -> Layout:
    """The layout of a text file that begins with ``text``."""
    separators = list(dict.fromkeys([*([hints.separator] if hints.separator else []), *_SEPARATORS]))
    readings = []
    for separator in separators:
        rows = split_rows(text, separator)
        if rows and (separator in text or separator == ","):
            layout = replace(find_header(rows, hints), separator=separator)
            readings.append((_plausibility(layout, rows, hints), layout))
    if not readings:
        raise DataError(f"{label} is empty.")
    best = max(plausibility for plausibility, _ in readings)
    layout, *rivals = [reading for plausibility, reading in readings if plausibility == best]
    if rivals and best[0] and not layout.has_header and layout.separator != hints.separator:
        typed = [shlex.quote(rival.separator.replace("\t", "tab")) for rival in (layout, *rivals)]
        flags = [f"--field_separator={separator}" for separator in typed]
        raise DataError(f"the cells of {label} could be separated in more than one way. Say {' or '.join(flags)}.")
    for cell in (cell for row in [*layout.titles, layout.names] for cell in row):
        if "\n" in cell and layout.separator in cell:
            raise DataError(
                f"{label}: a quote in or above the header runs on to line {layout.n_lines_above}. Remove or close it."
            )
    return layout


def find_header(rows: list[NumberedRow], hints: Hints) -> Layout:
    """Tell titles, header and rows apart, among a table's first rows."""
    # On a tie the later rows decide, as titles come first.
    width = Counter(len(cells) for _, cells in reversed(rows)).most_common(1)[0][0]
    later_rows = [cells for _, cells in rows[max(1, len(rows) // 2) :] if len(cells) == width]
    shape = _Shape(later_rows)
    position = _header_position(rows, shape, hints)
    line, cells = rows[position]
    names = [cell.strip() for cell in cells]
    is_numbered = names == list(map(str, range(width)))  # As pandas saves columns that have no names.
    is_row = shape.proves_row(cells) and not _has_usual_name(names) and not is_numbered
    if hints.header is not None and (is_row or not hints.overrules_header(names)):
        given = list(hints.header)
        return Layout(given, len(given), 0, [], [cells for _, cells in rows], has_header=False)
    while len(names) > width and not names[-1]:
        names.pop()
    padded = names + [""] * (width - len(names))
    titles, sample = [cells for _, cells in rows[:position]], [cells for _, cells in rows[position + 1 :]]
    return Layout(padded, len(names), line, titles, sample, has_header=not is_row)


def _header_position(rows: list[NumberedRow], shape: "_Shape", hints: Hints) -> int:
    """The likeliest header. It is never below a line that could be a row, since that row would be lost."""
    first_fitting = next((position for position, (_, cells) in enumerate(rows) if shape.fits(cells)), len(rows) - 1)
    if first_fitting == 0 and len(rows) > 2 and hints.count_named(rows[1][1]) >= 2:
        # Among rows of plain words a title looks like one more, but a blank line sets it off.
        first, second, third = (line for line, _ in rows[:3])
        if second - first > third - second:
            return 1

    def likeness(position: int) -> tuple[bool, ...]:
        cells = rows[position][1]
        n_filled = sum(bool(cell.strip()) for cell in cells)
        n_named = hints.count_named(cells) if n_filled >= min(2, shape.n_filled) else 0
        is_wide = 2 * n_filled > shape.n_filled
        return n_named >= 2, is_wide and not shape.proves_row(cells), n_named > 0, n_filled >= shape.n_filled

    return max(range(min(first_fitting, _MOST_TITLES) + 1), key=likeness)


class _Shape:
    """What a table's rows have in common: their width, and the columns that hold numbers or codes."""

    def __init__(self, rows: list[list[str]]) -> None:
        columns = [[cell.strip() for cell in column] for column in zip(*rows, strict=True)]
        self.width = len(columns)
        self.n_filled = sum(any(column) for column in columns)
        self.always_filled = [all(column) for column in columns]
        self.kinds = [min((_kind(cell) for cell in column if cell), default=_TEXT) for column in columns]

    def fits(self, cells: list[str]) -> bool:
        """Whether ``cells`` could be one of the rows."""
        return len(cells) == self.width and all(
            _kind(cell.strip()) >= kind if cell.strip() else not always_filled
            for cell, kind, always_filled in zip(cells, self.kinds, self.always_filled, strict=True)
        )

    def proves_row(self, cells: list[str]) -> bool:
        """Whether ``cells`` cannot be a header. Above rows of plain words, a header looks like one more."""
        return self.fits(cells) and any(
            kind > _TEXT and cell.strip() for kind, cell in zip(self.kinds, cells, strict=True)
        )


_TEXT, _CODE, _NUMERIC = range(3)


def _kind(cell: str) -> int:
    if _NUMBER.fullmatch(cell):
        return _NUMERIC
    return _CODE if re.search(r"\d", cell) else _TEXT


def _has_usual_name(names: list[str]) -> bool:
    return plain_name(names[0]) in {"id", *USUAL_NAMES["user"], *USUAL_NAMES["item"]}


def _plausibility(layout: Layout, rows: list[NumberedRow], hints: Hints) -> tuple[float, float]:
    """First, whether the header names what is needed; then, the share of the rows that have its width."""
    width, body = len(layout.names), layout.sample
    fits_rows = 2 * sum(len(cells) == layout.n_header_cells for cells in body) >= len(body)
    n_named = hints.count_named(layout.names) if fits_rows else 0
    share = sum(len(cells) == width for _, cells in rows) / len(rows)
    if width == 1:
        # A separator that is not in the file makes one column of any table, so that proves little.
        return n_named, share / 2 if n_named else 0.0
    if layout.separator == " " != hints.separator:
        # Text is full of spaces, so they separate cells only if nothing else does.
        return n_named if n_named > 1 else 0, share / 2
    return n_named, share


def _lines(text: str, separator: str) -> list[str]:
    return [f"{line}\n" for line in tidied(text, separator).split("\n")]
