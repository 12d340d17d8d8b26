"""Causal embeddings (Bonner and Vasile, 2018)."""

import torch
from recbole.config import Config
from recbole.data.dataset import Dataset
from torch import Tensor, nn

from recbole_lcdr.bridge.training_data import Batch, TrainingData
from recbole_lcdr.models.mf_combined import MFCombined
from recbole_lcdr.nn.table import Table
from recbole_lcdr.settings.methods import CausESettings


class CausE(MFCombined):
    """An item has one vector for the log and one for random exposure, tied by a penalty on their difference.

    The second vector, which ranks, is kept as the first plus a shift.
    """

    settings: CausESettings
    randomized_counts: Tensor

    def __init__(self, config: Config, dataset: Dataset) -> None:
        super().__init__(config, dataset)
        self.shifts = Table(self.n_items, self.settings.embedding_size + 1, scale=0)  # Of [b_i, q].
        self.register_buffer("randomized_counts", torch.zeros(self.n_items))

    def prepare(self, train: TrainingData, valid: TrainingData) -> TrainingData:
        left = super().prepare(train, valid)
        self.randomized_counts.copy_(torch.bincount(self.randomized.batch.items, minlength=self.n_items))
        return left

    def item_vectors(self, items: Tensor) -> Tensor:
        return super().item_vectors(items) + nn.functional.pad(self.shifts(items), (0, 1))

    def loss(self, batch: Batch) -> Tensor:
        past_log = batch.rows - len(self.data)
        randomized = ((past_log >= 0) & (past_log < len(self.randomized))).nonzero()[:, 0]
        users, items = batch.users[randomized], batch.items[randomized]
        shifts = self.shifts(items)
        changes = shifts[:, 0] + torch.linalg.vecdot(self.factors.users(users)[:, :-1], shifts[:, 1:])
        scores = self.factors(batch.users, batch.items).index_add(0, randomized, changes)
        # Shared out among an item's rows, so that each item pays its penalty once in an epoch.
        penalties = shifts.square().sum(dim=1) / self.randomized_counts[items]
        errors = (scores - batch.labels).square()
        return (errors.sum() + self.settings.discrepancy_weight * penalties.sum()) / len(batch)
