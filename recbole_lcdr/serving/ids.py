"""From the caller's ids to row numbers, and back."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import repeat
from typing import Self

import numpy as np
import pandas as pd

GivenIds = str | int | float | Iterable[str | int | float]


class Ids:
    """Distinct ids, numbered from 0.

    Look-ups use a dict: those of a pandas index cost more than scoring a user, and are not safe among threads.
    """

    def __init__(self, texts: list[str]) -> None:
        self.texts = texts

    @classmethod
    def distinct(cls, texts: Iterable[str]) -> Self:
        """Each of the texts once, in the order in which they first appear."""
        return cls(list(dict.fromkeys(texts)))

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def index(self) -> pd.Index:
        return pd.Index(self.texts, dtype=str)

    @cached_property
    def searchable(self) -> pd.Index:
        """An index that threads can search at once, because its hash table is built before any of them sees it."""
        index = self.index.copy(deep=True)
        index.get_indexer(index[:1])
        return index

    @cached_property
    def numbers(self) -> dict[str, int]:
        return dict(zip(self.texts, range(len(self.texts)), strict=True))

    def rows(self, ids: Sequence[str], missing: int = -1) -> np.ndarray:
        """Each id's number."""
        return np.fromiter(map(self.numbers.get, ids, repeat(missing)), np.int64, len(ids))

    def rows_of_column(self, column: pd.Series) -> np.ndarray:
        """The same for a column of a table, in which ids repeat. An unknown id gives -1."""
        codes, distinct = pd.factorize(column)
        return self.rows(distinct.tolist())[codes]
