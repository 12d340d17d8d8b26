"""Fitting weights so that liked items win among each user's candidates."""

from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

_PRIOR_STRENGTH = 100.0
_CHARGE = 2.0  # Twice Akaike's, since one user's likes are not independent draws.
_NEWTON_STEPS, _TOLERANCE = 30, 0.05
_TOP_PLACES = 10


class Contests(NamedTuple):
    """For each of some histories, items that compete for its likes.

    Attributes:
        cases: The number of each history.
        items: [cases, places].
        is_filled: Which places hold an item.
        wins: The weight of each liked item, and 0 for the others.
    """

    cases: np.ndarray
    items: np.ndarray
    is_filled: np.ndarray
    wins: np.ndarray


def best_weights(features: list[np.ndarray], contests: list[Contests], prior: np.ndarray) -> np.ndarray:
    """The softmax's weights or those of least squares, whichever put more wins at the top of the first contests.

    The softmax suits sparse logs, in which few candidates are liked; least squares suits dense ones.
    """
    by_softmax, by_squares = softmax_fit(features, contests, prior)[0], _least_squares(features, contests)
    first, second = (np.tensordot(weights.astype(np.float32), features[0], 1) for weights in (by_softmax, by_squares))
    if _discounted_wins(second, contests[0]) <= _discounted_wins(first, contests[0]) or not second.any():
        return by_softmax
    return by_squares * first.std() / second.std()  # On one scale, whichever is chosen.


def centred(columns: np.ndarray, contest: Contests) -> np.ndarray:
    """[views, cases, places], less each contest's mean. That changes no softmax, and keeps the sums small."""
    table = columns.reshape(len(columns), *contest.items.shape) * contest.is_filled
    means = table.sum(axis=2, keepdims=True) / contest.is_filled.sum(axis=1, keepdims=True).astype(np.float32)
    return (table - means) * contest.is_filled


def softmax_fit(features: list[np.ndarray], contests: list[Contests], prior: np.ndarray) -> tuple[np.ndarray, float]:
    """Newton's method on the likelihood of the wins, for [features, cases, places] tables.

    Returns:
        The weights, and the log-likelihood less a charge for each that the data, not the prior, decide.
    """

    def log_chances(weights: np.ndarray) -> list[np.ndarray]:
        scores = (np.tensordot(weights.astype(np.float32), table, 1) for table in features)
        return [log_softmax(np.where(c.is_filled, s, -1e9), axis=1) for s, c in zip(scores, contests, strict=True)]

    def objective(weights: np.ndarray, logs: list[np.ndarray]) -> float:
        fit = sum(np.sum(log * contest.wins, dtype=float) for log, contest in zip(logs, contests, strict=True))
        return fit - _PRIOR_STRENGTH / 2 * np.sum((weights - prior) ** 2)

    weights, logs = prior, log_chances(prior)
    for _ in range(_NEWTON_STEPS):
        gradient, curvature = _PRIOR_STRENGTH * (prior - weights), _PRIOR_STRENGTH * np.eye(len(prior))
        for table, contest, log in zip(features, contests, logs, strict=True):
            flat, chances, totals = table.reshape(len(prior), -1), np.exp(log), contest.wins.sum(axis=1)
            expected = chances * totals[:, None]
            weighted, means = flat * np.sqrt(expected).ravel(), np.einsum("fcp,cp->fc", table, chances)
            gradient += flat @ (contest.wins - expected).ravel()
            curvature += weighted @ weighted.T - (means * totals) @ means.T
        step, reached = np.linalg.solve(curvature, gradient), objective(weights, logs)
        # Far from the optimum a whole step can overshoot.
        while gradient @ step > _TOLERANCE and objective(weights + step, logs := log_chances(weights + step)) < reached:
            step /= 2
        if gradient @ step <= _TOLERANCE:
            break
        weights = weights + step
    n_decided = len(prior) - _PRIOR_STRENGTH * np.trace(np.linalg.inv(curvature))
    return weights, reached - _CHARGE * n_decided


def _least_squares(features: list[np.ndarray], contests: list[Contests]) -> np.ndarray:
    """A regression of winning on the features, in which each case has the weight of its wins."""
    gram, products = _PRIOR_STRENGTH * np.eye(len(features[0])), np.zeros(len(features[0]))
    for table, contest in zip(features, contests, strict=True):
        weighted = (table * np.sqrt(contest.wins.max(axis=1, keepdims=True))).reshape(len(table), -1)
        gram += weighted @ weighted.T
        products += table.reshape(len(table), -1) @ contest.wins.ravel()
    return np.linalg.solve(gram, products)


def _discounted_wins(scores: np.ndarray, contests: Contests) -> float:
    top = np.argsort(np.where(contests.is_filled, -scores, np.inf), axis=1)[:, :_TOP_PLACES]
    return float(
        np.take_along_axis(contests.wins, top, axis=1).sum(axis=0) @ (1 / np.log2(np.arange(top.shape[1]) + 2))
    )
