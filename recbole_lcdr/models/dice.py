"""Disentangling interest and conformity (Zheng et al., 2021)."""

import torch
from recbole.config import Config
from recbole.data.dataset import Dataset
from torch import Tensor
from torch.nn.functional import softplus

from recbole_lcdr.bridge.training_data import Batch
from recbole_lcdr.models.implicit import AdjustedModel
from recbole_lcdr.settings.methods import DICESettings
from recbole_lcdr.training.batches import EpochRows, EpochTriples

_DECAY_PER_EPOCH = 0.9


class DICE(AdjustedModel):
    """Half of each vector is interest and half is conformity; each half learns from the triples that reveal it.

    Whoever likes an item and not a more popular one has done so out of interest. The score is interest plus
    adjustment times conformity.
    """

    settings: DICESettings
    adjustments = (1.0, 0.5, 0.25, 0.0)
    cause_weight: Tensor

    def __init__(self, config: Config, dataset: Dataset) -> None:
        super().__init__(config, dataset)
        width = self.settings.embedding_size + self.settings.embedding_size % 2
        self.users, self.items = self.tables(width)
        self.register_buffer("cause_weight", torch.tensor(self.settings.cause_weight))

    def user_vectors(self, users: Tensor) -> Tensor:
        return self.users(users)

    def item_vectors(self, items: Tensor) -> Tensor:
        interest, conformity = self.items(items).chunk(2, dim=1)
        return torch.cat([interest, self.adjustment * conformity], dim=1)

    def epoch_rows(self) -> EpochRows:
        return EpochTriples(self.likes)

    def loss(self, batch: Batch) -> Tensor:
        users, liked, unseen = self.triples(batch)
        user_rows, liked_rows, unseen_rows = self.users(users), self.items(liked), self.items(unseen)
        # By how much the liked item leads on each cause.
        interest, conformity = (user_rows * (liked_rows - unseen_rows)).unflatten(1, (2, -1)).sum(dim=2).unbind(dim=1)
        against_crowd = self.popularity.index_select(0, liked) < self.popularity.index_select(0, unseen)
        causes = torch.where(against_crowd, softplus(-interest) + softplus(conformity), softplus(-conformity))
        distances = _distance_of_halves(user_rows) + _distance_of_halves(liked_rows)
        losses = softplus(-interest - conformity) + self.cause_weight * causes
        return (losses - self.settings.separation_weight * distances).sum() / len(batch)

    def end_epoch(self, epoch: int, rows: Batch) -> None:
        self.cause_weight.mul_(_DECAY_PER_EPOCH)  # The paper's curriculum.


def _distance_of_halves(rows: Tensor) -> Tensor:
    interest, conformity = rows.chunk(2, dim=1)
    return (interest - conformity).abs().mean(dim=1)
