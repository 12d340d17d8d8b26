"""One piece of a table: a file, a sheet or a DataFrame."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from recbole_lcdr.data.reading.layout import Hints, Layout
from recbole_lcdr.errors import DataError


class PartCells(NamedTuple):
    columns: list[pa.ChunkedArray]  # Trimmed text.
    row_numbers: np.ndarray


@dataclass(frozen=True)
class Part:
    """A piece whose columns are known but not yet read.

    Attributes:
        label: What to call it in messages.
        names: Its columns.
        most_rows: It has no more rows than this.
        read: Gives the columns at some positions.
        has_header: False if ``names`` came from the user.
        remarks: What was not read, for the summary.
    """

    label: str
    names: list[str]
    most_rows: int
    read: Callable[[Sequence[int]], PartCells]
    has_header: bool = True
    remarks: list[str] = field(default_factory=list)

    @classmethod
    def from_layout(
        cls, label: str, layout: Layout, hints: Hints, most_rows: int, read: Callable[[Sequence[int]], PartCells]
    ) -> Self:
        """A text file or a sheet. It is refused if it has no header and the user gave none."""
        if not layout.has_header and hints.header is None:
            raise DataError(
                f"{label} has no header: its first line, {layout.names[:20]}, is a row like the others. "
                f"To read it, {hints.without_header}."
            )
        remarks = []
        if layout.titles:
            first = " ".join(" ".join(layout.titles[0]).split())[:60]
            remarks.append(f"lines above the header, not read: {len(layout.titles)} (first: {first!r})")
        return cls(label, layout.names, most_rows, read, layout.has_header, remarks)

    @classmethod
    def from_columns(
        cls, label: str, names: Sequence[object], n_rows: int, column: Callable[[int], pa.ChunkedArray], hints: Hints
    ) -> Self:
        """A format whose columns always have names, though they may be mere numbers."""

        def read(positions: Sequence[int]) -> PartCells:
            return PartCells([column(position) for position in positions], np.arange(1, n_rows + 1, dtype=np.int32))

        own = [str(name).strip() for name in names]
        if hints.header is None or hints.overrules_header(own) or len(hints.header) != len(own):
            return cls(label, own, n_rows, read)
        return cls(label, list(hints.header), n_rows, read, has_header=False)
