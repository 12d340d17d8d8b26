"""Measures for thin random buckets, in which a user has too few rows to rank them against each other."""

from collections.abc import Callable

import numpy as np
from scipy.stats import rankdata

POOLED_AUC = "pooled_auc"
POOLED_CORRELATION = "pooled_correlation"
_ROWS_TO_RANK = 5
_YARDSTICK_ITEMS = 50
_USERS_PER_CHUNK = 2**14

PairScores = Callable[[np.ndarray, np.ndarray], np.ndarray]  # The score of each (user, item).


def is_thin(users: np.ndarray) -> bool:
    """Whether most rows belong to users who have fewer than five. Labels play no part."""
    counts = np.bincount(users)
    return bool(2 * counts[counts < _ROWS_TO_RANK].sum() > len(users))


def pooled_correlation(scores: np.ndarray, ratings: np.ndarray) -> float:
    """The correlation of all rows' scores with the ranks of their ratings; 0 if either is constant.

    It compares the epochs of one model. Using the grades and the size of each score, it sees overfitting on fewer rows
    than the AUC does. It cannot give a verdict, as it rewards knowing which users are generous, which changes no list.
    """
    if not (np.ptp(scores) and np.ptp(ratings)):
        return 0.0
    return float(np.corrcoef(scores, rankdata(ratings))[0, 1])


class PooledAUC:
    """The chance that a liked row stands higher in its user's ranking than a disliked row does in its user's.

    A row's standing is its place among some catalogue items by its own user's scores, so only rankings count.

    Args:
        users: Each row's user.
        labels: Each row's label. There must be a like and a dislike.
        n_items: The catalogue's size. Items are numbered from 1.

    Attributes:
        users: The distinct users, ascending.
    """

    def __init__(self, users: np.ndarray, labels: np.ndarray, n_items: int) -> None:
        self.users, self._positions = np.unique(users, return_inverse=True)
        self._is_liked = labels > 0
        self._yardstick = 1 + np.random.default_rng(0).permutation(n_items)[:_YARDSTICK_ITEMS]

    def per_user(self, scores: np.ndarray, pair_scores: PairScores) -> np.ndarray:
        """One value for each of ``users``. Their mean is the measure, and their standard error is its own.

        They are DeLong's placements, summed within users (Obuchowski, 1997).

        Args:
            scores: Each row's score.
            pair_scores: Scores any other pairs.
        """
        standings, is_liked = self._standings(scores, pair_scores), self._is_liked
        n_liked, n_disliked = is_liked.sum(), (~is_liked).sum()
        ranks = rankdata(standings)
        dislikes_below = (ranks[is_liked] - rankdata(standings[is_liked])) / n_disliked
        likes_above = 1 - (ranks[~is_liked] - rankdata(standings[~is_liked])) / n_liked
        auc = dislikes_below.mean()
        influence = np.empty(len(standings))
        influence[is_liked] = (dislikes_below - auc) / n_liked
        influence[~is_liked] = (likes_above - auc) / n_disliked
        return auc + len(self.users) * np.bincount(self._positions, influence)

    def _standings(self, scores: np.ndarray, pair_scores: PairScores) -> np.ndarray:
        """For each row, the yardstick items that its user scores lower, less those scored higher."""
        chunks = np.split(self.users, range(_USERS_PER_CHUNK, len(self.users), _USERS_PER_CHUNK))
        width = len(self._yardstick)
        yardstick_scores = np.concatenate(
            [pair_scores(np.repeat(users, width), np.tile(self._yardstick, len(users))) for users in chunks]
        ).reshape(-1, width)
        return np.sign(scores[:, None] - yardstick_scores[self._positions]).sum(axis=1)
