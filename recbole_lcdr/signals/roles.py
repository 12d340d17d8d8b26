"""The roles in which an item can stand in a history. Each gives every pair of a log a weight."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from recbole_lcdr.signals.base import scaled
from recbole_lcdr.signals.log import Log

_PRIOR_PAIRS = 3  # A history of this many pairs has about 70% of a long one's strength.
_FAINT = 0.02  # A decayed weight below this is dropped, which keeps the recent views short.


def _above_own_mean(log: Log, values: np.ndarray) -> np.ndarray:
    """``values`` in standard deviations of their user's own, so that a history on any scale reads alike."""
    lengths = log.lengths.clip(min=1)
    gaps = values - (log.user_sums(values) / lengths)[log.users]
    return gaps / np.sqrt(log.user_sums(gaps**2) / lengths + 1e-6)[log.users]


def _decayed(log: Log, reach: float) -> np.ndarray:
    weights = np.exp(-log.ages / reach)
    return weights * (weights > _FAINT)


_WEIGHTS: dict[str, Callable[[Log], np.ndarray]] = {
    "shown": lambda log: np.ones(len(log)),
    "liked": lambda log: log.labels > 0,
    "preferred": lambda log: _above_own_mean(log, log.labels),
    "rated": lambda log: _above_own_mean(log, log.ratings),
    "repeated": lambda log: np.log(log.repeats),
    "latest": lambda log: _decayed(log, 2),
    "recent": lambda log: _decayed(log, 12),
    "recently liked": lambda log: _decayed(log, 12) * (log.labels > 0),
}
TIMED_ROLES = ("latest", "recent", "recently liked")


def in_role(log: Log, role: str) -> csr_array:
    """[users, items] weights of ``role``, scaled so that a long history has unit length."""
    weights = _WEIGHTS[role](log)
    return scaled(log.matrix(weights), rows=(log.user_sums(np.square(weights, dtype=float)) + _PRIOR_PAIRS) ** -0.5)
