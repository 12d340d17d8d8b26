"""Ranking each user's own evaluation rows."""

import numpy as np
import torch

from recbole_lcdr.data.rows import Rows
from recbole_lcdr.errors import DataError
from recbole_lcdr.evaluation.metrics import Ranking


def likes_per_user(rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """The users who have a like, ascending, and how many each has. No other user can be judged."""
    n_likes = np.bincount(rows.users, rows.labels).astype(np.int64)
    if not n_likes.any():
        raise DataError("no evaluated user has a positive row, so rankings cannot be judged.")
    users = np.flatnonzero(n_likes)
    return users, n_likes[users]


class RowRanker:
    """Ranks fixed rows within each user, by one set of scores after another. No training history is masked.

    Args:
        rows: The likes and dislikes.
        n_places: The length of the lists.
    """

    def __init__(self, rows: Rows, n_places: int) -> None:
        self.rows = rows
        self.users, self.n_likes = likes_per_user(rows)
        kept = np.flatnonzero(np.isin(rows.users, self.users, kind="table"))
        # Ties fall in a fixed shuffle of a canonical order, so neither labels nor the file's order can favour a row.
        canonical = kept[_order((rows.pairs()[kept] << 1) + rows.labels[kept].astype(np.int64))]
        self._shuffled = canonical[np.random.default_rng(0).permutation(len(kept))]
        self._user_keys = rows.users[self._shuffled] << 32
        self._sizes = np.bincount(rows.users[kept])[self.users]
        self._starts = np.cumsum(self._sizes) - self._sizes
        places = np.arange(n_places)
        self._is_filled = places < self._sizes[:, None]
        self._top_positions = np.where(self._is_filled, self._starts[:, None] + places, 0)

    def rank(self, scores: np.ndarray, with_ranks: bool = False) -> Ranking:
        """The ranking by ``scores``, which has one entry for each row. ``with_ranks`` adds what GAUC needs."""
        scores = np.asarray(scores, dtype=np.float32)
        ranked = self._ranked(scores)
        top = ranked[self._top_positions]
        lists, hits = self.rows.items[top] * self._is_filled, (self.rows.labels[top] > 0) & self._is_filled
        like_ranks = self._like_ranks(scores, ranked) if with_ranks else None
        return Ranking(self.users, lists, hits, self.n_likes, like_ranks, self._sizes)

    def _ranked(self, scores: np.ndarray) -> np.ndarray:
        """Row positions by user, then by falling score."""
        # A float's bits, so flipped, order as the float does: one radix sort then replaces two comparison sorts.
        bits = (scores[self._shuffled] + np.float32(0)).view(np.int32)
        ordered_bits = bits ^ ((bits >> 31) & 0x7FFFFFFF)
        return self._shuffled[_order(self._user_keys - ordered_bits)]

    def _like_ranks(self, scores: np.ndarray, ranked: np.ndarray) -> np.ndarray:
        starts_a_tie = np.r_[True, (np.diff(scores[ranked]) != 0) | (np.diff(self.rows.users[ranked]) != 0)]
        ties = np.cumsum(starts_a_tie) - 1
        ranks = np.arange(len(ranked)) + 1 - np.repeat(self._starts, self._sizes)
        mean_ranks = (np.bincount(ties, ranks) / np.bincount(ties))[ties]
        return np.add.reduceat(mean_ranks * self.rows.labels[ranked], self._starts)


def _order(keys: np.ndarray) -> np.ndarray:
    return torch.from_numpy(keys).argsort(stable=True).numpy()
