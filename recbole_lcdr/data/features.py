"""User and item features as small whole-number codes."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from recbole_lcdr.errors import DataError

MAX_FEATURES = 200
MAX_VALUES = 10_000
MAX_UNIQUE_VALUES = 1000
MAX_TOKENS_PER_CELL = 100
_BINS = 10


@dataclass
class Feature:
    """One column. Its first code is a gap; then come its ``values``, or the bins between its ``edges``."""

    name: str
    values: list[str] = field(default_factory=list)
    edges: list[float] | None = None
    slots: int = 1  # The most values that one cell holds.

    @classmethod
    def fit(cls, column: pd.Series) -> Self:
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
        slots = int(np.bincount(tokens.index).max(initial=1))
        one_each = len(values) > MAX_UNIQUE_VALUES and len(values) > 0.9 * len(tokens)
        if len(values) > MAX_VALUES or one_each or slots > MAX_TOKENS_PER_CELL:
            raise DataError(
                f"the feature '{name}' has {len(values):,} values in {len(column):,} rows, up to {slots} in one cell. "
                f"The limits are {MAX_VALUES:,} values, {MAX_UNIQUE_VALUES:,} if nearly every row has its own, and "
                f"{MAX_TOKENS_PER_CELL} in a cell. Group its values, or leave it out with --skip_columns (convert) "
                "or load_col (atomic files)."
            )
        return cls(name, values, slots=slots)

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
            raise DataError(f"a feature table has {table.shape[1]} columns; the limit is {MAX_FEATURES}.")
        return cls([Feature.fit(table[name]) for name in table])

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Self:
        return cls([Feature(**feature) for feature in content["features"]])

    @property
    def n_codes(self) -> int:
        return 1 + sum(feature.size for feature in self.features)

    @property
    def slot_features(self) -> np.ndarray:
        """For each column of the encoded matrix, the feature that it belongs to."""
        return np.repeat(np.arange(len(self.features)), [feature.slots for feature in self.features])

    def encode(self, table: pd.DataFrame) -> np.ndarray:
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
    def of(cls, table: pd.DataFrame | None, ids: pd.Index) -> Self:
        table = pd.DataFrame(index=ids) if table is None else table.reindex(ids)
        encoder = FeatureEncoder.fit(table)
        return cls(encoder, np.pad(encoder.encode(table), ((1, 0), (0, 0))))

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.encoder.features]


def _tokens(column: pd.Series) -> pd.Series:
    """One entry per value, indexed by the row's position; a gap is one empty text."""
    return column.reset_index(drop=True).astype(object).explode().fillna("").astype(str)
