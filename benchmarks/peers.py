"""The compiled libraries, each with a search of eight fits of its ALS."""

import io
import itertools
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from implicit.cpu.als import AlternatingLeastSquares
from irspack import IALSRecommender
from irspack.utils.id_mapping import retrieve_recommend_from_score
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from recbole_lcdr.data.rows import Rows
from recbole_lcdr.protocols.split import Split
from recbole_lcdr.scoring import ItemProfiles, UserProfiles, pair_scores

_SWEEPS = 10
_WIDE_FROM = 20_000  # Catalogues of this many items want more factors.
_USERS_PER_BLOCK = 256


@dataclass
class Factors:
    """A peer's fit, in the form that our evaluation judges."""

    users: np.ndarray
    items: np.ndarray
    top_ten: Callable[[csr_matrix], object]  # The peer's own way to list everyone's unseen items.
    predicts_label = False

    def of_pairs(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        return pair_scores(UserProfiles(self.users), ItemProfiles(self.items), users - 1, items - 1)

    def of_all_items(self, users: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(np.pad(self.users[users - 1] @ self.items.T, ((0, 0), (1, 0))))

    def profiles(self, users: np.ndarray) -> tuple[UserProfiles, ItemProfiles]:
        return UserProfiles(self.users[users - 1]), ItemProfiles(self.items)


Fit = Callable[[csr_matrix], Factors]


def as_matrix(rows: Rows, split: Split) -> csr_matrix:
    """A one for each pair."""
    shape = len(split.catalog.user_ids), len(split.catalog.item_ids)
    return csr_matrix((np.ones(len(rows), np.float32), (rows.users - 1, rows.items - 1)), shape).sign()


def implicit_search(n_items: int) -> list[Fit]:
    """Two widths, two penalties and two confidences."""
    widths, confidences = ((64, 256), (10, 40)) if n_items >= _WIDE_FROM else ((8, 32), (1, 10))
    return [_implicit_fit(*point) for point in itertools.product(widths, (1, 30), confidences)]


def irspack_search(n_items: int) -> list[Fit]:
    """Two widths, two penalties and two weights of the unseen pairs."""
    widths, backgrounds = ((64, 256), (0.02, 0.1)) if n_items >= _WIDE_FROM else ((8, 32), (0.1, 0.5))
    return [_irspack_fit(*point) for point in itertools.product(widths, (1e-3, 1e-2), backgrounds)]


def implicit_top_ten(users: np.ndarray, items: np.ndarray) -> Callable[[csr_matrix], object]:
    """``implicit``'s lists for everyone from these factors, given what each has seen."""

    def top_ten(seen: csr_matrix) -> Any:
        with threadpool_limits(1, "blas"):  # implicit warns otherwise, although its product does gain from threads.
            model = AlternatingLeastSquares(users.shape[1])
        model.user_factors, model.item_factors = users, items
        return model.recommend(np.arange(len(users)), seen, N=10)

    return top_ten


def _implicit_fit(width: int, penalty: float, confidence: float) -> Fit:
    def fit(likes: csr_matrix) -> Factors:
        with threadpool_limits(1, "blas"):  # implicit asks for this, because it runs its own threads.
            model = AlternatingLeastSquares(width, penalty, confidence, iterations=_SWEEPS, random_state=0)
            model.fit(likes, show_progress=False)
        return Factors(model.user_factors, model.item_factors, implicit_top_ten(model.user_factors, model.item_factors))

    return fit


def _irspack_fit(width: int, penalty: float, background: float) -> Fit:
    def fit(likes: csr_matrix) -> Factors:
        with redirect_stdout(io.StringIO()):  # Its progress bar.
            model = IALSRecommender(likes, width, alpha0=background, reg=penalty, train_epochs=_SWEEPS).learn()

        def top_ten(seen: csr_matrix) -> Any:
            lists = []
            for start in range(0, seen.shape[0], _USERS_PER_BLOCK):
                scores = model.get_score_block(start, min(start + _USERS_PER_BLOCK, seen.shape[0]))
                scores[seen[start : start + _USERS_PER_BLOCK].nonzero()] = -np.inf
                lists += retrieve_recommend_from_score(scores, [], 10, torch.get_num_threads())
            return lists

        return Factors(model.get_user_embedding(), model.get_item_embedding(), top_ten)

    return fit
