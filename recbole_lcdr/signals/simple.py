"""The signals that take one pass over the log: item statistics, features, and the log's own ratings."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array, identity

from recbole_lcdr.principal import PrincipalFeatures
from recbole_lcdr.signals.base import LinkSignal, VectorSignal
from recbole_lcdr.signals.log import Log
from recbole_lcdr.signals.ratings import RatingFits, Scale
from recbole_lcdr.signals.roles import in_role

_PRIOR_RATINGS = 5
_PRIOR_USERS = 50
_TREND_SHARE = 0.1  # A pair's weight in the trend falls by e for each such share of the log that came after it.


@dataclass(frozen=True)
class ItemStatistics(VectorSignal):
    """Scores that are the same for everyone: one column of ``vectors`` for each of ``names``."""

    vectors: np.ndarray
    names: tuple[str, ...]

    @classmethod
    def popularity(cls, log: Log) -> Self:
        """The logarithm of how many users liked each item, were shown it, and liked it of late."""
        counts = {"liked": log.item_sums(log.labels > 0)}
        if not log.likes_only:
            counts["shown"] = log.item_sums()
        if log.times is not None:
            share_after = 1 - np.searchsorted(np.sort(log.times), log.times, side="right") / len(log)
            counts["trend"] = log.item_sums(log.labels * np.exp(-share_after / _TREND_SHARE))
        return cls._of({name: np.log1p(count) for name, count in counts.items()})

    @classmethod
    def mean_ratings(cls, log: Log, graded: float, item_features: np.ndarray) -> Self:
        """Each item's smoothed mean target, as it is and after allowing for how generous its users are.

        The second is smoothed towards what the item's features predict, rather than towards the mean of all.
        """
        targets, counts = Scale.of(log).targets(log, graded), log.item_sums() + _PRIOR_RATINGS
        means = log.item_sums(targets) / counts
        generosity = log.user_sums(targets - means[log.items]) / (log.lengths + _PRIOR_RATINGS)
        sums, worth = log.item_sums(targets - generosity[log.users]), _PRIOR_RATINGS / counts
        gram = (item_features.T * (worth * log.item_sums())) @ item_features + _PRIOR_USERS * np.eye(
            item_features.shape[1]
        )
        expected = item_features @ np.linalg.solve(gram, item_features.T @ (worth * sums))
        return cls._of({"plain": means, "adjusted": sums / counts + worth * expected})

    @classmethod
    def _of(cls, columns: dict[str, np.ndarray]) -> Self:
        return cls(np.stack(list(columns.values()), axis=1).astype(np.float32), tuple(columns))

    def views(self, log: Log) -> dict[str, np.ndarray]:
        picks = np.eye(len(self.names), dtype=np.float32)
        return {name: np.tile(pick, (log.n_users, 1)) for name, pick in zip(self.names, picks, strict=True)}


@dataclass(frozen=True)
class FeatureAffinity(VectorSignal):
    """How like the user's history an item's centred features, ``vectors``, are, in each of several ``roles``."""

    vectors: np.ndarray
    roles: tuple[str, ...]

    def views(self, log: Log) -> dict[str, np.ndarray]:
        shrinkage = ((log.lengths[:, None] + 3) ** -0.5).astype(np.float32)
        return {role: in_role(log, role) @ self.vectors * shrinkage for role in self.roles}


@dataclass(frozen=True)
class SimilarUsers(VectorSignal):
    """How much more than others the users with these features like an item. It needs no history."""

    vectors: np.ndarray
    features: PrincipalFeatures

    @classmethod
    def fit(cls, log: Log, features: PrincipalFeatures) -> Self:
        """Ridge-regress each item's likes on the users' features."""
        inputs = features.project(log.proxies).astype(np.float32)
        gram = inputs.T @ inputs + _PRIOR_USERS * np.eye(inputs.shape[1])
        effects = np.linalg.solve(gram, (log.liked.T @ inputs).T).T
        # In standard errors, so that popular items do not drown the rest.
        return cls((effects / np.sqrt(log.liked.sum(axis=0) + _PRIOR_RATINGS)[:, None]).astype(np.float32), features)

    def views(self, log: Log) -> dict[str, np.ndarray]:
        return {"fit": self.features.project(log.proxies).astype(np.float32)}


@dataclass(frozen=True)
class LoggedRatings(LinkSignal):
    """What a logged pair's own rating adds to its score. This helps no unseen pair and is no debiasing.

    Attributes:
        graded: The rating's share of the second input.
        ratings: The fit that already holds part of each logged rating, if there is one yet.
        weights: One for each column of ``inputs``.
    """

    n_items: int
    scale: Scale
    graded: float
    ratings: RatingFits | None = None
    weights: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0)

    @cached_property
    def links(self) -> csr_array:  # type: ignore[override]
        return csr_array(identity(self.n_items, np.float32, "csr"))

    def inputs(self, log: Log) -> np.ndarray:
        """[pairs, 4]: each pair's label, its target, its fitted target, and 1."""
        fitted = np.zeros(len(log), np.float32)
        if self.ratings is not None:
            fitted = self.ratings.pair_scores(self.ratings.views(log)["fit"], log.users, log.items)
        labels, targets = (self.scale.targets(log, share) for share in (0.0, self.graded))
        return np.column_stack([labels, targets, fitted, np.ones_like(fitted)])

    def views(self, log: Log) -> dict[str, csr_array]:
        return {"fit": log.matrix(self.inputs(log) @ self.weights)}
