"""Model-agnostic counterfactual reasoning (Wei et al., 2021) on MF."""

import torch
from recbole.config import Config
from recbole.data.dataset import Dataset
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from recbole_lcdr.bridge.training_data import Batch
from recbole_lcdr.models.implicit import AdjustedModel
from recbole_lcdr.settings.methods import MACRSettings


class MACR(AdjustedModel):
    """A like's logit is p·q times two gates, which see only the item and only the user.

    The score, (p·q − c) · item gate · user gate, takes away what the gates would give to any match. c is the
    adjustment.
    """

    settings: MACRSettings
    adjustments = (0.0, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0)

    def __init__(self, config: Config, dataset: Dataset) -> None:
        super().__init__(config, dataset)
        size = self.settings.embedding_size
        self.users, self.items = self.tables(size)
        self.user_branch, self.item_branch = nn.Linear(size, 1, bias=False), nn.Linear(size, 1, bias=False)

    def user_vectors(self, users: Tensor) -> Tensor:
        rows = self.users(users)
        return nn.functional.pad(rows, (0, 1), value=1.0) * self.user_branch(rows).sigmoid()

    def item_vectors(self, items: Tensor) -> Tensor:
        rows = self.items(items)
        return torch.cat([rows, -self.adjustment.expand(len(rows), 1)], dim=1) * self.item_branch(rows).sigmoid()

    def loss(self, batch: Batch) -> Tensor:
        user_rows, item_rows = self.users(batch.users), self.items(batch.items)
        user_logits, item_logits = self.user_branch(user_rows)[:, 0], self.item_branch(item_rows)[:, 0]
        logits = torch.linalg.vecdot(user_rows, item_rows) * user_logits.sigmoid() * item_logits.sigmoid()
        return (
            cross_entropy(logits, batch.labels)
            + self.settings.item_loss_weight * cross_entropy(item_logits, batch.labels)
            + self.settings.user_loss_weight * cross_entropy(user_logits, batch.labels)
        )
