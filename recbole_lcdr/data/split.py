"""The evaluation protocol: which rows train, which validate and which test."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from recbole_lcdr.data.features import Features
from recbole_lcdr.data.tables import Tables, choose_threshold
from recbole_lcdr.errors import DataError

TEST_SHARE = 0.7
_HELD_OUT_SHARE = 0.2
_MOST_HELD_OUT_USERS = 20_000
_SAMPLED_DISLIKES = 50

Evaluation = Literal["randomized", "presplit", "held_out", "none"]


@dataclass(frozen=True)
class Rows:
    """Parallel arrays. Users and items are row numbers from 1; RecBole keeps 0 for padding."""

    users: np.ndarray
    items: np.ndarray
    ratings: np.ndarray
    labels: np.ndarray

    def __len__(self) -> int:
        return len(self.users)

    def __getitem__(self, index: Any) -> "Rows":
        return Rows(self.users[index], self.items[index], self.ratings[index], self.labels[index])

    def __add__(self, other: "Rows") -> "Rows":
        return Rows(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))

    def pairs(self) -> np.ndarray:
        """One whole number for each user-item pair, ordered by user and then item."""
        return self.users << 32 | self.items


@dataclass(frozen=True)
class Catalog:
    """What is known of users and items. ``user_ids[n - 1]`` is the id of row ``n``."""

    user_ids: pd.Index
    item_ids: pd.Index
    user_features: Features
    item_features: Features
    threshold: float
    columns: dict[str, str]


@dataclass(frozen=True)
class Split:
    name: str
    catalog: Catalog
    evaluation: Evaluation
    train: Rows
    valid: Rows
    test: Rows
    held_out: Rows  # Rows of the log that are not trained on.
    n_strangers: int = 0  # Randomised rows left out because the log lacks their user or item.
    confounder: np.ndarray | None = None

    @cached_property
    def test_is_unseen(self) -> np.ndarray:
        return ~contains(np.sort(self.train.pairs()), self.test.pairs())

    @cached_property
    def training_digest(self) -> str:
        features = (self.catalog.user_features.codes, self.catalog.item_features.codes)
        return _digest(*vars(self.train).values(), *features, np.array([len(codes) for codes in features]))

    @cached_property
    def digest(self) -> str:
        return self.training_digest[:8] + _digest(*vars(self.valid).values(), *vars(self.test).values())[:8]

    def with_shuffled_proxies(self, seed: int) -> Self:
        features = self.catalog.user_features
        order = np.r_[0, 1 + np.random.default_rng(seed).permutation(len(features.codes) - 1)]
        shuffled = replace(features, codes=features.codes[order])
        return replace(self, catalog=replace(self.catalog, user_features=shuffled))


def contains(ordered: np.ndarray, values: np.ndarray) -> np.ndarray:
    return ordered[np.searchsorted(ordered, values).clip(max=len(ordered) - 1)] == values


def split_tables(tables: Tables, name: str, split_seed: int, threshold: float | None = None) -> Split:
    threshold = choose_threshold(tables.log["rating"], tables.threshold if threshold is None else threshold)
    frames = [tables.log, *(tables.presplit or ())]
    user_ids, item_ids = _sorted_ids(frames, "user_id"), _sorted_ids(frames, "item_id")
    catalog = Catalog(
        user_ids,
        item_ids,
        Features.of(tables.users, user_ids),
        Features.of(tables.items, item_ids),
        threshold,
        tables.columns,
    )
    log = _numbered(tables.log, catalog)
    confounder = None if tables.confounder is None else tables.confounder.reindex(user_ids).to_numpy()
    split = Split(name, catalog, "none", log, log[:0], log[:0], log[:0], confounder=confounder)
    if tables.presplit is not None:
        valid, test = (_numbered(frame, catalog) for frame in tables.presplit)
        if log.labels.all() and valid.labels.all() and test.labels.all():
            rng = np.random.default_rng(split_seed)
            valid, test = (_with_sampled_dislikes(rows, log + rows, catalog, rng) for rows in (valid, test))
        return _checked(replace(split, evaluation="presplit", valid=valid, test=test))
    if tables.randomized is not None:
        rows = _numbered(tables.randomized, catalog)
        is_known = (rows.users > 0) & (rows.items > 0)
        if not is_known.any():
            raise DataError("no randomised row has a user and an item that the log has. Ids are compared as text.")
        valid, test = _split_by_user(rows[is_known], split_seed)
        return _checked(
            replace(split, evaluation="randomized", valid=valid, test=test, n_strangers=int((~is_known).sum()))
        )
    return _hold_out(split, split_seed)


def _sorted_ids(frames: list[pd.DataFrame], column: str) -> pd.Index:
    """Sorted, so that row numbers, and with them results, do not depend on the order of a file's rows."""
    used = [
        frame[column].cat.categories[np.flatnonzero(np.bincount(frame[column].cat.codes.to_numpy()))]
        for frame in frames
    ]
    return used[0].append(used[1:]).unique().sort_values()


def _numbered(frame: pd.DataFrame, catalog: Catalog) -> Rows:
    """Rows with numbers for ids; an id that the catalogue lacks becomes 0."""
    users, items = (
        (ids.get_indexer(frame[column].cat.categories) + 1)[frame[column].cat.codes.to_numpy()]
        for column, ids in (("user_id", catalog.user_ids), ("item_id", catalog.item_ids))
    )
    ratings = frame["rating"].to_numpy()
    return Rows(users, items, ratings.astype(np.float32), (ratings >= catalog.threshold).astype(np.float32))


def _split_by_user(rows: Rows, split_seed: int) -> tuple[Rows, Rows]:
    """The split of the iDCF authors, which the LCDR paper follows. It must match theirs draw for draw."""
    users = pd.unique(rows.users)
    test_users = np.random.RandomState(split_seed).choice(users, int(TEST_SHARE * len(users)), replace=False)
    is_test = np.isin(rows.users, test_users)
    return rows[~is_test], rows[is_test]


def _checked(split: Split) -> Split:
    for role, rows in (("validation", split.valid), ("test", split.test)):
        if not rows.labels.any() or (rows.labels.all() and split.evaluation == "randomized"):
            lacking = "a dislike" if rows.labels.any() else "a positive"
            raise DataError(
                f"none of the {len(np.unique(rows.users))} {role} users has {lacking} (a like is a rating of "
                f"{split.catalog.threshold:g} or more), so rankings cannot be judged. Add rows or change "
                "positive_threshold."
            )
    return split


def _hold_out(split: Split, split_seed: int) -> Split:
    """Hold out a fifth of each user's pairs. All rows of a repeated pair go together."""
    log, rng = split.train, np.random.default_rng(split_seed)
    likes_only = bool(log.labels.all())
    pairs = np.sort(log.pairs())
    pairs = pairs[np.diff(pairs, prepend=-1) > 0]
    counts = np.bincount(pairs >> 32)
    # Ranking one's own ratings takes two of them; among sampled items, one is enough.
    least = 1 if likes_only else 2
    quota = np.where(counts > 2 * least, np.maximum(least, (_HELD_OUT_SHARE * counts).astype(int)), 0)
    quota[rng.permutation(np.flatnonzero(quota))[_MOST_HELD_OUT_USERS:]] = 0
    pairs = pairs[quota[pairs >> 32] > 0]
    if not len(pairs):
        return split
    pairs = pairs[np.argsort((pairs >> 32) + rng.random(len(pairs)) / 2)]
    users = pairs >> 32
    is_held = contains(
        np.sort(pairs[np.arange(len(pairs)) - np.searchsorted(users, users) < quota[users]]), log.pairs()
    )
    held_out = log[is_held]
    candidates = _with_sampled_dislikes(held_out, log, split.catalog, rng) if likes_only else held_out
    valid, test = _split_by_user(candidates[np.argsort(candidates.pairs(), kind="stable")], split_seed)
    if not all(rows.labels.any() and not rows.labels.all() for rows in (valid, test)):
        return split
    return replace(split, evaluation="held_out", train=log[~is_held], valid=valid, test=test, held_out=held_out)


def _with_sampled_dislikes(rows: Rows, known: Rows, catalog: Catalog, rng: np.random.Generator) -> Rows:
    users = np.repeat(np.unique(rows.users), _SAMPLED_DISLIKES)
    pairs = np.unique(users << 32 | rng.integers(1, len(catalog.item_ids) + 1, len(users)))
    pairs = pairs[~contains(np.sort(known.pairs()), pairs)]
    zeros = np.zeros(len(pairs), np.float32)
    return rows + Rows(pairs >> 32, pairs & 0xFFFFFFFF, zeros + catalog.threshold - 1, zeros)


def _digest(*arrays: np.ndarray) -> str:
    total = hashlib.sha256()
    for array in arrays:
        total.update(np.ascontiguousarray(array).ravel().data)
    return total.hexdigest()[:16]
