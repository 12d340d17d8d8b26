"""Popularity-bias deconfounding and adjusting (Zhang et al., 2021)."""

import torch
from recbole.config import Config
from recbole.data.dataset import Dataset
from torch import Tensor, nn

from recbole_lcdr.bridge.training_data import Batch
from recbole_lcdr.models.implicit import AdjustedModel
from recbole_lcdr.settings.methods import PDASettings
from recbole_lcdr.training.batches import EpochRows, EpochTriples


class PDA(AdjustedModel):
    """Likes are explained as (ELU(p·q) + 1) · popularity^γ, so that p·q is left with taste alone.

    The score is (p·q + 1) · popularity^(adjustment·γ). An adjustment of 0 is the paper's PD, and 1 its PDA.
    """

    settings: PDASettings
    adjustments = (0.0, 0.5, 1.0, 1.5)

    def __init__(self, config: Config, dataset: Dataset) -> None:
        super().__init__(config, dataset)
        self.users, self.items = self.tables(self.settings.embedding_size)

    def user_vectors(self, users: Tensor) -> Tensor:
        return nn.functional.pad(self.users(users), (0, 1), value=1.0)

    def item_vectors(self, items: Tensor) -> Tensor:
        boosts = self.popularity[items] ** (self.adjustment * self.settings.popularity_exponent)
        return nn.functional.pad(self.items(items), (0, 1), value=1.0) * boosts[:, None]

    def epoch_rows(self) -> EpochRows:
        return EpochTriples(self.likes)

    def loss(self, batch: Batch) -> Tensor:
        users, liked, unseen = self.triples(batch)
        user_rows = self.users(users)
        margins = self.appeal(user_rows, liked) - self.appeal(user_rows, unseen)
        return nn.functional.softplus(-margins).sum() / len(batch)

    def appeal(self, user_rows: Tensor, items: Tensor) -> Tensor:
        """What explains a like in the log: taste times popularity."""
        tastes = nn.functional.elu(torch.linalg.vecdot(user_rows, self.items(items))) + 1
        return tastes * self.popularity.index_select(0, items) ** self.settings.popularity_exponent
