"""Ranking the whole catalogue, in bounded memory."""

from collections.abc import Iterator

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from recbole_lcdr.data.rows import Rows, contains, distinct
from recbole_lcdr.evaluation.metrics import Ranking
from recbole_lcdr.evaluation.ranking import likes_per_user
from recbole_lcdr.evaluation.scores import Scores
from recbole_lcdr.scoring import pair_matrix
from recbole_lcdr.top_k import top_k

_SCORES_PER_BLOCK = 2**22


class CatalogueRanker:
    """Ranks every item for each user who has a like, by one set of scores after another.

    Args:
        rows: The likes. A pair counts once, and dislikes are candidates like any other item.
        hidden: Pairs that are no candidates, unless they are among the likes.
        n_items: The catalogue's size, without the padding item.
        n_places: The length of the lists.
    """

    def __init__(self, rows: Rows, hidden: Rows, n_items: int, n_places: int) -> None:
        self._liked_pairs = distinct(rows.pairs()[rows.labels > 0])
        self._likes = Rows.of_pairs(self._liked_pairs, rating=1, label=1)
        self.users, self.n_likes = likes_per_user(self._likes)
        self.n_places = n_places
        hidden = hidden[np.isin(hidden.users, self.users, kind="table")]
        self._hidden = pairs_of(self.users, hidden[~contains(self._liked_pairs, hidden.pairs())], n_items)

    def rank(self, scores: Scores, with_ranks: bool = False) -> Ranking:
        """The ranking by ``scores``. ``with_ranks`` adds what GAUC needs."""
        lists = top_items(scores, self.users, self._hidden, self.n_places)
        hits = contains(self._liked_pairs, self.users[:, None] << 32 | lists)
        n_candidates = self._hidden.shape[1] - np.diff(self._hidden.indptr)
        like_ranks = self._like_ranks(scores) if with_ranks else None
        return Ranking(self.users, lists, hits, self.n_likes, like_ranks, n_candidates)

    def _like_ranks(self, scores: Scores) -> np.ndarray:
        likes, sums = pairs_of(self.users, self._likes, self._hidden.shape[1]), []
        for block, table in _masked_blocks(scores, self.users, self._hidden):
            ascending, table = table.sort(dim=1).values, table.contiguous()
            n_lower = torch.searchsorted(ascending, table).cpu().numpy()
            n_not_higher = torch.searchsorted(ascending, table, right=True).cpu().numpy()
            mean_ranks = table.shape[1] - (n_lower + n_not_higher - 1) / 2
            sums.append((likes[block].toarray().astype(bool) * mean_ranks[:, 1:]).sum(axis=1))
        return np.concatenate(sums)


def pairs_of(users: np.ndarray, rows: Rows, n_items: int) -> csr_array:
    """The pairs that ``rows`` has for these ascending ``users``: [users, items], without the padding item."""
    rows = rows[np.isin(rows.users, users, kind="table")]
    return pair_matrix(np.searchsorted(users, rows.users), rows.items - 1, (len(users), n_items))


def top_items(scores: Scores, users: np.ndarray, hidden: csr_array, k: int) -> np.ndarray:
    """[users, k] of each user's best items, numbered from 1; 0 where none is left. ``hidden`` is from ``pairs_of``."""
    if profiles := scores.profiles(users):
        items, values = top_k(*profiles, hidden, k, torch.get_num_threads())
        items = items + 1
    else:
        best = [table.topk(min(k, table.shape[1])) for _, table in _masked_blocks(scores, users, hidden)]
        items = torch.cat([block.indices for block in best]).cpu().numpy()
        values = torch.cat([block.values for block in best]).cpu().numpy()
    return np.pad(items * (values > -np.inf), ((0, 0), (0, k - items.shape[1])))


def _masked_blocks(scores: Scores, users: np.ndarray, hidden: csr_array) -> Iterator[tuple[slice, Tensor]]:
    """Blocks of users, each with all its scores: −inf for the padding item and the hidden pairs."""
    size = max(1, _SCORES_PER_BLOCK // hidden.shape[1])
    for start in range(0, len(users), size):
        block = slice(start, start + size)
        table, entries = scores.of_all_items(users[block]), hidden[block].tocoo()
        table[:, 0] = -torch.inf
        table[torch.from_numpy(entries.row).long(), torch.from_numpy(entries.col).long() + 1] = -torch.inf
        yield block, table
