"""The most liked items, for everyone."""

import torch
from torch import Tensor

from recbole_lcdr.bridge.config import Config
from recbole_lcdr.bridge.dataset import Dataset
from recbole_lcdr.models.base import DebiasModel, Sweep


class Popularity(DebiasModel):
    """Scores an item by its number of positive training rows."""

    likes: Tensor
    predicts_label = False

    def __init__(self, config: Config, dataset: Dataset) -> None:
        super().__init__(config, dataset)
        self.register_buffer("likes", torch.bincount(dataset.batch.items, dataset.batch.labels, self.n_items).float())

    def user_vectors(self, users: Tensor) -> Tensor:
        return self.likes.new_ones(len(users), 1)

    def item_vectors(self, items: Tensor) -> Tensor:
        return self.likes[items, None]

    def sweeps(self) -> list[Sweep]:
        return []
