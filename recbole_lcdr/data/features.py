"""User and item features as small whole-number codes."""

import logging
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from recbole_lcdr.errors import DataError

MAX_FEATURES = 200
MAX_VALUES = 10_000
MAX_TOKENS_PER_CELL = 100
_BINS = 10
# A column is nearly unique if it has this many values, and this share of its cells bring a new one.
_LEAST_UNIQUE_VALUES = 10
_UNIQUE_SHARE = 0.8
logger = logging.getLogger(__name__)


@dataclass
class Feature:
    """One column. Its first code is a gap; then come its ``values``, or the bins between its ``edges``."""

    name: str
    values: list[str] = field(default_factory=list)
    edges: list[float] | None = None
    slots: int = 1  # The most values that one cell holds.

    @classmethod
    def fit(cls, column: pd.Series) -> Self:
        """Deciles of a column of floats; the values of any other."""
        name = str(column.name)
        if pd.api.types.is_float_dtype(column):
            numbers = column.dropna().to_numpy()
            distinct = np.unique(numbers)
            if len(distinct) > _BINS:
                deciles = np.quantile(numbers, np.linspace(0, 1, _BINS + 1)[1:-1], method="lower")
                return cls(name, edges=np.unique(deciles).tolist())
            return cls(name, edges=((distinct[:-1] + distinct[1:]) / 2).tolist())
        tokens = _tokens(column)
        values = sorted(set(tokens.unique()) - {""})
        return cls(name, values, slots=int(np.bincount(tokens.index).max(initial=1)))

    @property
    def size(self) -> int:
        return 1 + (len(self.values) if self.edges is None else len(self.edges) + 1)

    def encode(self, column: pd.Series) -> np.ndarray:
        """[rows, slots] of codes from 0; -1 for an unused slot or a value not met in training."""
        if self.edges is not None:
            numbers = column.to_numpy(dtype=np.float64)
            return np.where(np.isnan(numbers), 0, 1 + np.searchsorted(self.edges, numbers))[:, None]
        tokens = _tokens(column)
        slot = tokens.groupby(level=0).cumcount().to_numpy()
        fits = slot < self.slots
        codes = np.full((len(column), self.slots), -1)
        codes[tokens.index[fits], slot[fits]] = pd.Index(["", *self.values]).get_indexer(tokens[fits])
        return codes


@dataclass
class FeatureEncoder:
    """Numbers all features' codes consecutively from 1. Code 0 means nothing."""

    features: list[Feature]

    @classmethod
    def fit(cls, table: pd.DataFrame) -> Self:
        if table.shape[1] > MAX_FEATURES:
            raise DataError(
                f"a feature table has {table.shape[1]} columns; the limit is {MAX_FEATURES}. Leave some out with "
                "--skip_columns (convert) or load_col (atomic files)."
            )
        return cls([Feature.fit(table[name]) for name in table])

    @property
    def n_codes(self) -> int:
        return 1 + sum(feature.size for feature in self.features)

    @property
    def slot_features(self) -> np.ndarray:
        """For each column of the encoded matrix, the feature that it belongs to."""
        return np.repeat(np.arange(len(self.features)), [feature.slots for feature in self.features])

    def encode(self, table: pd.DataFrame) -> np.ndarray:
        """[rows, slots] of codes, from a table that has a column for each feature."""
        blocks, first = [np.zeros((len(table), 0), np.int64)], 1
        for feature in self.features:
            codes = feature.encode(table[feature.name])
            blocks.append(np.where(codes < 0, 0, codes + first))
            first += feature.size
        return np.hstack(blocks)


@dataclass
class Features:
    """An encoder and the [rows, slots] codes of all users or all items; row 0 is padding."""

    encoder: FeatureEncoder
    codes: np.ndarray

    @classmethod
    def of(cls, table: pd.DataFrame | None, ids: pd.Index, may_be_unique: bool = True) -> Self:
        """Encode the rows of ``table`` that have these ids. An id that it lacks gets gaps.

        Unusable columns are left out with a warning. The readers of files have already left out those that are nearly
        unique; pass ``may_be_unique=False`` for a table from elsewhere.
        """
        table = pd.DataFrame(index=ids) if table is None else table.reindex(ids)
        for name in table:
            if reason := why_unusable(table[name], may_be_unique):
                logger.warning("The feature '%s' is left out: %s.", name, reason)
                table = table.drop(columns=name)
        encoder = FeatureEncoder.fit(table)
        return cls(encoder, np.pad(encoder.encode(table), ((1, 0), (0, 0))))

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.encoder.features]


def why_unusable(column: pd.Series, may_be_unique: bool = False) -> str | None:
    """Why a column cannot be a feature, or None if it can.

    Args:
        column: Floats, text, or tuples of text.
        may_be_unique: Accept a value for each row. Such a column, be it names or addresses, says nothing about any
            other row, and its values would be saved with the model.
    """
    if pd.api.types.is_float_dtype(column):
        return None
    tokens = _tokens(column)
    tokens = tokens[tokens != ""]
    n_values, most_in_a_cell = tokens.nunique(), np.bincount(tokens.index).max(initial=0)
    if not may_be_unique and n_values >= _LEAST_UNIQUE_VALUES and n_values > _UNIQUE_SHARE * len(tokens):
        return f"nearly unique, with {n_values:,} values in {len(column):,} rows"
    if n_values > MAX_VALUES:
        return f"{n_values:,} values, over the limit of {MAX_VALUES:,}"
    if most_in_a_cell > MAX_TOKENS_PER_CELL:
        return f"{most_in_a_cell:,} values in one cell, over the limit of {MAX_TOKENS_PER_CELL}"
    return None


def _tokens(column: pd.Series) -> pd.Series:
    """One entry per value, indexed by the row's position; a gap is one empty text."""
    return column.reset_index(drop=True).astype(object).explode().fillna("").astype(str)
