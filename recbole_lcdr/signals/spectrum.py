"""The leading directions of the user-item graph: a cheap map of who goes with what."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from recbole_lcdr.signals.base import VectorSignal, scaled
from recbole_lcdr.signals.log import Log

_PRIOR_USERS = 5  # Keeps a few rare items that share one user from becoming a direction of their own.
_BROAD_WIDTH = 5


def leading_directions(matrix: csr_array, width: int, steps: int = 3) -> np.ndarray:
    """[items, at most width] leading right singular vectors of the degree-normalised ``matrix``, largest first."""
    normalised = scaled(matrix, (matrix.sum(axis=1) + 1) ** -0.5, (matrix.sum(axis=0) + _PRIOR_USERS) ** -0.5)
    basis = np.random.default_rng(0).standard_normal((matrix.shape[1], min(width, *matrix.shape)), np.float32)
    for _ in range(steps):
        basis = normalised.T @ (normalised @ basis)
        squares, rotation = np.linalg.eigh((basis.T @ basis).astype(np.float64))
        # A direction that the matrix does not have would be magnified rounding error.
        scales = (squares > 1e-6 * squares[-1]) / np.sqrt(squares.clip(min=1e-30))
        basis = basis @ (rotation * scales)[:, ::-1].astype(np.float32)
    return basis


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """Each row scaled to length 1. A row of zeros stays."""
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)


@dataclass(frozen=True)
class Communities(VectorSignal):
    """Whether an item belongs to the same part of the graph as the user's history, however popular it is."""

    vectors: np.ndarray

    @classmethod
    def fit(cls, directions: np.ndarray) -> Self:
        """From ``leading_directions``. The first of them only measures popularity, and is left out."""
        places = unit_rows(directions)[:, 1:]
        return cls(places - places.mean(axis=0))

    def traits(self, log: Log) -> np.ndarray:
        """[users, width]: the mean place of each user's items, shrunk for short histories."""
        return log.shown @ self.vectors / (log.lengths[:, None] + 2).astype(np.float32)

    def views(self, log: Log) -> dict[str, np.ndarray]:
        traits, is_broad = self.traits(log), np.arange(self.vectors.shape[1]) < _BROAD_WIDTH
        return {"broad": traits * is_broad, "fine": traits * ~is_broad}
