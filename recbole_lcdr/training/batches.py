"""The rows of one epoch of phase two."""

from functools import cached_property

import torch
from recbole.model.abstract_recommender import GeneralRecommender
from torch import Tensor

from recbole_lcdr.bridge.dataset import Batch, Dataset
from recbole_lcdr.bridge.stock import is_pairwise, trains_by_user
from recbole_lcdr.models.base import DebiasModel
from recbole_lcdr.nn.sparse import look_up

_LARGE_LOG = 250_000
_REDRAWS = 20


class EpochRows:
    """Gives a model the rows that it expects: the log, likes with sampled negatives, triples, or users."""

    def __init__(self, model: GeneralRecommender, train: Dataset) -> None:
        self.batch_size = train.config["train_batch_size"] or (2048 if len(train) > _LARGE_LOG else 512)
        self.data = train if isinstance(model, DebiasModel) else train.positives()
        self.by_user, self.pairwise = trains_by_user(model), is_pairwise(model)

    def draw(self) -> Batch:
        rows, per_row = self.data.batch, self.data.negatives_per_row
        if self.by_user:
            users = torch.arange(1, self.data.user_num, device=rows.users.device)
            return _numbered(users, users, torch.ones_like(users).float())
        if not per_row:
            return rows
        users = rows.users.repeat(per_row)
        negatives = self._unseen_items(users)
        if self.pairwise:
            return _numbered(
                users, torch.stack([rows.items.repeat(per_row), negatives], dim=1), rows.labels.repeat(per_row)
            )
        labels = torch.cat([rows.labels, rows.labels.new_zeros(len(users))])
        return _numbered(torch.cat([rows.users, users]), torch.cat([rows.items, negatives]), labels)

    @cached_property
    def _seen(self) -> Tensor:
        return (self.data.batch.users * self.data.item_num + self.data.batch.items).sort().values

    def _unseen_items(self, users: Tensor) -> Tensor:
        """Redraws are bounded, because a user may have seen everything."""
        items, pending = torch.empty_like(users), torch.arange(len(users), device=users.device)
        for _ in range(_REDRAWS):
            items[pending] = torch.randint_like(pending, 1, self.data.item_num)
            pairs = users[pending] * self.data.item_num + items[pending]
            pending = pending[look_up(self._seen, pairs)[1]]
        return items


def _numbered(users: Tensor, items: Tensor, labels: Tensor) -> Batch:
    return Batch(users, items, labels, torch.arange(len(users), device=users.device))
