"""Matrix factorisation of the ratings of shown items, with side information, by alternating ridge solves."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from recbole_lcdr.signals.base import VectorSignal
from recbole_lcdr.signals.exposure import ExposureLogit
from recbole_lcdr.signals.least_squares import Background, Fixed, solve_rows
from recbole_lcdr.signals.log import Log
from recbole_lcdr.signals.spectrum import Communities


@dataclass(frozen=True)
class RidgeSettings:
    """A penalty for each block of weights, how unseen pairs are treated, and the target.

    Attributes:
        background: The total weight of all pairs, as a multiple of that of the logged ones.
        level: What those pairs are pulled towards, in standard deviations of the target.
        graded: The rating's share of the target; the rest is the 0/1 label.
    """

    factors: float = 10.0
    user_bias: float = 2.0
    item_bias: float = 10.0
    item_features: float = 10.0
    confounder: float = 20.0
    background: float = 0.02
    level: float = -0.2
    graded: float = 0.9


@dataclass(frozen=True)
class Scale:
    """How the training log's labels and ratings are brought to mean 0 and variance 1. Mere likes all count as 1."""

    label_mean: float
    label_spread: float
    rating_mean: float
    rating_spread: float

    @classmethod
    def of(cls, log: Log) -> Self:
        if log.likes_only:
            return cls(0.5, 0.5, 0.0, 0.0)
        label_spread = max(float(log.labels.std()), 0.01)
        return cls(float(log.labels.mean()), label_spread, float(log.ratings.mean()), float(log.ratings.std()))

    def targets(self, log: Log, graded: float) -> np.ndarray:
        """Each pair's target, of which the rating has the share ``graded``."""
        labels = (log.labels - self.label_mean) / self.label_spread
        if not self.rating_spread:
            return labels
        return (1 - graded) * labels + graded * (log.ratings - self.rating_mean) / self.rating_spread


@dataclass(frozen=True)
class Sides:
    """What all fits to one log share: Z, the traits of users, and X, the features of items.

    Attributes:
        source: What makes traits from a history, if anything does.
        centre: The trained users' mean traits.
        spread: The root of their total variance.
        item_side: [items, width]: a column of ones, and X.
        density: That of the training log.
    """

    source: Communities | ExposureLogit | None
    centre: np.ndarray
    spread: float
    item_side: np.ndarray
    scale: Scale
    density: float

    @classmethod
    def of(cls, log: Log, source: Communities | ExposureLogit | None, item_features: np.ndarray) -> Self:
        traits = np.zeros((log.n_users, 0), np.float32) if source is None else source.traits(log)
        spread = max(float(traits.var(axis=0).sum()) ** 0.5, 0.1)
        return cls(source, traits.mean(axis=0), spread, _after_ones(item_features), Scale.of(log), log.density)

    def user_side(self, log: Log) -> np.ndarray:
        """[users, width]: a column of ones, and Z."""
        if self.source is None:
            return np.ones((log.n_users, 1), np.float32)
        return _after_ones((self.source.traits(log) - self.centre) / self.spread)


@dataclass(frozen=True)
class RidgeFit:
    """The items' weights in P_u·Q_i + G_u·X_i + Z_u·H_i. The ones in X and Z give the two biases.

    Attributes:
        factors: Q.
        loadings: H.
    """

    settings: RidgeSettings
    factors: np.ndarray
    loadings: np.ndarray

    @classmethod
    def fit(cls, log: Log, sides: Sides, settings: RidgeSettings, start: np.ndarray, sweeps: int) -> Self:
        """Alternate between users and items, from the [items, width] factors ``start``."""
        user_side, width = sides.user_side(log), start.shape[1]
        by_user = _target_matrix(log, sides, settings)
        by_item = by_user.T.tocsr()
        penalties = _penalties(width, settings.factors, settings.item_bias, settings.confounder, user_side)
        fit = cls(settings, start, np.zeros((log.n_items, user_side.shape[1]), np.float32))
        for _ in range(sweeps):
            factors, tastes = fit.users(by_user, sides, user_side)
            design, fixed = np.hstack([factors, user_side]), Fixed(sides.item_side, tastes)
            solved = solve_rows(by_item, design, penalties, _background(sides, settings), fixed)
            fit = cls(settings, solved[:, :width], solved[:, width:])
        return fit

    def users(self, targets: csr_array, sides: Sides, user_side: np.ndarray) -> list[np.ndarray]:
        """P and G for the rows of ``targets``."""
        settings, width = self.settings, self.factors.shape[1]
        penalties = _penalties(width, settings.factors, settings.user_bias, settings.item_features, sides.item_side)
        design, fixed = np.hstack([self.factors, sides.item_side]), Fixed(user_side, self.loadings)
        return np.hsplit(solve_rows(targets, design, penalties, _background(sides, settings), fixed), [width])


@dataclass(frozen=True)
class RatingFits(VectorSignal):
    """The mean of the ratings that some fits predict."""

    sides: Sides
    fits: Sequence[RidgeFit]

    @cached_property
    def vectors(self) -> np.ndarray:  # type: ignore[override]
        loadings = np.mean([fit.loadings for fit in self.fits], axis=0)
        return np.hstack([*(fit.factors / len(self.fits) for fit in self.fits), self.sides.item_side, loadings])

    def views(self, log: Log) -> dict[str, np.ndarray]:
        sides, user_side = self.sides, self.sides.user_side(log)
        solved = [fit.users(_target_matrix(log, sides, fit.settings), sides, user_side) for fit in self.fits]
        factors, tastes = zip(*solved, strict=True)
        return {"fit": np.hstack([*factors, np.mean(tastes, axis=0), user_side])}


def _target_matrix(log: Log, sides: Sides, settings: RidgeSettings) -> csr_array:
    targets = sides.scale.targets(log, settings.graded).astype(np.float32)
    return csr_array((targets, log.shown.indices, log.shown.indptr), log.shown.shape)


def _penalties(width: int, factors: float, bias: float, features: float, side: np.ndarray) -> np.ndarray:
    return np.repeat([factors, bias, features], [width, 1, side.shape[1] - 1])


def _background(sides: Sides, settings: RidgeSettings) -> Background:
    return Background(settings.background * sides.density, settings.level)


def _after_ones(columns: np.ndarray) -> np.ndarray:
    return np.pad(columns.astype(np.float32), ((0, 0), (1, 0)), constant_values=1)
