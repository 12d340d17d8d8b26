"""Whether one method really beats another."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy import stats

from recbole_lcdr.settings.study import BEST

_POWER = 0.8
_NEGLIGIBLE = 1e-6

Outcome = Literal["better", "worse", "inconclusive", "no difference"]
Source = Literal["users", "seeds", "splits"]


@dataclass(frozen=True)
class Verdict:
    """A difference from a baseline, its interval, and what follows from them.

    Attributes:
        baseline: The name of what was compared with.
        limit: For an inconclusive verdict, the largest source of uncertainty.
        users_factor: For an inconclusive verdict, how many times as many users would settle a difference of the size
            seen, if the users alone were uncertain. None if there are enough already.
    """

    difference: float
    low: float
    high: float
    outcome: Outcome
    baseline: str = ""
    limit: Source | None = None
    users_factor: float | None = None

    @property
    def interval(self) -> str:
        return f"{self.difference:+.4f} [{self.low:+.4f}, {self.high:+.4f}]"


NO_DIFFERENCE = Verdict(0.0, 0.0, 0.0, "no difference")


@dataclass(frozen=True)
class Gaps:
    """One method's figures minus another's on one split.

    Attributes:
        values: [seeds, users].
        users: Who each column is, in numbers that all splits share.
    """

    values: np.ndarray
    users: np.ndarray


def judge(splits: Sequence[Gaps], level: float) -> Verdict:
    """The verdict on the mean gap, where every split has the same seeds.

    The interval joins the uncertainties of which users were tested, which seeds were drawn and how the users were
    split. Users alone would call two runs of one method different whenever there are enough users.

    Args:
        level: The accepted chance that the interval misses.
    """
    if not any(split.values.any() for split in splits):
        return NO_DIFFERENCE
    means = np.array([split.values.mean(axis=1) for split in splits])  # [splits, seeds]
    difference, (n_splits, n_seeds) = float(means.mean()), means.shape
    user_error, n_users = _user_error(splits)
    if n_users < 2:
        return Verdict(difference, -1.0, 1.0, "inconclusive", limit="users")
    quantile = 1 - level / 2
    margins: dict[Source, float] = {"users": stats.t.ppf(quantile, n_users - 1) * user_error}
    if n_seeds > 1:
        margins["seeds"] = stats.t.ppf(quantile, n_seeds - 1) * stats.sem(means.mean(axis=0))
    if n_splits > 1:
        # Most of the spread between splits is the users' again, so a t quantile would make few splits worse than one.
        margins["splits"] = stats.norm.ppf(quantile) * stats.sem(means.mean(axis=1))
    margin = math.hypot(*margins.values())
    limit = max(margins, key=margins.__getitem__)
    # Every metric lies between 0 and 1, whatever a t quantile makes of two seeds.
    low, high = max(difference - margin, -1.0), min(difference + margin, 1.0)
    return conclude(difference, low, high, limit, users_factor(difference, user_error, level))


def conclude(difference: float, low: float, high: float, limit: Source | None, factor: float | None) -> Verdict:
    """The verdict that an interval implies. ``limit`` and ``factor`` are kept only if it is inconclusive."""
    if low > 0 or high < 0:
        return Verdict(difference, low, high, "better" if low > 0 else "worse")
    return Verdict(difference, low, high, "inconclusive", limit=limit, users_factor=factor)


def users_factor(difference: float, error: float, level: float) -> float | None:
    """How many times as many users give an 80% chance to detect ``difference``, if more are needed."""
    if abs(difference) < _NEGLIGIBLE:
        return None
    factor = ((stats.norm.ppf(1 - level / 2) + stats.norm.ppf(_POWER)) * error / difference) ** 2
    return float(factor) if factor > 1 else None


def judge_all(
    names: Sequence[str], baseline: str, judge_pair: Callable[[str, str, float], Verdict | None], significance: float
) -> dict[str, Verdict]:
    """Each name against the baseline, with intervals that hold all together (Bonferroni).

    Args:
        baseline: A name, or ``best``: each is then compared with the best of the others. Any pair might have been the
            one picked, so the level is divided among all pairs.
        judge_pair: The verdict on one name against another at a level, or None if they cannot be compared.
    """
    if baseline == BEST:
        rivals = {name: [other for other in names if other != name] for name in names}
        n_comparisons = math.comb(len(names), 2)
    else:
        rivals = {name: [baseline] for name in names if name != baseline}
        n_comparisons = len(rivals)
    verdicts = {}
    for name, others in rivals.items():
        judged = {other: judge_pair(name, other, significance / n_comparisons) for other in others}
        if pairs := [replace(verdict, baseline=other) for other, verdict in judged.items() if verdict]:
            verdicts[name] = _against_strongest(pairs)
    return verdicts


def t_test(method: np.ndarray, baseline: np.ndarray) -> float | None:
    """The paper's test: the two-sided p-value for equal means over seeds. It ignores which users were tested."""
    if min(len(method), len(baseline)) < 2:
        return None
    if not (np.ptp(method) or np.ptp(baseline)):
        return float(method[0] == baseline[0])
    ours, theirs = ((runs.mean(), runs.std(ddof=1), len(runs)) for runs in (method, baseline))
    return float(stats.ttest_ind_from_stats(*ours, *theirs, equal_var=False).pvalue)


def _user_error(splits: Sequence[Gaps]) -> tuple[float, int]:
    """The standard error that is due to the choice of users, and their number. A user in many splits counts once."""
    by_user = [split.values.mean(axis=0) for split in splits]
    shares = np.concatenate([(gaps - gaps.mean()) / len(gaps) / len(splits) for gaps in by_user])
    users, positions = np.unique(np.concatenate([split.users for split in splits]), return_inverse=True)
    influence = np.bincount(positions, shares)
    return math.sqrt(influence @ influence * len(users) / max(len(users) - 1, 1)), len(users)


def _against_strongest(pairs: Sequence[Verdict]) -> Verdict:
    """The lead over the truly best rival is the least of the leads, so its bounds are the least of their bounds."""
    strongest = min(pairs, key=lambda verdict: verdict.difference)
    low, high = min(verdict.low for verdict in pairs), min(verdict.high for verdict in pairs)
    if (low, high) == (strongest.low, strongest.high):
        return strongest
    # What keeps the leader from winning may be a weaker but less certain rival.
    obstacle = min(pairs, key=lambda verdict: verdict.low) if strongest.difference > 0 else strongest
    verdict = conclude(strongest.difference, low, high, obstacle.limit, obstacle.users_factor)
    return replace(verdict, baseline=strongest.baseline)
