"""How alike two items are: the same users have them, and like them, more often than chance; and they share features.

The learnt vectors would serve worse. They are narrow and fitted to ratings, so they pair items of equal appeal.
"""

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from recbole_lcdr.scoring import ItemProfiles, UserProfiles, pair_matrix, take_rows
from recbole_lcdr.serving.seen import Mark, with_mark
from recbole_lcdr.serving.shelf import widened
from recbole_lcdr.top_k import TopK, top_k

_FEATURE_SHARE = 0.15
_PRIOR_USERS = 5  # Two items that share their only user are not therefore alike.


class Similarity:
    """Ranks items for an item as ``top_k`` ranks them for a user, so that no items × items matrix is held."""

    def __init__(self, seen: csr_array) -> None:
        shown = with_mark(seen, Mark.LEARNT)
        liked = with_mark(shown, Mark.LIKED)
        parts = [_correlation(pairs) for pairs in ([shown, liked] if 0 < liked.nnz < shown.nnz else [shown])]
        self._queries = np.hstack([queries for queries, _ in parts]) / len(parts)
        self._targets = np.hstack([targets.vectors for _, targets in parts])
        self._links = csr_array(sparse.vstack([targets.links for _, targets in parts], format="csr"))
        self._sources = self._links.T.tocsr() / len(parts)

    def most_like(self, items: np.ndarray, features: np.ndarray, k: int) -> TopK:
        """The ``k`` others most like each of ``items``.

        Args:
            items: Row numbers of ``features``.
            features: [items, any] centred features of the trained items, and then of new ones, which have no users.
            k: The length of a list.
        """
        n_items, n_trained = len(features), len(self._targets)
        log_share = 1 - _FEATURE_SHARE if features.shape[1] else 1.0
        directions = features / np.linalg.norm(features, axis=1, keepdims=True).clip(min=1e-6)
        weights, rows = (log_share * (items < n_trained)).astype(np.float32)[:, None], items.clip(max=n_trained - 1)
        queries = UserProfiles(
            np.hstack([weights * self._queries[rows], _FEATURE_SHARE * directions[items]]),
            csr_array(take_rows(self._sources, rows) * weights),
        )
        targets = ItemProfiles(
            np.hstack([np.pad(self._targets, ((0, n_items - n_trained), (0, 0))), directions]),
            widened(self._links, n_items),
        )
        itself = pair_matrix(np.arange(len(items)), items, (len(items), n_items))
        return top_k(queries, targets, itself, k, n_threads=None)


def _correlation(pairs: csr_array) -> tuple[np.ndarray, ItemProfiles]:
    """The cosine of the columns of w_u (x_ui − n_u p_i): the pairs, less what users' and items' counts would give.

    It is the product of the links with themselves, plus that of the two [items, 2] arrays that are returned.
    """
    counts = np.diff(pairs.indptr).astype(np.float64)
    # A user who has nearly everything says less about any two items.
    weights = counts.clip(min=1) ** -0.25
    weights /= np.sqrt(weights**2 @ counts / counts.sum())
    weighted = csr_array((np.repeat(weights, np.diff(pairs.indptr)), pairs.indices, pairs.indptr), pairs.shape)
    shares = np.bincount(pairs.indices, minlength=pairs.shape[1]) / counts.sum()
    overlaps, total = weighted.T @ (weights * counts), np.square(weights * counts).sum()
    queries, targets = np.c_[overlaps, shares], np.c_[-shares, total * shares - overlaps]
    squares = weighted.T @ weights + (queries * targets).sum(axis=1)
    scales = 1 / np.sqrt(squares + _PRIOR_USERS)
    weighted.data *= scales[weighted.indices]
    queries, targets = ((side * scales[:, None]).astype(np.float32) for side in (queries, targets))
    return queries, ItemProfiles(targets, weighted.astype(np.float32))
