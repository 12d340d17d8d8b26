"""How a trained model scores, in NumPy and SciPy alone: an inner product plus an optional item-to-item term.

    score(users, items) = users.vectors @ items.vectors.T + users.sources @ items.links

Users and items are numbered from 0 here; RecBole's padding row does not exist.
"""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from scipy.sparse import csr_array, vstack

_SCORES_PER_BLOCK = 2**21
_PAIRS_PER_CHUNK = 2**12  # What a chunk gathers then stays in the cache.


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

    def of_users(self, users: np.ndarray) -> "Histories":
        """The histories of some distinct users, who are numbered anew in the order given."""
        numbers = np.full(self.n_users, -1)
        numbers[users] = np.arange(len(users))
        kept = self.of_rows(numbers[self.users] >= 0)
        return replace(kept, n_users=len(users), users=numbers[kept.users], proxies=self.proxies[users])

    def of_rows(self, rows: np.ndarray) -> "Histories":
        """The same users, with only some of their rows."""
        times = None if self.times is None else self.times[rows]
        columns = (self.users[rows], self.items[rows], self.labels[rows], self.ratings[rows])
        return Histories(self.n_users, *columns, self.proxies, times)


@dataclass(frozen=True)
class UserProfiles:
    """The users' side of the score.

    Attributes:
        vectors: [users, width].
        sources: [users, sources]: how strongly each user's history draws on each row of ``ItemProfiles.links``.
    """

    vectors: np.ndarray
    sources: csr_array | None = None

    def __len__(self) -> int:
        return len(self.vectors)

    def take(self, users: np.ndarray | slice) -> "UserProfiles":
        """The profiles of some of the users."""
        return UserProfiles(self.vectors[users], None if self.sources is None else take_rows(self.sources, users))


@dataclass(frozen=True)
class ItemProfiles:
    """The items' side of the score.

    Attributes:
        vectors: [items, width].
        links: [sources, items]. A source is an item of a history in one of its roles, such as liked or recent.
    """

    vectors: np.ndarray
    links: csr_array | None = None

    def __len__(self) -> int:
        return len(self.vectors)

    def take(self, items: np.ndarray) -> "ItemProfiles":
        """The profiles of some of the items. Every source is kept."""
        return ItemProfiles(self.vectors[items], None if self.links is None else self.links[:, items])


class Scorer(Protocol):
    """A model that makes every user's profile from their history in the same way, trained or new."""

    @property
    def items(self) -> ItemProfiles:
        """The items' side of the score."""

    def profiles(self, histories: Histories) -> UserProfiles:
        """The users' side of the score, for any histories."""

    def arrays(self) -> dict[str, np.ndarray]:
        """All that is needed to build this scorer again, with no objects in it."""


def all_scores(users: UserProfiles, items: ItemProfiles, out: np.ndarray | None = None) -> np.ndarray:
    """[users, items] scores. The caller keeps one of the two sides small."""
    scores = np.matmul(users.vectors, items.vectors.T, out=out)
    if users.sources is not None and items.links is not None:
        scores += _linked_scores(users.sources, items.links)
    return scores


def pair_scores(users: UserProfiles, items: ItemProfiles, user_rows: np.ndarray, item_rows: np.ndarray) -> np.ndarray:
    """The score of each listed pair, in bounded memory."""
    scores = np.empty(len(user_rows), np.float32)
    for start in range(0, len(scores), _PAIRS_PER_CHUNK):
        chunk = slice(start, start + _PAIRS_PER_CHUNK)
        scores[chunk] = np.einsum("pw,pw->p", users.vectors[user_rows[chunk]], items.vectors[item_rows[chunk]])
    if users.sources is None or items.links is None:
        return scores
    by_user = np.argsort(user_rows, kind="stable")
    wanted, places = np.unique(user_rows[by_user], return_inverse=True)
    users_per_block = max(1, _SCORES_PER_BLOCK // len(items))
    for start in range(0, len(wanted), users_per_block):
        block = slice(*np.searchsorted(places, [start, start + users_per_block]))
        linked = _linked_scores(take_rows(users.sources, wanted[start : start + users_per_block]), items.links)
        pairs = by_user[block]
        scores[pairs] += linked[places[block] - start, item_rows[pairs]]
    return scores


def stacked(first: UserProfiles, second: UserProfiles) -> UserProfiles:
    """Both sets of users. If only the first have sources, the second draw on none."""
    vectors = np.vstack([first.vectors, second.vectors], dtype=np.float32)
    if first.sources is None:
        return UserProfiles(vectors)
    no_sources = csr_array((len(second), first.sources.shape[1]), dtype=np.float32)
    sources = [first.sources, no_sources if second.sources is None else second.sources]
    return UserProfiles(vectors, csr_array(vstack(sources, format="csr")))


def pair_matrix(users: np.ndarray, items: np.ndarray, shape: tuple[int, int]) -> csr_array:
    """A sparse matrix that is true at each listed pair. A pair that is listed several times counts once."""
    return csr_array((np.ones(len(users), bool), (users, items)), shape=shape)


def take_rows(matrix: csr_array, rows: np.ndarray | slice) -> csr_array:
    """``matrix[rows]``, with a short cut for one row: SciPy's checks would cost as much as scoring that user."""
    if isinstance(rows, slice) or len(rows) != 1:
        return matrix[rows]
    start, stop = bounds = matrix.indptr[rows[0] : rows[0] + 2]
    return csr_array((matrix.data[start:stop], matrix.indices[start:stop], bounds - start), (1, matrix.shape[1]))


def entries_of_rows(offsets: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For entries stored row by row, as in a CSR matrix: the positions of those of ``rows``, and each row's count."""
    ends = offsets[rows + 1]
    counts = ends - offsets[rows]
    return np.arange(counts.sum()) + np.repeat(ends - np.cumsum(counts), counts), counts


def _linked_scores(sources: csr_array, links: csr_array) -> np.ndarray:
    if sources.shape[0] != 1:
        return (sources @ links).toarray()
    # For one user, SciPy's product spends most of its time on setting up.
    entries, counts = entries_of_rows(links.indptr, sources.indices)
    terms = links.data[entries] * np.repeat(sources.data, counts)
    return np.bincount(links.indices[entries], terms, links.shape[1]).astype(np.float32)[None]
