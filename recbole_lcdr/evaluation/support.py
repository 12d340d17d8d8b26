"""Whether some rows can judge a set of lists at all."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import stats

from recbole_lcdr.evaluation.like_rate import Lists, ShownRows

_MOST_UNSHOWN = 0.1
_RARE = 1e-4


@dataclass(frozen=True)
class Support:
    """How the rows cover the lists.

    Attributes:
        unshown: The share of the lists' places whose item is in no row.
        unshown_by_chance: How large that share would be if every place had a chance. By Good and Turing's rule it is
            the share of rows whose item was shown only once.
        found: How many rows fall in the lists.
        expected: How many would, had each user the same chance of an item.
        weight_share: The weight of the rows found over the weight expected. It is near 1 if every listed item had a
            chance to be shown to its user, whatever that chance was.
    """

    unshown: float
    unshown_by_chance: float
    found: int
    expected: float
    weight_share: float

    @classmethod
    def of(cls, rows: ShownRows, lists: Lists) -> Self:
        """The support of ``lists`` in ``rows``, which are those of the lists' users."""
        listed = rows.within(lists)
        counts = np.bincount(rows.items, minlength=lists.items.max() + 1)
        expected_weight = _expected_in_lists(rows, rows.weights, lists)
        return cls(
            unshown=float(np.mean(counts[lists.items] == 0)),
            unshown_by_chance=max(_share_shown_once(part, counts) for part in (rows, listed)),
            found=len(listed),
            expected=_expected_in_lists(rows, np.ones(len(rows)), lists),
            weight_share=float(listed.weights.sum() / expected_weight) if expected_weight else 1.0,
        )

    @property
    def lacks_items(self) -> bool:
        """Whether so many of the listed items were never shown that the rest cannot speak for the lists."""
        return self.unshown > _MOST_UNSHOWN + 2 * self.unshown_by_chance

    def falls_below(self, share: float) -> bool:
        """Whether the lists hold less than ``share`` of the rows that they should, and too few to be bad luck."""
        is_beyond_chance = stats.poisson.cdf(self.weight_share * self.expected, self.expected) < _RARE
        return bool(self.weight_share < share and is_beyond_chance)


def _expected_in_lists(rows: ShownRows, weights: np.ndarray, lists: Lists) -> float:
    """The weight that would fall in the lists if users and items were paired independently."""
    by_user = np.bincount(rows.users, weights, lists.users.max() + 1)
    by_item = np.bincount(rows.items, weights, lists.items.max() + 1)
    return float(by_user[lists.users] @ by_item[lists.items] / weights.sum())


def _share_shown_once(rows: ShownRows, item_counts: np.ndarray) -> float:
    return float(np.average(item_counts[rows.items] == 1, weights=rows.weights)) if len(rows) else 0.0
