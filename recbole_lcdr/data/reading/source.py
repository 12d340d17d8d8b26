"""A user's table, in however many files and whatever format."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recbole_lcdr.data.reading import limits
from recbole_lcdr.data.reading.column import Column, Places, only_rows
from recbole_lcdr.data.reading.formats import file_parts, frame_part
from recbole_lcdr.data.reading.layout import Hints
from recbole_lcdr.data.reading.locate import find_files, named_paths
from recbole_lcdr.data.reading.names import is_unnamed, plain_name
from recbole_lcdr.data.reading.part import Part
from recbole_lcdr.errors import DataError, suggestion


class TableSource:
    """A table whose columns are known and can be read.

    Attributes:
        label: What to call it in messages.
        names: The columns of its first part. The others must have those that are read, in any order.
        has_header: False if the names came from the user.
    """

    def __init__(self, label: str, parts: list[Part]) -> None:
        self.label, self.parts = label, parts
        self.names, self.has_header = parts[0].names, parts[0].has_header
        limits.check_row_count(sum(part.most_rows for part in parts), label)
        if len(self.names) > limits.MAX_COLUMNS:
            raise DataError(f"{label} has {len(self.names):,} columns; the limit is {limits.MAX_COLUMNS:,}.")

    @classmethod
    def open(cls, source: object, table: str, hints: Hints) -> "TableSource":
        """Look at the header of a DataFrame or of some files. ``table`` is the option that gave them."""
        if isinstance(source, pd.DataFrame | pd.Series):
            label = f"the {table} DataFrame"
            return cls(label, [frame_part(source, label, hints)])
        paths = named_paths(source, table)
        parts = [part for file in find_files(paths) for part in file_parts(file, hints)]
        more = f" with {len(paths) - 1} more" if len(paths) > 1 else ""
        return cls(parts[0].label if len(parts) == 1 else paths[0] + more, parts)

    def called(self, plain_names: Collection[str]) -> list[str]:
        """The columns that have one of these plain names."""
        return [name for name in self.names if plain_name(name) in plain_names]

    def find(self, name: str) -> str | None:
        """The column called ``name``, or else the only one that differs from it just in case or punctuation."""
        matches = [name] if name in self.names else self.called([plain_name(name)])
        return matches[0] if len(matches) == 1 else None

    def is_everywhere(self, name: str) -> bool:
        """Whether every part has this column, once."""
        return all(list(map(plain_name, part.names)).count(plain_name(name)) == 1 for part in self.parts)

    def require(self, name: str) -> str:
        if (found := self.find(name)) is None:
            hint = suggestion(name, self.names)
            raise DataError(f"{self.label} needs one column '{name}'.{hint} Its header is {self.names[:20]}.")
        return found

    def read(self, names: Mapping[str, str]) -> dict[str, Column]:
        """Columns of all parts, without blank rows. ``names`` maps the keys of the result to the columns' names."""
        chunks: dict[str, list[pa.Array]] = {key: [] for key in names}
        numbers, is_filled = [], []
        for part in self.parts:
            cells = part.read([self._position(part, name) for name in names.values()])
            for key, column in zip(names, cells.columns, strict=True):
                chunks[key] += column.chunks
            numbers.append(cells.row_numbers)
            filled = _any_filled(cells.columns)
            if not filled.all():
                filled = _any_filled(part.read(range(len(part.names))).columns)
            is_filled.append(filled)
        positions = np.arange(len(self.parts), dtype=np.min_scalar_type(len(self.parts)))
        parts = np.repeat(positions, [len(part_numbers) for part_numbers in numbers])
        places = Places(self.label, [part.label for part in self.parts], parts, np.concatenate(numbers))
        columns = {key: Column(name, pa.chunked_array(chunks[key], pa.string()), places) for key, name in names.items()}
        return only_rows(columns, np.concatenate(is_filled))

    def describe(self, used: Collection[str]) -> list[str]:
        """Lines for a summary: the parts that were read, and the titles and columns that were not."""
        lines = []
        if len(self.parts) > 1:
            labels = [part.label for part in self.parts]
            shown = labels if len(labels) <= 4 else [*labels[:2], "...", labels[-1]]
            lines.append(f"{len(labels):,} parts: {', '.join(shown)}")
        lines += dict.fromkeys(remark for part in self.parts for remark in part.remarks)
        names = dict.fromkeys(name for part in self.parts for name in part.names)
        plain_used = set(map(plain_name, used))
        if ignored := [name or "(unnamed)" for name in names if plain_name(name) not in plain_used]:
            lines.append(f"ignored columns: {', '.join(ignored)}")
        return lines

    def _position(self, part: Part, name: str) -> int:
        positions = [at for at, own in enumerate(part.names) if own == name]
        positions = positions or [at for at, own in enumerate(part.names) if plain_name(own) == plain_name(name)]
        if len(positions) > 1 and not is_unnamed(name):
            raise DataError(f"{part.label} has more than one column called '{name}'. Rename or remove one.")
        if not positions:
            raise DataError(
                f"{part.label} lacks the column '{name}', which {self.parts[0].label} has. Every part of a table needs "
                f"it. To read one part alone, give its path: {self.parts[0].label}"
            )
        return positions[0]


def _any_filled(columns: list[pa.ChunkedArray]) -> np.ndarray:
    filled = np.zeros(len(columns[0]), bool)
    for column in columns:
        if not filled.all():
            filled |= pc.not_equal(column, "").to_numpy()
    return filled
