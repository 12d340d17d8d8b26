"""What every signal is: a table about items, and one or more views of a history that weigh its rows.

score(users, items) = view @ table
"""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from recbole_lcdr.scoring import ItemProfiles, UserProfiles, pair_scores
from recbole_lcdr.signals.log import Log

View = np.ndarray | csr_array


class VectorSignal(ABC):
    """A signal whose score is an inner product. Its views are dense [users, width] arrays.

    Attributes:
        vectors: [items, width].
    """

    vectors: np.ndarray

    @abstractmethod
    def views(self, log: Log) -> dict[str, np.ndarray]:
        """The users' side of each of the signal's scores, by name. Any log will do, trained on or not."""

    def pair_scores(self, view: np.ndarray, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        """The score of each listed pair."""
        return pair_scores(UserProfiles(view), ItemProfiles(self.vectors), users, items)

    def means(self, view: np.ndarray) -> np.ndarray:
        """Each user's mean score over the catalogue."""
        return view @ self.vectors.mean(axis=0)

    def spreads(self, view: np.ndarray) -> np.ndarray:
        """The standard deviation of each user's scores over the catalogue."""
        return np.sqrt(np.einsum("uw,uw->u", view @ self._covariance, view).clip(min=0))

    @cached_property
    def _covariance(self) -> np.ndarray:
        centred = self.vectors - self.vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
        return centred.T @ centred / len(centred)


class LinkSignal(ABC):
    """A signal whose score is a sum of item-to-item links. Its views are sparse [users, items] arrays.

    Attributes:
        links: [items, items]: what the row's item in a history adds to the score of the column's.
    """

    links: csr_array

    @abstractmethod
    def views(self, log: Log) -> dict[str, csr_array]:
        """The users' side of each of the signal's scores, by name. Any log will do, trained on or not."""

    def pair_scores(self, view: csr_array, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        """The score of each listed pair."""
        no_users, no_items = (np.zeros((size, 0), np.float32) for size in view.shape)
        return pair_scores(UserProfiles(no_users, view), ItemProfiles(no_items, self.links), users, items)

    def means(self, view: csr_array) -> np.ndarray:
        """Each user's mean score over the catalogue."""
        return view @ self.links.mean(axis=1)

    def spreads(self, view: csr_array) -> np.ndarray:
        """The spread that each user's scores would have if their items' links were unrelated.

        The exact figure would cost as much as scoring everyone.
        """
        return np.sqrt(view.power(2) @ self._mean_squares)

    @cached_property
    def _mean_squares(self) -> np.ndarray:
        return self.links.power(2).mean(axis=1)


Signal = VectorSignal | LinkSignal


def scaled(matrix: csr_array, rows: np.ndarray | None = None, columns: np.ndarray | None = None) -> csr_array:
    """``matrix`` with each row and each column multiplied by its own factor."""
    values = matrix.data
    if rows is not None:
        values = values * np.repeat(rows.astype(np.float32), np.diff(matrix.indptr))
    if columns is not None:
        values = values * columns.astype(np.float32)[matrix.indices]
    return csr_array((values, matrix.indices, matrix.indptr), matrix.shape)
