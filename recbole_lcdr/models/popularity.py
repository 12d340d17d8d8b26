"""The most liked items, for everyone."""

import torch
from recbole.config import Config
from recbole.data.dataset import Dataset
from torch import Tensor

from recbole_lcdr.models.impersonal import ImpersonalModel


class Popularity(ImpersonalModel):
    """Scores an item by its number of positive training rows."""

    likes: Tensor
    predicts_label = False

    def __init__(self, config: Config, dataset: Dataset) -> None:
        super().__init__(config, dataset)
        log = self.data.batch
        self.register_buffer("likes", torch.bincount(log.items, log.labels, self.n_items).float())

    def item_vectors(self, items: Tensor) -> Tensor:
        return self.likes[items, None]
