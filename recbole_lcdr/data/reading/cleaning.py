"""Rows that are not data: totals, dashes, repeats of the header, and rows without an id."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recbole_lcdr.data.reading.column import Column, only_rows
from recbole_lcdr.data.reading.source import TableSource
from recbole_lcdr.errors import DataError

_TOTAL_WORDS = (
    "total",
    "totals",
    "grand total",
    "subtotal",
    "sum",
    "summe",
    "gesamt",
    "totale",
    "合计",
    "合計",
    "总计",
)
_TOTALS = [
    case(word) + end
    for word in _TOTAL_WORDS
    for case in (str, str.upper, str.title, str.capitalize)
    for end in ("", ":")
]
_FIRST_COLUMN = " first column"  # No trimmed name can be this.


@dataclass(frozen=True)
class DataRows:
    """Columns that hold nothing but data, and what was dropped to make it so."""

    columns: dict[str, Column]
    n_read: int
    dropped: list[str]

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __str__(self) -> str:
        reasons = f" ({'; '.join(self.dropped)})" if self.dropped else ""
        return f"{self.n_read:,} rows read, {self.n_read - len(self):,} dropped{reasons}"


def read_data_rows(
    source: TableSource, names: Mapping[str, str], id_keys: Sequence[str], skip_incomplete: bool
) -> DataRows:
    """Read some columns, and drop or refuse the rows that are not data.

    Args:
        source: The table.
        names: Maps the keys of the result to the columns' names.
        id_keys: The keys of the columns that hold ids.
        skip_incomplete: Drop rows that lack an id, where they would be refused.
    """
    first = source.names[0]
    # The word 'Total' mostly stands in the first column, whatever that holds.
    extra = {_FIRST_COLUMN: first} if first not in names.values() and source.is_everywhere(first) else {}
    columns = source.read({**names, **extra})
    ids = [columns[key] for key in id_keys]
    if not len(ids[0]):
        raise DataError(f"{source.label} has a header but no rows.")

    dropped = []
    labelled = [column for key, column in columns.items() if key in id_keys or column.name == first]
    is_total = np.logical_or.reduce([_totals(column, columns) for column in labelled])
    if is_total.any():
        dropped.append(f"{is_total.sum():,} of totals, first in {ids[0].places.describe(int(is_total.argmax()))}")

    is_rule = _rules(ids[0], columns)
    if is_rule.any():
        dropped.append(f"{is_rule.sum():,} of dashes")

    # One id alone may be spelt like its column.
    compared = ids if len(ids) > 1 else [columns[key] for key in names]
    is_header = np.logical_and.reduce([column.equals(column.name) for column in compared]) & source.has_header
    ids[0].refuse(is_header, "repeats of the header", "Remove those rows.")

    is_incomplete = np.zeros(len(is_total), bool)
    for column in ids:
        is_empty = column.equals("") & ~is_total & ~is_rule
        if not skip_incomplete:
            column.refuse(is_empty, "empty ids", "Fill them in, or drop those rows with --skip_incomplete_rows.")
        is_incomplete |= is_empty
    if is_incomplete.any():
        dropped.append(f"{is_incomplete.sum():,} without an id")

    is_kept = ~(is_total | is_rule | is_incomplete)
    if not is_kept.any():
        raise DataError(
            f"{source.label} has no row with {' and '.join(repr(column.name) for column in ids)} filled in."
        )
    return DataRows(only_rows({key: columns[key] for key in names}, is_kept), len(is_kept), dropped)


def _totals(column: Column, columns: dict[str, Column]) -> np.ndarray:
    """Rows that say 'Total' in ``column`` and hold nothing else but sums. An id may also be that word."""
    says_total = pc.is_in(column.texts, pa.array(_TOTALS)).to_numpy()
    if not says_total.any():
        return says_total
    others = [other for other in columns.values() if other is not column]
    is_total = _where_all_match(says_total, others, r"[^\pL]*|[\d.,]+e\+\d+")
    if (column.matches(r".*\d.*|") | says_total).all():
        return is_total  # The real ids are codes, so the word is not one of them.
    parts = column.places.parts
    ends_part = np.append(parts[1:] != parts[:-1], True)
    has_gap = np.logical_or.reduce([other.equals("") for other in columns.values()])
    stands_out = ends_part | has_gap
    return is_total if stands_out[says_total].all() else np.zeros(len(column), bool)


def _rules(ids: Column, columns: dict[str, Column]) -> np.ndarray:
    """Rows of nothing but dashes, which database clients print under the header."""
    return _where_all_match(pc.starts_with(ids.texts, "-").to_numpy(), columns.values(), "-*")


def _where_all_match(is_candidate: np.ndarray, columns: Iterable[Column], pattern: str) -> np.ndarray:
    """The candidate rows in which every one of ``columns`` matches. The other rows cost nothing."""
    matches = is_candidate.copy()
    for column in columns if is_candidate.any() else ():
        matches[is_candidate] &= replace(column, texts=column.texts.filter(is_candidate)).matches(pattern)
    return matches
