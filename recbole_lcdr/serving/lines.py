"""Ranked lists as the lines of a table."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Text:
    """A column whose cell in line ``n`` is ``values[codes[n]]``."""

    values: pd.Index
    codes: np.ndarray

    def as_text(self) -> pd.api.extensions.ExtensionArray:
        return self.values.array.take(self.codes)

    def as_categories(self) -> pd.Categorical:
        codes, used = pd.factorize(self.codes)
        return pd.Categorical.from_codes(codes, self.values.take(used))


Lines = dict[str, Text | np.ndarray]


def as_frame(lines: Lines, categories: bool = False) -> pd.DataFrame:
    """The table, with its text columns as plain text or as categories."""
    convert = Text.as_categories if categories else Text.as_text
    columns = [convert(column) if isinstance(column, Text) else column for column in lines.values()]
    # Left to infer both labels, pandas would take longer than one user's ranking.
    frame = pd.DataFrame(dict(enumerate(columns)), pd.RangeIndex(len(columns[0])), copy=False)
    frame.columns = _header(*lines).view()
    return frame


@cache
def _header(*names: str) -> pd.Index:
    return pd.Index(names)
