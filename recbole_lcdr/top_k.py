"""Each user's best items: exact, in bounded memory, and in NumPy alone."""

import math
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from recbole_lcdr.cores import machine_cores, map_on_cores
from recbole_lcdr.scoring import ItemProfiles, UserProfiles, all_scores

_CACHED_SCORES = 2**19  # A block of this many scores stays in the cache between the product and the selection,
_USERS_PER_PRODUCT = 256  # but a product with fewer users than this spends its time on reading the items.
_MOST_SCORES = 2**24
_USERS_PER_TASK = 4096
_SCORES_FOR_THREADS = 2**21
_USERS_FOR_PRUNING = 256  # Fewer do not repay sorting the items.
_LEADERS_PER_PLACE = 12
_RADII = 16


class TopK(NamedTuple):
    """[users, k] arrays, best first. A score of −inf marks a place for which no item was left."""

    items: np.ndarray
    scores: np.ndarray


def top_k(users: UserProfiles, items: ItemProfiles, hidden: csr_array, k: int, n_threads: int | None = 1) -> TopK:
    """Each user's ``k`` best items, or all items if there are fewer.

    Args:
        users: The users to rank for.
        items: The items to rank.
        hidden: [users, items]. A pair with a stored entry is left out, whatever its value.
        k: The length of a list.
        n_threads: How many cores a large job may use; None for all.
    """
    k = min(k, len(items))
    if not (k and len(users)):
        return _blank(len(users), k)
    has_bounds = items.links is None or users.sources is None
    is_large = len(users) >= _USERS_FOR_PRUNING and len(items) >= 8 * _LEADERS_PER_PLACE * k
    bounded = _BoundedItems(users.vectors, items.vectors, k) if has_bounds and is_large else None
    if bounded is None and len(users) * len(items) < _SCORES_FOR_THREADS:
        return _exhaustive(users, items, hidden, k)
    best = _blank(len(users), k)

    def rank(task: slice) -> None:
        if bounded is None:
            best.items[task], best.scores[task] = _exhaustive(users.take(task), items, hidden[task], k)
        else:
            best.items[task], best.scores[task] = bounded.top_k(users.vectors[task], hidden[task])

    n_threads = n_threads or machine_cores()
    size = min(_USERS_PER_TASK, math.ceil(len(users) / n_threads))
    map_on_cores(rank, [slice(start, start + size) for start in range(0, len(users), size)], n_threads)
    return best


class _BoundedItems:
    """Items in order of promise, with a ceiling on what those after each cut can score.

    With m the mean user and c the mean item, Cauchy-Schwarz gives u·v ≤ u·c + m·(v − c) + |u − m|·|v − c|. A first
    pass over the leading items gives each user a k-th best score; items whose ceiling is lower need no score at all.
    """

    def __init__(self, users: np.ndarray, items: np.ndarray, k: int) -> None:
        self.k, self.mean_user, self.mean_item = k, _mean(users), _mean(items)
        centred = items - self.mean_item
        shared_scores, lengths = centred @ self.mean_user, _lengths(centred)
        self.radii = np.sort(_lengths(users - self.mean_user))[np.linspace(0, len(users) - 1, _RADII).astype(int)]
        self.order = np.argsort(-(shared_scores + self.radii[_RADII // 2] * lengths))
        self.items = items[self.order]
        n_leaders = max(_LEADERS_PER_PLACE * k, len(items) // 64)
        cuts = n_leaders * 2 ** np.arange(math.ceil(math.log2(len(items) / n_leaders)))
        self.cuts = [*cuts, len(items)]
        ceilings = shared_scores[self.order] + self.radii[:, None] * lengths[self.order]
        between_cuts = np.maximum.reduceat(ceilings, cuts, axis=1).T
        self.ceilings = np.maximum.accumulate(between_cuts[::-1])[::-1]  # [cuts, radii]

    def top_k(self, users: np.ndarray, hidden: csr_array) -> TopK:
        best = self._among_first(self.cuts[0], users, hidden)
        to_beat, radii = best.scores[:, -1] - users @ self.mean_item, _lengths(users - self.mean_user)
        # A ceiling is convex in the radius, so interpolating it can only raise it.
        depths = sum(np.interp(radii, self.radii, ceiling) > to_beat for ceiling in self.ceilings)
        for depth in np.setdiff1d(depths, [0]):
            rows = np.flatnonzero(depths == depth)
            best.items[rows], best.scores[rows] = self._among_first(self.cuts[depth], users[rows], hidden[rows])
        return TopK(self.order[best.items], best.scores)

    def _among_first(self, n_items: int, users: np.ndarray, hidden: csr_array) -> TopK:
        items = ItemProfiles(self.items[:n_items])
        return _exhaustive(UserProfiles(users), items, hidden[:, self.order[:n_items]], self.k)


def _exhaustive(users: UserProfiles, items: ItemProfiles, hidden: csr_array, k: int) -> TopK:
    """Score every pair, a block of users at a time."""
    n_users, n_items = len(users), len(items)
    size = max(1, _CACHED_SCORES // n_items, min(_USERS_PER_PRODUCT, _MOST_SCORES // n_items))
    buffer = np.empty((min(size, n_users), n_items), np.float32)
    best = _blank(n_users, k)
    for start in range(0, n_users, size):
        block = slice(start, start + size)
        some = users if n_users <= size else users.take(block)
        scores = all_scores(some, items, out=buffer[: len(some)])
        offsets = hidden.indptr[start : start + size + 1]
        row_starts = np.repeat(np.arange(0, scores.size, n_items), offsets[1:] - offsets[:-1])
        scores.ravel()[row_starts + hidden.indices[offsets[0] : offsets[-1]]] = -np.inf
        best.items[block], best.scores[block] = _select(scores, k)
    return best


def _select(scores: np.ndarray, k: int) -> TopK:
    """The ``k`` highest of each row."""
    n_users, n_items = scores.shape
    group_size = int(math.sqrt(n_items / k / 2))
    if group_size < 4 or scores.size < 2**14:
        items = np.argpartition(scores, -k)[:, -k:]
    else:
        # The top k lie in the k groups with the highest maxima, and a maximum is far cheaper than a selection.
        n_groups = n_items // group_size
        n_grouped = n_groups * group_size
        maxima = scores[:, :n_grouped].reshape(n_users, group_size, n_groups).max(axis=1)
        groups = np.argpartition(maxima, -k)[:, None, -k:]
        members = (groups + np.arange(0, n_grouped, n_groups)[:, None]).reshape(n_users, -1)
        candidates = np.hstack([members, np.tile(np.arange(n_grouped, n_items), (n_users, 1))])
        items = _gather(candidates, np.argpartition(_gather(scores, candidates), -k)[:, -k:])
    chosen = _gather(scores, items)
    order = np.argsort(-chosen)
    return TopK(_gather(items, order), _gather(chosen, order))


def _blank(n_users: int, k: int) -> TopK:
    return TopK(np.empty((n_users, k), np.int64), np.empty((n_users, k), np.float32))


def _gather(table: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """``np.take_along_axis`` for the rows of a matrix, at a third of its cost."""
    return table.take(columns + np.arange(0, table.size, table.shape[1])[:, None])


def _mean(vectors: np.ndarray) -> np.ndarray:
    return np.full(len(vectors), 1 / len(vectors), vectors.dtype) @ vectors


def _lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("rw,rw->r", vectors, vectors))
