"""How a trained model scores, in NumPy and SciPy alone: an inner product plus an optional item-to-item term.

    score(users, items) = users.vectors @ items.vectors.T + users.sources @ items.links

Users and items are numbered from 0 here; RecBole's padding row does not exist.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.sparse import csr_array


@dataclass(frozen=True)
class Histories:
    """The log rows of some users, as parallel arrays in any order.

    Attributes:
        n_users: How many users there are. One of them may have no row.
        proxies: [users, slots] codes of their features; 0 where nothing is known.
        times: When each row happened, or None if the log does not say.
    """

    n_users: int
    users: np.ndarray
    items: np.ndarray
    labels: np.ndarray
    ratings: np.ndarray
    proxies: np.ndarray
    times: np.ndarray | None = None


@dataclass(frozen=True)
class UserProfiles:
    """The users' side of the score.

    Attributes:
        vectors: [users, width].
        sources: [users, sources]: how strongly each user's history draws on each row of ``ItemProfiles.links``.
    """

    vectors: np.ndarray
    sources: csr_array | None = None


@dataclass(frozen=True)
class ItemProfiles:
    """The items' side of the score.

    Attributes:
        vectors: [items, width].
        links: [sources, items]. A source is an item of a history in one of its roles, such as liked or recent.
    """

    vectors: np.ndarray
    links: csr_array | None = None


class Scorer(Protocol):
    """A model that makes every user's profile from their history in the same way, trained or new."""

    @property
    def items(self) -> ItemProfiles:
        """The items' side of the score."""

    def profiles(self, histories: Histories) -> UserProfiles:
        """The users' side of the score, for any histories."""

    def arrays(self) -> dict[str, np.ndarray]:
        """All that is needed to build this scorer again, with no objects in it."""
