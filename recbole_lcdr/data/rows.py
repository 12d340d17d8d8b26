"""A data set in numbers: its rows, and what is known of its users and items."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
import pandas as pd

from recbole_lcdr.data.features import Features


@dataclass(frozen=True)
class Rows:
    """Parallel arrays. Users and items are row numbers from 1; RecBole keeps 0 for padding.

    Attributes:
        labels: 1 for a like, else 0.
        times: When each row happened, in any unit; None if the data does not say.
        propensities: The chance that each row was shown; None if the data does not say.
    """

    users: np.ndarray
    items: np.ndarray
    ratings: np.ndarray
    labels: np.ndarray
    times: np.ndarray | None = None
    propensities: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.users)

    def __getitem__(self, index: Any) -> "Rows":
        return Rows(**{name: column[index] for name, column in self.columns().items()})

    def __add__(self, other: "Rows") -> "Rows":
        """These rows and then the others. An optional column is kept only if both have it."""
        if not (len(self) and len(other)):
            return self if len(self) else other
        theirs = other.columns()
        shared = {name: column for name, column in self.columns().items() if name in theirs}
        return Rows(**{name: np.concatenate([column, theirs[name]]) for name, column in shared.items()})

    @classmethod
    def of_pairs(cls, pairs: np.ndarray, rating: float, label: float) -> Self:
        """The inverse of ``pairs``, for rows that all have one rating and label."""
        ratings, labels = (np.full(len(pairs), value, np.float32) for value in (rating, label))
        return cls(pairs >> 32, pairs & 0xFFFFFFFF, ratings, labels)

    def columns(self) -> dict[str, np.ndarray]:
        """The columns that these rows have, by name."""
        return {field.name: column for field in fields(self) if (column := getattr(self, field.name)) is not None}

    def pairs(self) -> np.ndarray:
        """One whole number for each user-item pair, ordered by user and then item."""
        return self.users << 32 | self.items

    def is_among(self, others: "Rows") -> np.ndarray:
        """For each row, whether ``others`` has its pair."""
        return contains(np.sort(others.pairs()), self.pairs())


@dataclass(frozen=True)
class Catalog:
    """What is known of users and items. ``user_ids[n - 1]`` is the id of row ``n``.

    Attributes:
        threshold: The lowest rating that is a like.
        columns: What the user's own file called user, item and rating.
    """

    user_ids: pd.Index
    item_ids: pd.Index
    user_features: Features
    item_features: Features
    threshold: float
    columns: dict[str, str]

    def numbered(self, frame: pd.DataFrame) -> Rows:
        """The rows of a table of ``Tables``, with numbers for ids. An id that is not in the catalogue becomes 0."""
        ratings = frame["rating"].to_numpy()
        return Rows(
            _numbers(frame["user_id"], self.user_ids),
            _numbers(frame["item_id"], self.item_ids),
            ratings.astype(np.float32),
            (ratings >= self.threshold).astype(np.float32),
            frame["time"].to_numpy() if "time" in frame else None,
            frame["propensity"].to_numpy() if "propensity" in frame else None,
        )

    def digest_with(self, rows: Rows) -> str:
        """A fingerprint of all that a model is trained on."""
        features = (self.user_features.codes, self.item_features.codes)
        sizes = np.array([len(codes) for codes in features])
        return digest_of([*rows.columns().values(), *features, sizes])


def contains(ordered: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each value, whether the sorted array has it."""
    if not len(ordered):
        return np.zeros(len(values), bool)
    return ordered[np.searchsorted(ordered, values).clip(max=len(ordered) - 1)] == values


def distinct(values: np.ndarray) -> np.ndarray:
    """The sorted distinct values, of numbers from 0. ``np.unique`` takes many times as long on large arrays."""
    ordered = np.sort(values)
    return ordered[np.diff(ordered, prepend=-1) > 0]


def digest_of(arrays: Iterable[np.ndarray]) -> str:
    """A short fingerprint of the arrays' content."""
    total = hashlib.sha256()
    for array in arrays:
        total.update(np.ascontiguousarray(array).ravel().data)
    return total.hexdigest()[:16]


def _numbers(column: pd.Series, ids: pd.Index) -> np.ndarray:
    return (ids.get_indexer(column.cat.categories) + 1)[column.cat.codes.to_numpy()]
