"""Cells that run over several lines, and how to tell a real one from a stray quote that swallows rows."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recbole_lcdr.data.reading.limits import MAX_ROW_CHARACTERS
from recbole_lcdr.errors import DataError

_INSIDE = '(?:[^"]|"")*'


class Quoting:
    """Follows the quotes of one file, as CSV parsers read them.

    Args:
        label: What to call the file in messages.
        separator: One character.
        width: The number of cells in a row.
        sample: Some rows. A line that resembles them is taken to be a row, even inside quotes.
    """

    def __init__(self, label: str, separator: str, width: int, sample: Sequence[Sequence[str]]) -> None:
        self.label = label
        mark = rf"\x{ord(separator):02x}"
        closing = f'"(?:[^"{mark}][^{mark}]*)?'
        whole_cells = f'(?:(?:"{_INSIDE}{closing}|[^"{mark}][^{mark}]*|){mark})*'
        self._opens = f'^{whole_cells}"{_INSIDE}$'
        self._stays_open = f'^{_INSIDE}(?:{closing}{mark}{whole_cells}"{_INSIDE})?$'
        self._closes_cleanly = f'^{_INSIDE}(?:$|" *(?:$|{mark}))'
        rows = [cells for cells in sample if len(cells) == width]
        cells = [_cell_pattern([row[position] for row in rows], mark) for position in range(width)]
        self._is_row = f"^{mark.join(cells)}$"

    def continuations(self, lines: pa.Array, first_number: int, is_last: bool) -> np.ndarray:
        """For each line, whether it continues the row above. A row that ``lines`` leave unfinished is left off.

        Args:
            lines: Lines of the file, of which the first begins a row.
            first_number: The number of that line.
            is_last: Whether the file ends with them.
        """
        continues = np.zeros(len(lines), bool)
        starts = np.flatnonzero(_matches(lines, self._opens))
        if not len(starts):
            return continues
        closers = np.append(np.flatnonzero(~_matches(lines, self._stays_open)), len(lines))
        ends = closers[np.searchsorted(closers, starts, side="right")]
        for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
            if continues[start]:
                continue
            if end == len(lines):
                if is_last or pc.sum(pc.utf8_length(lines[start:])).as_py() + end - start > MAX_ROW_CHARACTERS:
                    raise self._stray_quote(lines, start, first_number, "is not closed")
                continues = continues[:start]
                break
            continues[start + 1 : end + 1] = True
        self._refuse_swallowed_rows(lines[: len(continues)], continues, first_number)
        return continues

    def _refuse_swallowed_rows(self, lines: pa.Array, continues: np.ndarray, first_number: int) -> None:
        if not continues.any():
            return
        starts = np.flatnonzero(~continues)

        def count_in_each_row(is_counted: np.ndarray) -> np.ndarray:
            return np.add.reduceat(is_counted, starts, dtype=np.int64)

        is_filled = _matches(lines, r"\S")
        n_like_rows = count_in_each_row(_matches(lines, self._is_row) & is_filled)
        holds_rows = (n_like_rows >= 2) & (2 * n_like_rows > count_in_each_row(is_filled))
        # What closes a stray quote is often the opening of another cell, so that text follows it.
        closes_oddly = count_in_each_row(continues & ~_matches(lines, self._closes_cleanly)) > 0
        if len(suspects := np.flatnonzero(holds_rows | closes_oddly)):
            last_line = np.append(starts, len(lines))[suspects[0] + 1] - 1 + first_number
            fault = f"runs on to line {last_line}, over what looks like other rows"
            raise self._stray_quote(lines, starts[suspects[0]], first_number, fault)

    def _stray_quote(self, lines: pa.Array, position: int, first_number: int, fault: str) -> DataError:
        return DataError(
            f"{self.label}, line {first_number + position}: a quote {fault} ({lines[position].as_py()[:80]!r}). "
            "Remove or close the quote, or save the table as Parquet."
        )


def _cell_pattern(cells: list[str], mark: str) -> str:
    """What the cells of a column look like. Prose fails it mostly by the space that follows each of its commas."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    padding = " *" if any(cell.startswith(" ") for cell in cells) else ""
    is_one_word = bool(filled) and not any(re.search(r"\s", cell) for cell in filled)
    character = f"[^ {mark}]" if is_one_word else f"[^{mark}]"
    has_digits = bool(filled) and all(re.search("[0-9]", cell) for cell in filled)
    usual = f"(?:[^ {mark}]{character}*)?[0-9]{character}*" if has_digits else f"[^ {mark}]{character}*"
    # The cells with the quotes in them are unlike the others in any case.
    return f'{padding}(?:{usual} *|".*|[^ {mark}][^{mark}]*"[^{mark}]*|)'


def _matches(lines: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(lines, pattern).to_numpy(zero_copy_only=False)
