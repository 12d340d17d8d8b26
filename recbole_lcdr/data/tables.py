"""The one shape that every source of data takes."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

MAX_ROWS = 100_000_000


@dataclass
class Tables:
    """A data set before it is split.

    Rows have the columns ``user_id`` and ``item_id`` (categories of text) and ``rating``, and may have ``time`` and
    ``propensity`` (floats without gaps). Feature tables are indexed by id; a column holds floats, text (empty for a
    gap), or tuples of text. All keep the order of their files.
    """

    log: pd.DataFrame
    randomized: pd.DataFrame | None = None
    users: pd.DataFrame | None = None
    items: pd.DataFrame | None = None
    threshold: float | None = None
    presplit: tuple[pd.DataFrame, pd.DataFrame] | None = None  # Validation and test rows chosen by the user.
    confounder: pd.DataFrame | None = None  # The truth by user id, known only to the simulator.
    columns: dict[str, str] = field(default_factory=dict)  # What the user's file called user, item, rating, ...
    has_ratings: bool = True  # False if the log had no rating column, so that every row is a like.
    notes: list[str] = field(default_factory=list)


def numbered_rows(users: np.ndarray, items: np.ndarray, ratings: np.ndarray) -> pd.DataFrame:
    """Rows from whole-number ids."""
    columns = {}
    for name, numbers in (("user_id", users), ("item_id", items)):
        codes, distinct = pd.factorize(numbers)
        columns[name] = pd.Categorical.from_codes(codes, pd.Index(distinct).astype(str))
    return pd.DataFrame({**columns, "rating": np.asarray(ratings, dtype=np.float64)})
