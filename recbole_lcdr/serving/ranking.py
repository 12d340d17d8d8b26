"""Each user's best items under a request's rules."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from recbole_lcdr.scoring import ItemProfiles, UserProfiles, pair_scores
from recbole_lcdr.serving.audience import SOURCE_NAMES, Audience
from recbole_lcdr.serving.lines import Lines, Text
from recbole_lcdr.serving.shelf import Shelf
from recbole_lcdr.top_k import TopK, top_k


@dataclass(frozen=True)
class Ranking:
    """A request whose files have been read.

    Attributes:
        hidden: [users, items]: the pairs to leave out.
        allowed: The only items that may be listed, if there is such a rule.
        candidates: [users, items]: the only pairs that may be listed, if each user has their own.
    """

    audience: Audience
    shelf: Shelf
    k: int
    hidden: csr_array
    allowed: np.ndarray | None = None
    candidates: csr_array | None = None

    def lines(self, users: slice | None = None) -> Lines:
        """The lists of all users, or of a range of them."""
        best = self._best(users)
        is_item = best.scores > -np.inf
        owners, places = np.nonzero(is_item)
        owners, items = owners + (users.start if users else 0), best.items[is_item]
        return {
            "user_id": Text(self.audience.ids.index, owners),
            "rank": places + 1,
            "item_id": Text(self.shelf.ids.index, items),
            "score": best.scores[is_item],
            "source": Text(SOURCE_NAMES, self.audience.sources[owners]),
            **self.shelf.source_column("item_source", items),
        }

    def _best(self, users: slice | None) -> TopK:
        profiles, hidden, items = self.audience.profiles, self.hidden, self.shelf.profiles
        if users is not None:
            profiles, hidden = profiles.take(users), hidden[users]
        profiles = self.shelf.fitted_to(profiles)
        if self.candidates is not None:
            candidates = self.candidates if users is None else self.candidates[users]
            return _best_of_pairs(profiles, items, candidates > hidden.astype(bool), self.k)
        if self.allowed is None:
            return top_k(profiles, items, hidden, self.k, n_threads=None)
        best = top_k(profiles, items.take(self.allowed), hidden[:, self.allowed], self.k, n_threads=None)
        return TopK(self.allowed[best.items], best.scores)


def _best_of_pairs(users: UserProfiles, items: ItemProfiles, pairs: csr_array, k: int) -> TopK:
    counts = np.diff(pairs.indptr)
    owners = np.repeat(np.arange(len(users)), counts)
    scores = pair_scores(users, items, owners, pairs.indices)
    order, places = np.lexsort((-scores, owners)), np.arange(len(owners)) - pairs.indptr[owners]
    shape = len(users), min(k, counts.max(initial=0))
    best = TopK(np.zeros(shape, np.int64), np.full(shape, -np.inf, np.float32))
    kept, cells = order[places < k], (owners[places < k], places[places < k])
    best.items[cells], best.scores[cells] = pairs.indices[kept], scores[kept]
    return best
