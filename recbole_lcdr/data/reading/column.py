"""A column of a user's table. Whatever the format, its cells arrive as trimmed text, and a gap is empty text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recbole_lcdr.errors import DataError

# Joins the members of a cell that held a list. No text that people type contains it.
LIST_MARK = "\x1e"
_QUOTED_CHARACTERS = 60


@dataclass(frozen=True)
class Places:
    """Where each row of a table came from.

    Attributes:
        label: What to call the table in messages.
        part_labels: What to call each of its files or sheets.
        parts: For each row, the position of its part.
        numbers: For each row, its number within that part: in a text file, its line.
    """

    label: str
    part_labels: Sequence[str]
    parts: np.ndarray
    numbers: np.ndarray

    def describe(self, row: int) -> str:
        part = f" of {self.part_labels[self.parts[row]]}" if len(self.part_labels) > 1 else ""
        return f"row {self.numbers[row]}{part}"

    def where(self, is_kept: np.ndarray) -> Self:
        return replace(self, parts=self.parts[is_kept], numbers=self.numbers[is_kept])


@dataclass(frozen=True)
class Column:
    """Cells that can say where they came from."""

    name: str
    texts: pa.ChunkedArray
    places: Places

    def __len__(self) -> int:
        return len(self.texts)

    def equals(self, text: str) -> np.ndarray:
        return pc.equal(self.texts, text).to_numpy()

    def matches(self, pattern: str) -> np.ndarray:
        """Which cells match the whole of a regular expression, in any letter case."""
        return pc.match_substring_regex(self.texts, f"(?is)^(?:{pattern})$").to_numpy()

    def distinct(self) -> tuple[np.ndarray, pa.Array]:
        """Each row's position among the distinct texts, and those texts in order of appearance."""
        encoded = self.texts.dictionary_encode().combine_chunks()
        return encoded.indices.to_numpy(), encoded.dictionary

    def series(self) -> pd.Series:
        return self.texts.to_pandas().astype(str)

    def refuse(self, is_bad: np.ndarray, fault: str, remedy: str) -> None:
        """Raise an error that counts the bad rows and shows the first, if there are any."""
        if is_bad.any():
            row = int(is_bad.argmax())
            text = self.texts[row].as_py()[:_QUOTED_CHARACTERS].replace(LIST_MARK, "|")
            first = f"first: {text!r}, {self.places.describe(row)}"
            raise DataError(f"{self.places.label} has {is_bad.sum():,} {fault} in '{self.name}' ({first}). {remedy}")


def only_rows(columns: dict[str, Column], is_kept: np.ndarray) -> dict[str, Column]:
    """The same columns of one table, with fewer rows."""
    if is_kept.all():
        return columns
    places = next(iter(columns.values())).places.where(is_kept)
    return {key: Column(column.name, column.texts.filter(is_kept), places) for key, column in columns.items()}
