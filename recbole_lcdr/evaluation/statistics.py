"""Whether one method really beats another."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import stats

_RESAMPLES = 2000
_POWER = 0.8


@dataclass(frozen=True)
class Verdict:
    difference: float
    low: float
    high: float
    outcome: Literal["better", "worse", "inconclusive", "no difference"]
    users_needed: int | None = None  # Scored test users that would settle a difference of the size seen.

    @property
    def interval(self) -> str:
        return f"{self.difference:+.4f} [{self.low:+.4f}, {self.high:+.4f}]"


def judge(method: np.ndarray, baseline: np.ndarray, significance: float = 0.05, n_comparisons: int = 1) -> Verdict:
    """Compare two [seeds, users] tables of a metric, paired by seed and by user.

    The interval joins two uncertainties: which users were tested (a paired bootstrap) and which seeds were drawn.
    Users alone would call two runs of one method different whenever there are enough users. The level is divided
    among the comparisons (Bonferroni).
    """
    gaps = method - baseline
    (n_seeds, n_users), difference = gaps.shape, float(gaps.mean())
    if not gaps.any():
        return Verdict(0.0, 0.0, 0.0, "no difference")
    if n_users < 2:
        return Verdict(difference, -1.0, 1.0, "inconclusive")
    quantile = 1 - significance / n_comparisons / 2
    user_error = _bootstrap_error(gaps.mean(axis=0))
    seed_margin = stats.t.ppf(quantile, n_seeds - 1) * stats.sem(gaps.mean(axis=1)) if n_seeds > 1 else 0.0
    margin = math.hypot(stats.t.ppf(quantile, n_users - 1) * user_error, seed_margin)
    low, high = difference - margin, difference + margin
    if low > 0 or high < 0:
        return Verdict(difference, low, high, "better" if low > 0 else "worse")
    if abs(difference) < 1e-6:
        return Verdict(difference, low, high, "inconclusive")
    needed = n_users * ((stats.norm.ppf(quantile) + stats.norm.ppf(_POWER)) * user_error / difference) ** 2
    # If these users are enough already, it is the seeds that leave the question open.
    return Verdict(difference, low, high, "inconclusive", math.ceil(needed) if needed > n_users else None)


def t_test(method: np.ndarray, baseline: np.ndarray) -> float | None:
    """The paper's test: the two-sided p-value for equal means over seeds. It ignores which users were tested."""
    if min(len(method), len(baseline)) < 2:
        return None
    if not (np.ptp(method) or np.ptp(baseline)):
        return float(method[0] == baseline[0])
    moments = ((runs.mean(), runs.std(ddof=1), len(runs)) for runs in (method, baseline))
    return float(stats.ttest_ind_from_stats(*next(moments), *next(moments), equal_var=False).pvalue)


def _bootstrap_error(values: np.ndarray) -> float:
    """The standard error of the mean. Its tail quantiles would need far more resamples than its spread does."""
    rng, size = np.random.default_rng(0), len(values)
    per_chunk = min(_RESAMPLES, max(1, 2**20 // size))
    means = [values[rng.integers(size, size=(per_chunk, size))].mean(axis=1) for _ in range(0, _RESAMPLES, per_chunk)]
    return float(np.concatenate(means).std() * math.sqrt(size / (size - 1)))
