"""The like rate of top-k lists: the share of their items that users would like if they were shown.

It is the mean label of the rows that fall in their user's list, each weighted by 1 / propensity. No model is involved.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import stats

from recbole_lcdr.evaluation.statistics import NO_DIFFERENCE, Verdict, conclude, users_factor


@dataclass(frozen=True)
class Lists:
    """Top-k lists, as one (user, item) for each place. Users and items are numbered from 0 or more."""

    users: np.ndarray
    items: np.ndarray


@dataclass(frozen=True)
class ShownRows:
    """Rows that were shown by chance, numbered as the lists are.

    Attributes:
        propensities: Each row's chance of being shown, or None if all items had the same.
    """

    users: np.ndarray
    items: np.ndarray
    labels: np.ndarray
    propensities: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.users)

    def __getitem__(self, kept: np.ndarray) -> "ShownRows":
        propensities = None if self.propensities is None else self.propensities[kept]
        return ShownRows(self.users[kept], self.items[kept], self.labels[kept], propensities)

    @property
    def weights(self) -> np.ndarray:
        return np.ones(len(self)) if self.propensities is None else 1 / self.propensities.astype(np.float64)

    def within(self, lists: Lists) -> "ShownRows":
        """The rows that fall in their user's list."""
        rows, places = (part.users.astype(np.int64) << 32 | part.items for part in (self, lists))
        return self[np.isin(rows, places)]


@dataclass(frozen=True)
class LikeRate:
    """The evidence on one set of lists, summed within users, who are its independent units.

    Attributes:
        users: The users with a row in their list, ascending.
        weights: Each one's total weight of such rows.
        likes: The part of that weight that is on likes.
        rows: How many rows fell in the lists.
        effective_rows: How many equally weighted rows would be worth as much (Kish's effective sample size).
    """

    users: np.ndarray
    weights: np.ndarray
    likes: np.ndarray
    rows: int
    effective_rows: float

    @classmethod
    def of(cls, listed: ShownRows) -> Self | None:
        """The estimate from the rows that fell in the lists, or None if there is no such row."""
        if not len(listed):
            return None
        users, positions = np.unique(listed.users, return_inverse=True)
        weights = listed.weights
        by_user = np.bincount(positions, weights), np.bincount(positions, weights * listed.labels)
        return cls(users, *by_user, len(listed), _effective_count(weights))

    @cached_property
    def value(self) -> float:
        return float(self.likes.sum() / self.weights.sum())

    @cached_property
    def influence(self) -> np.ndarray:
        """How far the estimate falls when each user is left out (the jackknife)."""
        others = self.weights.sum() - self.weights
        surplus = self.likes - self.value * self.weights
        return np.divide(surplus, others, out=np.zeros(len(others)), where=others > 0)

    def interval(self, level: float = 0.05) -> tuple[float, float]:
        """Wilson's interval, for the number of independent rows that would vary as the jackknife does.

        Skewed weights let a few users decide the variance, so the quantile has the degrees of freedom of the effective
        number of users. With a normal quantile and the usual linearised variance, 95% intervals can cover under 90%.
        """
        n_users, rate = len(self.users), self.value
        if n_users < 2:
            return 0.0, 1.0
        effective_users = _effective_count(self.weights)
        variance = self.influence @ self.influence * (n_users - 1) / n_users
        # Users who all agree, to within rounding, give no variance to go by.
        size = rate * (1 - rate) / variance if variance > 1e-20 else effective_users
        pull = stats.t.ppf(1 - level / 2, max(effective_users - 1, 1)) ** 2 / size
        centre = (rate + pull / 2) / (1 + pull)
        margin = math.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
        return float(np.clip(centre - margin, 0, rate)), float(np.clip(centre + margin, rate, 1))


def judge_lists(ours: LikeRate, theirs: LikeRate, level: float) -> Verdict:
    """The verdict on two like rates from the same users' rows.

    Their intervals are combined by Newcombe's rule. Rows that fall in both lists correlate them, which narrows it.
    """
    if all(np.array_equal(getattr(ours, part), getattr(theirs, part)) for part in ("users", "weights", "likes")):
        return NO_DIFFERENCE
    correlation = _correlation(ours, theirs)

    def joined(our_margin: float, their_margin: float) -> float:
        return math.sqrt(max(our_margin**2 + their_margin**2 - 2 * correlation * our_margin * their_margin, 0))

    (our_low, our_high), (their_low, their_high) = ours.interval(level), theirs.interval(level)
    difference = ours.value - theirs.value
    low = difference - joined(ours.value - our_low, their_high - theirs.value)
    high = difference + joined(our_high - ours.value, theirs.value - their_low)
    error = (high - low) / 2 / stats.norm.ppf(1 - level / 2)
    return conclude(difference, low, high, "users", users_factor(difference, error, level))


def _correlation(first: LikeRate, second: LikeRate) -> float:
    _, in_first, in_second = np.intersect1d(first.users, second.users, assume_unique=True, return_indices=True)
    scale = np.linalg.norm(first.influence) * np.linalg.norm(second.influence)
    return float(first.influence[in_first] @ second.influence[in_second] / scale) if scale > 1e-20 else 0.0


def _effective_count(weights: np.ndarray) -> float:
    return float(weights.sum() ** 2 / (weights @ weights))
