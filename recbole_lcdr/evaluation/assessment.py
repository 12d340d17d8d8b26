"""What some rows say about one system's lists, and when they say nothing."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recbole_lcdr.evaluation.like_rate import LikeRate, Lists, ShownRows, judge_lists
from recbole_lcdr.evaluation.statistics import Verdict
from recbole_lcdr.evaluation.support import Support

_LEAST_SHARE_FOUND = 0.25


@dataclass
class Assessment:
    """One system's lists beside the rows that may judge them.

    Attributes:
        rows: The rows of users who have a list, without any that the system is known to have learnt from.
        lists: The lists of the users of ``rows``.
    """

    rows: ShownRows
    lists: Lists

    @cached_property
    def listed(self) -> ShownRows:
        return self.rows.within(self.lists)

    @cached_property
    def support(self) -> Support:
        return Support.of(self.rows, self.lists)

    @cached_property
    def rate(self) -> LikeRate | None:
        """The like rate, unless the rows cannot judge the lists."""
        return None if self.support.lacks_items or self.misses_rows else LikeRate.of(self.listed)

    @property
    def misses_rows(self) -> bool:
        """Whether the lists hold far fewer rows than chance would put there, or fewer and with one label only."""
        is_one_sided = len(np.unique(self.listed.labels)) < 2
        return self.support.falls_below(1 if is_one_sided else _LEAST_SHARE_FOUND)

    def against(self, other: "Assessment", level: float) -> Verdict | None:
        """The verdict from the users whom both serve, or None if those users' rows miss either's lists."""
        shared = np.intersect1d(self.rows.users, other.rows.users)
        ours, theirs = (LikeRate.of(side.listed[np.isin(side.listed.users, shared)]) for side in (self, other))
        return judge_lists(ours, theirs, level) if ours and theirs else None
