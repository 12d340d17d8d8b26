"""Which ratings are likes. A scale is assumed only where it is certain."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from recbole_lcdr.data.reading.names import STAR_NAMES, is_count_name, plain_name
from recbole_lcdr.errors import DataError

# Among fewer ratings the best one may be missing by chance.
_ENOUGH_TO_SHOW_THE_TOP = 30


@dataclass(frozen=True)
class Scale:
    """The ratings of a log.

    Attributes:
        threshold: The lowest rating that is a like.
        lowest: The log's lowest rating, if it is known.
        highest: The log's highest rating, if it is known.
    """

    threshold: float
    lowest: float | None = None
    highest: float | None = None

    @property
    def dislike(self) -> float:
        """A rating that stands for a plain no."""
        return self.lowest if self.lowest is not None and self.lowest < self.threshold else self.threshold - 1

    @property
    def is_binary(self) -> bool:
        return self.highest == 1 and self.lowest in (-1, 0, 1) and self.threshold == 1

    @property
    def is_five_stars(self) -> bool:
        return self.highest in (4, 4.5, 5) and self.threshold >= 3 and self.lowest is not None and self.lowest >= 0

    def admits(self, ratings: np.ndarray, name: str) -> bool:
        """False if ``ratings``, from a column called ``name``, are plainly on another scale."""
        if self.highest is None:
            return True
        if self.is_binary:
            return ratings.max() <= 1 or is_count_name(name)
        if is_binary(ratings) and ratings.min() < 1:
            return 0 < self.threshold <= 1
        if self.is_five_stars:
            return ratings.min() >= 0 and ratings.max() <= 5
        shows_five_stars = len(ratings) >= _ENOUGH_TO_SHOW_THE_TOP and is_five_stars(ratings, name)
        return not (shows_five_stars and (self.threshold > 5 or plain_name(name) in STAR_NAMES))

    def __str__(self) -> str:
        return f"from {self.lowest:g} to {self.highest:g}"


def is_binary(ratings: np.ndarray) -> bool:
    return ratings.max() == 1 and bool(np.isin(ratings, (-1, 0, 1)).all())


def is_five_stars(ratings: np.ndarray, name: str) -> bool:
    """Whether nothing but stars out of five explains the column. Counts and ratios can also end near 5."""
    distinct = pd.unique(ratings)
    lowest, highest = distinct.min(), distinct.max()
    reaches_top = 4 < highest <= 5 or (highest == 4 and lowest >= 1 and len(ratings) < _ENOUGH_TO_SHOW_THE_TOP)
    in_half_steps = bool((distinct * 2 == np.round(distinct * 2)).all())
    if plain_name(name) in STAR_NAMES:
        return reaches_top and lowest >= (0 if in_half_steps else 1)
    return reaches_top and in_half_steps and lowest > 0 and not is_count_name(name)


def choose_threshold(ratings: pd.Series | np.ndarray, threshold: float | None, name: str = "rating") -> float:
    """The lowest rating that is a like: the one given, else 1 for clicks and 4 for five stars.

    Args:
        ratings: Those of the log.
        threshold: The user's choice, if any.
        name: What the user's file calls the column.
    """
    ratings = np.asarray(ratings)
    lowest, highest = ratings.min(), ratings.max()
    if threshold is not None:
        if highest < threshold:
            raise DataError(
                f"no rating in the log reaches positive_threshold={threshold:g}; the highest is {highest:g}. Lower it."
            )
        return threshold
    if is_binary(ratings):
        return 1.0
    if is_five_stars(ratings, name):
        return 4.0
    raise DataError(
        f"the values of '{name}' run from {lowest:g} to {highest:g}, so it is unclear which are likes. "
        "Set --positive_threshold to the lowest that is a like."
    )
