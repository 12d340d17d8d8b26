"""The pairs that users have been shown, as a sparse [users, items] matrix of marks."""

from enum import IntFlag

import numpy as np
from scipy.sparse import csr_array


class Mark(IntFlag):
    """What is known of a pair. Each rule for hiding items hides the pairs that have one mark."""

    SEEN = 1  # It is in the log or among the randomised rows.
    LIKED = 2
    LEARNT = 4  # The model was trained or validated on it, so it cannot judge the model's lists.


def row_marks(labels: np.ndarray, is_learnt: bool = False) -> np.ndarray:
    """The marks of some rows."""
    mark = Mark.SEEN | Mark.LEARNT if is_learnt else Mark.SEEN
    return np.where(labels > 0, np.uint8(mark | Mark.LIKED), np.uint8(mark))


def marked_pairs(users: np.ndarray, items: np.ndarray, marks: np.ndarray, shape: tuple[int, int]) -> csr_array:
    """The matrix of some rows. A pair has every mark that any of its rows has."""
    n_users, n_items = shape
    # With the marks in the lowest bits, a plain sort brings each pair's rows together.
    keys = np.sort((users.astype(np.int64) * n_items + items) << len(Mark) | marks)
    pairs = keys >> len(Mark)
    starts = np.flatnonzero(np.diff(pairs, prepend=-1))
    joined = np.bitwise_or.reduceat((keys - (pairs << len(Mark))).astype(np.uint8), starts)
    pairs = pairs[starts]
    offsets = np.searchsorted(pairs, np.arange(n_users + 1) * n_items)
    return csr_array((joined, (pairs % n_items).astype(np.int32), offsets.astype(np.int32)), shape)


def with_rows(seen: csr_array, users: np.ndarray, items: np.ndarray, labels: np.ndarray) -> csr_array:
    """``seen``, and some more rows."""
    old = seen.tocoo()
    return marked_pairs(np.r_[old.row, users], np.r_[old.col, items], np.r_[old.data, row_marks(labels)], seen.shape)


def with_mark(seen: csr_array, mark: Mark) -> csr_array:
    """Only the pairs that have ``mark``, with all their marks."""
    kept = seen.copy()
    kept.data *= (kept.data & np.uint8(mark)) > 0
    kept.eliminate_zeros()
    return kept
