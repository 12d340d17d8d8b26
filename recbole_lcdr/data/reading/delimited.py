"""Text files of separated cells. Every line is a title, the header, blank or part of a row, or the file is refused."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from recbole_lcdr.data.reading.layout import STAND_IN, Hints, Layout, parser_separator, text_layout, tidied
from recbole_lcdr.data.reading.part import Part, PartCells
from recbole_lcdr.data.reading.quotes import Quoting
from recbole_lcdr.data.reading.streams import File
from recbole_lcdr.errors import DataError

_SAMPLE_CHARACTERS = 2**16


def first_lines(file: File, encoding: str) -> str:
    with closing(file.blocks(encoding, _SAMPLE_CHARACTERS)) as blocks:
        return next(blocks, "")


def delimited_part(file: File, hints: Hints) -> Part:
    """A text file whose layout has to be found."""
    n_lines = file.count_lines(hints.encoding)
    layout = text_layout(first_lines(file, hints.encoding), hints, str(file))
    reader = DelimitedReader(file, layout, hints.encoding)
    return Part.from_layout(str(file), layout, hints, n_lines - layout.n_lines_above, reader.read)


class _Block(NamedTuple):
    """Whole rows, without the blank lines between them."""

    text: pa.StringScalar
    line_numbers: np.ndarray  # On which each row begins.


class DelimitedReader:
    """Reads the rows of a text file of known layout, a block of lines at a time."""

    def __init__(self, file: File, layout: Layout, encoding: str) -> None:
        self.file, self.layout, self.encoding = file, layout, encoding
        self.separator, self.width = parser_separator(layout.separator), len(layout.names)

    def read(self, positions: Sequence[int]) -> PartCells:
        try:
            return self._read(positions, honour_quotes=True)
        except DataError:
            # Many writers of tab-separated files never quote. That reading holds if it makes a row of every line.
            if self.separator in ("\t", STAND_IN):
                with suppress(DataError):
                    return self._read(positions, honour_quotes=False)
            raise

    def _read(self, positions: Sequence[int], honour_quotes: bool) -> PartCells:
        beyond_header = range(self.layout.n_header_cells, self.width)
        chunks: list[list[pa.Array]] = [[] for _ in positions]
        numbers = [np.zeros(0, np.int32)]
        for block in self._blocks(honour_quotes):
            cells = self._parse(block, [*positions, *beyond_header], honour_quotes)
            for position in beyond_header:
                if (row := pc.index(pc.equal(cells[position], ""), False).as_py()) >= 0:
                    raise self._wrong_width(block, self.layout.n_header_cells, first_row=row)
            for column, position in zip(chunks, positions, strict=True):
                column += cells[position].chunks
            numbers.append(block.line_numbers)
        return PartCells([pa.chunked_array(column, pa.string()) for column in chunks], np.concatenate(numbers))

    def _blocks(self, honour_quotes: bool) -> Iterator[_Block]:
        quoting = Quoting(str(self.file), self.separator, self.width, self.layout.sample)
        unfinished, first_number = pa.array([], pa.string()), 1
        # The empty text at the end flushes a row whose quote never closed.
        for text in chain(self.file.blocks(self.encoding), [""]):
            lines = pc.split_pattern(pa.array([tidied(text, self.layout.separator)]), "\n").flatten()[:-1]
            n_above_rows = min(len(lines), max(0, self.layout.n_lines_above + 1 - first_number))
            lines, first_number = lines[n_above_rows:], first_number + n_above_rows

            continues = np.zeros(len(lines), bool)
            if honour_quotes and ('"' in text or len(unfinished)):
                lines = pa.concat_arrays([unfinished, lines])
                continues = quoting.continuations(lines, first_number, is_last=not text)
                lines, unfinished = lines[: len(continues)], lines[len(continues) :]

            begins_row = ~continues & ~self._is_blank(lines)
            if begins_row.any():
                kept = pa.concat_arrays([lines.filter(begins_row | continues), pa.array([""])])  # For a last line feed.
                joined = pc.binary_join(pa.ListArray.from_arrays([0, len(kept)], kept), "\n")[0]
                yield _Block(joined, (first_number + np.flatnonzero(begins_row)).astype(np.int32))
            first_number += len(lines)

    def _is_blank(self, lines: pa.Array) -> np.ndarray:
        """Which lines hold nothing but spaces, separators, empty quotes or DOS's end-of-file mark."""
        nothing = rf"[\s\pZ\x1a\x{ord(self.separator):02x}]"
        return pc.match_substring_regex(lines, f'^{nothing}*(?:""(?:{nothing}+|$))*$').to_numpy(zero_copy_only=False)

    def _parse(self, block: _Block, positions: list[int], honour_quotes: bool) -> dict[int, pa.ChunkedArray]:
        names = [str(position) for position in range(self.width)]
        wanted = [names[position] for position in dict.fromkeys(positions)]
        # Arrow is lent nothing of Python's: its threads can outlive a read, and abort if they free that at exit.
        buffer = block.text.as_buffer()
        quote = '"' if honour_quotes else False
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(buffer),
                pyarrow.csv.ReadOptions(column_names=names, block_size=buffer.size + 1, use_threads=False),
                pyarrow.csv.ParseOptions(delimiter=self.separator, quote_char=quote, newlines_in_values=True),
                pyarrow.csv.ConvertOptions(
                    include_columns=wanted, column_types=dict.fromkeys(wanted, pa.string()), check_utf8=False
                ),
            )
        except pa.ArrowInvalid:
            raise self._wrong_width(block, self.width) from None
        return {int(name): self._cleaned(table[name], honour_quotes) for name in wanted}

    def _cleaned(self, cells: pa.ChunkedArray, honour_quotes: bool) -> pa.ChunkedArray:
        if self.separator != self.layout.separator:
            cells = pc.replace_substring(cells, self.separator, self.layout.separator)
        if not honour_quotes:
            cells = pc.replace_substring_regex(cells, '^"([^"]*)"$', r"\1")
        return pc.utf8_trim_whitespace(cells)

    def _wrong_width(self, block: _Block, width: int, first_row: int = 0) -> DataError:
        """Arrow does not say on which line it failed, so look again."""
        numbers = block.line_numbers
        rows = csv.reader((f"{line}\n" for line in block.text.as_py().split("\n")), delimiter=self.separator)
        with suppress(csv.Error):  # A cell is too long for this parser.
            for row, cells in zip(range(len(numbers)), rows, strict=False):
                if row >= first_row and len(cells) != width:
                    return self._ragged_row(numbers[row], cells)
        return DataError(f"{self.file}: a row after line {numbers[0]} does not have {width} cells. Fix it.")

    def _ragged_row(self, number: int, cells: list[str]) -> DataError:
        separator = self.layout.separator
        header = "the header has" if self.layout.has_header else "the given columns are"
        if not self.layout.has_header:
            remedy = "Name as many columns as the rows have, or fix the row."
        elif any("\n" in cell for cell in cells):
            remedy = "A quote in it is not closed on its line: remove or close the quote."
        elif len(cells) > self.layout.n_header_cells:
            remedy = f"Put quotes around cells that hold {separator!r}, or give every column a name in the header."
        else:
            remedy = "Complete or remove the row."
        return DataError(
            f"{self.file}, row {number}: {len(cells)} cells where {header} {self.layout.n_header_cells} "
            f"({separator.join(cells)[:80]!r}). {remedy}"
        )
