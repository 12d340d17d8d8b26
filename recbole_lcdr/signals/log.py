"""Histories as the signals read them: one entry for each user-item pair."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from recbole_lcdr.scoring import Histories


@dataclass(frozen=True)
class Log:
    """Parallel arrays with an entry for each pair, ordered by user and then by item.

    Attributes:
        labels: The share of the pair's rows that are likes.
        ratings: Their mean rating.
        repeats: Their number.
        times: The time of the latest of them, or None if the log does not say.
        proxies: [users, slots] codes of the users' features.
    """

    n_items: int
    users: np.ndarray
    items: np.ndarray
    labels: np.ndarray
    ratings: np.ndarray
    repeats: np.ndarray
    times: np.ndarray | None
    proxies: np.ndarray

    @classmethod
    def of(cls, histories: Histories, n_items: int) -> Self:
        """Merge the rows of each pair."""
        keys = histories.users.astype(np.int64) * n_items + histories.items
        order = np.argsort(keys)
        starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        repeats = np.diff(starts, append=len(keys)).astype(np.float32)
        users, items = (column[order[starts]].astype(np.int32) for column in (histories.users, histories.items))
        labels, ratings = (
            np.add.reduceat(column[order].astype(np.float32), starts) / repeats
            for column in (histories.labels, histories.ratings)
        )
        times = histories.times
        if times is not None:
            times = np.maximum.reduceat(np.where(np.isnan(times), -np.inf, times)[order], starts)
        return cls(n_items, users, items, labels, ratings, repeats, times, histories.proxies)

    def __len__(self) -> int:
        return len(self.users)

    @property
    def n_users(self) -> int:
        return len(self.proxies)

    @property
    def density(self) -> float:
        return len(self) / self.n_users / self.n_items

    @cached_property
    def lengths(self) -> np.ndarray:
        """Each user's number of pairs."""
        return np.bincount(self.users, minlength=self.n_users)

    @cached_property
    def likes_only(self) -> bool:
        return bool((self.labels == 1).all())

    @cached_property
    def shown(self) -> csr_array:
        """[users, items]: 1 for each pair."""
        return self.matrix(np.ones(len(self)))

    @cached_property
    def liked(self) -> csr_array:
        """[users, items]: 1 for each pair that was ever liked."""
        return self.matrix(self.labels > 0)

    @cached_property
    def by_time(self) -> np.ndarray:
        """The entries by user and then by time. Ties, which are all pairs if there are no times, fall at random."""
        shuffled = np.random.default_rng(0).permutation(len(self)).astype(np.int32)
        if self.times is not None:
            shuffled = shuffled[np.argsort(self.times[shuffled], kind="stable")]
        return shuffled[np.argsort(self.users[shuffled], kind="stable")]

    @cached_property
    def later(self) -> np.ndarray:
        """For each entry, how many of its user's entries follow it in ``by_time``."""
        later = np.empty(len(self), np.int32)
        later[self.by_time] = np.cumsum(self.lengths)[self.users] - 1 - np.arange(len(self))
        return later

    @cached_property
    def ages(self) -> np.ndarray:
        """How many pairs back in its history each entry lies. Ties share their mean, and the latest are at 0."""
        if self.times is None or not len(self):
            return np.zeros(len(self), np.float32)
        times = self.times[self.by_time]
        moments = np.cumsum(np.r_[False, (times[1:] != times[:-1]) | (self.users[1:] != self.users[:-1])])
        shared = (np.bincount(moments, self.later[self.by_time]) / np.bincount(moments))[moments]
        ages = np.empty(len(self), np.float32)
        ages[self.by_time] = shared - shared[np.cumsum(self.lengths)[self.users] - 1]
        return ages

    def matrix(self, values: np.ndarray) -> csr_array:
        """[users, items] with one of ``values`` for each pair. Zeros are not stored."""
        offsets = np.r_[0, np.cumsum(self.lengths)].astype(np.int32)
        matrix = csr_array((values.astype(np.float32), self.items.copy(), offsets), (self.n_users, self.n_items))
        matrix.eliminate_zeros()
        return matrix

    def user_sums(self, values: np.ndarray) -> np.ndarray:
        """Each user's sum of ``values``, which has one for each pair."""
        return np.bincount(self.users, values, self.n_users)

    def item_sums(self, values: np.ndarray | None = None) -> np.ndarray:
        """Each item's sum of ``values``; by default, its number of pairs."""
        return np.bincount(self.items, values, self.n_items)

    def where(self, kept: np.ndarray) -> "Log":
        """The same users, with only the pairs that the mask ``kept`` marks."""
        return self._take(kept, self.users[kept], self.proxies)

    def of_users(self, users: np.ndarray) -> "Log":
        """The histories of ``users``, who may repeat and are numbered anew in the order given."""
        lengths, ends = self.lengths[users], np.cumsum(self.lengths)[users]
        entries = np.arange(lengths.sum()) + np.repeat(ends - np.cumsum(lengths), lengths)
        return self._take(entries, np.repeat(np.arange(len(users), dtype=np.int32), lengths), self.proxies[users])

    def _take(self, entries: np.ndarray, users: np.ndarray, proxies: np.ndarray) -> "Log":
        columns = (column[entries] for column in (self.items, self.labels, self.ratings, self.repeats))
        items, labels, ratings, repeats = columns
        times = None if self.times is None else self.times[entries]
        return Log(self.n_items, users, items, labels, ratings, repeats, times, proxies)
