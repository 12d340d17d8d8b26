"""Item-to-item signals: what goes with an item, and what comes after it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse import csc_array, csr_array, vstack

from recbole_lcdr.cores import map_on_cores
from recbole_lcdr.signals.base import LinkSignal, scaled
from recbole_lcdr.signals.blocks import Block
from recbole_lcdr.signals.log import Log
from recbole_lcdr.signals.roles import in_role

_DENSE_SHARE = 0.04  # A user who has more of a block's items than this is quicker in a dense product.
_USERS_PER_PRODUCT = 4096
_SHORTEST_WINDOW, _MOST_SUCCESSIONS = 3, 10_000_000
_SHORTEST_REACH, _MOST_MEETINGS = 20, 300_000_000
_ITEMS_PER_TASK = 512
_PRIOR_USERS = 5


@dataclass(frozen=True)
class Links(LinkSignal):
    """Links that a history draws on in each of several ``roles``."""

    links: csr_array
    roles: tuple[str, ...]

    def views(self, log: Log) -> dict[str, csr_array]:
        return {role: in_role(log, role) for role in self.roles}


@dataclass(frozen=True)
class PlainLinks(LinkSignal):
    """Links that each liked item draws on in full: once, or for each time that it was liked."""

    links: csr_array
    counts_repeats: bool

    def views(self, log: Log) -> dict[str, csr_array]:
        return {"fit": likes(log, self.counts_repeats)}


def likes(log: Log, counts_repeats: bool) -> csr_array:
    """[users, items]: whether, or how often, each pair was liked."""
    return log.matrix(log.labels * log.repeats) if counts_repeats else log.liked


def ease_links(matrix: csr_array, penalties: np.ndarray, blocks: Sequence[Block], n_links: int) -> csr_array:
    """EASE (Steck, 2019): each item's column of ``matrix``, ridge-regressed on the other columns of its block.

    Args:
        matrix: [users, items].
        penalties: [items]: the penalty on the squared links from each item.
        blocks: With a single block and no fewer links than items, the result is exact.
        n_links: How many links into each item are kept: the strongest, of either sign.
    """
    by_item = matrix.T.tocsr()

    def solve(block: Block) -> tuple[np.ndarray, np.ndarray]:
        gram = _gram(by_item[block.items].T.tocsr())
        gram[np.diag_indices_from(gram)] += penalties[block.items]
        factor = cho_factor(gram.T, overwrite_a=True, check_finite=False)
        wanted = np.eye(len(gram), block.n_core, dtype=np.float32, order="F")
        weights = cho_solve(factor, wanted, overwrite_b=True, check_finite=False).T
        weights /= -weights.diagonal()[:, None]
        np.fill_diagonal(weights, 0)
        if n_links >= len(gram):
            return weights, np.broadcast_to(block.items.astype(np.int32), weights.shape)
        kept = np.argpartition(-np.abs(weights), n_links)[:, :n_links]
        return np.take_along_axis(weights, kept, axis=1), block.items.astype(np.int32)[kept]

    weights, sources = map(np.concatenate, zip(*map_on_cores(solve, blocks), strict=True))
    by_target = np.argsort(np.concatenate([block.items[: block.n_core] for block in blocks]))
    offsets = np.arange(len(weights) + 1, dtype=np.int32) * weights.shape[1]
    links = csc_array((weights[by_target].ravel(), sources[by_target].ravel(), offsets), (len(weights),) * 2).tocsr()
    links.eliminate_zeros()
    return links


def shared_user_links(log: Log, n_links: int) -> csr_array:
    """How many users two items share, with long histories and popular items counting for less.

    It is the filter R̃ᵀR̃ of the degree-normalised log, leaning further towards rare items. Unlike EASE it needs no
    blocks, so it also links the items that blocks put apart.

    Args:
        log: In a large one, only the latest pairs of each history are read.
        n_links: How many links into each item are kept.
    """
    reach = max(_SHORTEST_REACH, _MOST_MEETINGS // max(len(log), 1))
    matrix = log.shown if log.lengths.max() <= reach else log.matrix(log.later < reach)
    counts = matrix.sum(axis=0) + 1
    sources = scaled(matrix, rows=1 / (matrix.sum(axis=1) + 1), columns=counts**-0.6)
    targets = scaled(matrix, columns=counts**-0.75).T.tocsr()

    def strongest_into(start: int) -> csr_array:
        shared = targets[start : start + _ITEMS_PER_TASK] @ sources
        shared.data[shared.indices == start + _row_numbers(shared)] = 0
        return _strongest(shared, n_links)

    into = map_on_cores(strongest_into, range(0, log.n_items, _ITEMS_PER_TASK))
    return csr_array(vstack(into, "csr").T.tocsr())


def next_item_links(log: Log, window: int, n_links: int) -> csr_array:
    """How often the column's item soon followed the row's, over the root of their two popularities.

    Args:
        log: It must have times. Two pairs of the same moment count half in each direction.
        window: How many pairs later still counts as soon. A large log gets a shorter one.
        n_links: How many links out of each item are kept.
    """
    window = int(np.clip(_MOST_SUCCESSIONS // max(len(log), 1), _SHORTEST_WINDOW, window))
    items, ages = log.items[log.by_time], log.ages[log.by_time]
    counts = csr_array((log.n_items, log.n_items), dtype=np.float32)
    for gap in range(1, window + 1):
        first = np.flatnonzero(log.users[gap:] == log.users[:-gap])
        is_tie = ages[first] == ages[first + gap]
        tied = first[is_tie]
        weights = np.exp(-3 * gap / window) * np.r_[1 - is_tie / 2, np.full(len(tied), 0.5)]
        pairs = items[np.r_[first, tied + gap]], items[np.r_[first + gap, tied]]
        counts += csr_array((weights.astype(np.float32), pairs), counts.shape)
    damping = (log.item_sums() + _PRIOR_USERS) ** -0.5
    return _strongest(scaled(counts, damping, damping), n_links)


def _gram(matrix: csr_array) -> np.ndarray:
    """``matrix.T @ matrix``, dense."""
    lengths = np.diff(matrix.indptr)
    is_long = lengths > _DENSE_SHARE * matrix.shape[1]
    short = matrix[np.flatnonzero(~is_long & (lengths > 0))]
    gram = (short.T.tocsr() @ short).toarray()
    long_users = np.flatnonzero(is_long)
    for start in range(0, len(long_users), _USERS_PER_PRODUCT):
        dense = matrix[long_users[start : start + _USERS_PER_PRODUCT]].toarray()
        gram += dense.T @ dense
    return gram


def _strongest(links: csr_array, n_links: int) -> csr_array:
    """The ``n_links`` largest of each row's links, none of which is negative. A tie for the last place is dropped."""
    rows = _row_numbers(links)
    # The bits of such a float order as it does, so one sort of whole numbers ranks every row at once.
    keys = (rows << 32) - links.data.view(np.int32)
    is_long = np.diff(links.indptr) > n_links
    first_dropped = np.full(links.shape[0], np.iinfo(np.int64).max)
    first_dropped[is_long] = np.sort(keys)[links.indptr[:-1][is_long] + n_links]
    kept = np.flatnonzero((keys < first_dropped[rows]) & (links.data > 0))
    offsets = np.searchsorted(kept, links.indptr).astype(np.int32)
    return csr_array((links.data[kept], links.indices[kept], offsets), links.shape)


def _row_numbers(matrix: csr_array) -> np.ndarray:
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
