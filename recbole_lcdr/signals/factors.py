"""Implicit-feedback factors: a history's items against all the others (iALS; Hu, Koren and Volinsky, 2008)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from recbole_lcdr.signals.base import VectorSignal
from recbole_lcdr.signals.least_squares import Background, solve_rows
from recbole_lcdr.signals.log import Log
from recbole_lcdr.signals.spectrum import leading_directions

_NARROWEST, _WIDEST = 8, 256
_MOST_WORK = 6e10  # Pairs times the squared width, which is what a sweep costs.


@dataclass(frozen=True)
class FactorSettings:
    """What shapes a fit.

    Attributes:
        liked_only: Whether a history is its likes, or all that was shown.
        background: The weight of every pair's pull towards 0, where that of a pair in a history towards 1 is 1.
        penalty: On the squared factors, as a multiple of ``background``.
    """

    liked_only: bool
    width: int
    background: float
    penalty: float
    sweeps: int

    @classmethod
    def suited_to(cls, log: Log, liked_only: bool, sweeps: int) -> Self:
        """A good first guess from the log's size and density."""
        n_pairs = max((log.liked if liked_only else log.shown).nnz, 1)
        width = min(n_pairs**0.5 / 3.5, (_MOST_WORK / n_pairs) ** 0.5, log.n_items / 16, _WIDEST)
        density = n_pairs / log.n_users / log.n_items
        return cls(liked_only, max(_NARROWEST, 8 * round(width / 8)), 1.7 * density**0.5, 25.0, sweeps)


@dataclass(frozen=True)
class ImplicitFactors(VectorSignal):
    """Item factors. A user's own are solved for exactly, from their history."""

    vectors: np.ndarray
    settings: FactorSettings

    @classmethod
    def fit(cls, log: Log, settings: FactorSettings) -> Self:
        """Alternate exact solves. From the graph's leading directions, two or three sweeps converge."""
        by_user = log.liked if settings.liked_only else log.shown
        by_item = by_user.T.tocsr()
        start = leading_directions(by_user, settings.width, steps=2)
        vectors = start * (5 * np.diff(by_item.indptr)[:, None] ** 0.25).astype(np.float32)
        for _ in range(settings.sweeps):
            vectors = _solved(by_item, _solved(by_user, vectors, settings), settings)
        return cls(vectors, settings)

    def views(self, log: Log) -> dict[str, np.ndarray]:
        return {"fit": _solved(log.liked if self.settings.liked_only else log.shown, self.vectors, self.settings)}


def _solved(targets: csr_array, other_side: np.ndarray, settings: FactorSettings) -> np.ndarray:
    penalties = np.full(other_side.shape[1], settings.penalty * settings.background)
    return solve_rows(targets, other_side, penalties, Background(settings.background))
