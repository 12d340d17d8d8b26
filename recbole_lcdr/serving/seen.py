"""The pairs that users have been shown, as a sparse [users, items] matrix of marks."""

from enum import IntFlag

import numpy as np
from scipy.sparse import csr_array

from recbole_lcdr.scoring import pair_matrix


class Mark(IntFlag):
    """What is known of a pair. Each rule for hiding items hides the pairs that have one mark."""

    SEEN = 1  # It is in the log or among the randomised rows.
    LIKED = 2
    LEARNT = 4  # The model was trained or validated on it, so it cannot judge the model's lists.


def marked(users: np.ndarray, items: np.ndarray, shape: tuple[int, int], mark: Mark) -> csr_array:
    """The listed pairs, each with ``mark``. The sum of such matrices for different marks holds them all."""
    return pair_matrix(users, items, shape).astype(np.uint8) * np.uint8(mark)


def with_mark(seen: csr_array, mark: Mark) -> csr_array:
    """Only the pairs that have ``mark``, with all their marks."""
    if mark is Mark.SEEN:
        return seen
    kept = seen.copy()
    kept.data *= (kept.data & np.uint8(mark)) > 0
    kept.eliminate_zeros()
    return kept


def marks_of_rows(users: np.ndarray, items: np.ndarray, labels: np.ndarray, shape: tuple[int, int]) -> csr_array:
    """The marks of some rows. A pair is liked if any of its rows is a like."""
    is_like = labels > 0
    return marked(users, items, shape, Mark.SEEN) + marked(users[is_like], items[is_like], shape, Mark.LIKED)


def union(first: csr_array, second: csr_array) -> csr_array:
    """Each pair, with the marks that it has in either."""
    both = first.astype(np.uint16) * 256 + second
    return csr_array(((both.data >> 8 | both.data).astype(np.uint8), both.indices, both.indptr), both.shape)
