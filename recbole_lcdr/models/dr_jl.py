"""Doubly robust joint learning (Wang et al., 2019)."""

import torch
from recbole.config import Config
from recbole.data.dataset import Dataset
from torch import Tensor

from recbole_lcdr.bridge.training_data import Batch
from recbole_lcdr.models.weighted import WeightedMF
from recbole_lcdr.nn.terms import Factors
from recbole_lcdr.settings.methods import DRSettings
from recbole_lcdr.training.sweeps import Step, Sweep


class DRJL(WeightedMF):
    """Adds a second MF, g, that learns the residual y − s and so imputes the error of pairs outside the log.

    Each batch gets one step of g and then one of the score s.
    """

    settings: DRSettings

    def __init__(self, config: Config, dataset: Dataset) -> None:
        super().__init__(config, dataset)
        self.imputation = Factors(self.n_users, self.n_items, self.settings.embedding_size)

    def uniform_pairs(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Users and items drawn from all pairs, in proportion to the size of ``batch``."""
        shape, device = (self.settings.pairs_per_row(len(self.data)) * len(batch),), batch.users.device
        users = torch.randint(1, self.n_users, shape, device=device)
        return users, torch.randint(1, self.n_items, shape, device=device)

    def imputed_errors(self, scores: Tensor, users: Tensor, items: Tensor) -> Tensor:
        """ê, whose value is g² and whose gradient pulls the score towards s + g."""
        with torch.no_grad():
            targets = scores + self.imputation(users, items)
        return (scores - targets).square()

    def error_gaps(self, batch: Batch) -> Tensor:
        """e − ê on logged rows."""
        scores = self(batch.users, batch.items)
        return (scores - batch.labels).square() - self.imputed_errors(scores, batch.users, batch.items)

    def imputation_errors(self, batch: Batch) -> Tensor:
        """The squared error of g on logged rows."""
        with torch.no_grad():
            residuals = batch.labels - self(batch.users, batch.items)
        return (self.imputation(batch.users, batch.items) - residuals).square()

    def imputation_loss(self, batch: Batch) -> Tensor:
        """What g minimises."""
        return (self.weights(batch) * self.imputation_errors(batch)).mean()

    def loss(self, batch: Batch) -> Tensor:
        users, items = self.uniform_pairs(batch)
        imputed = self.imputed_errors(self(users, items), users, items).mean()
        # Dividing by the density puts both terms on the scale of the IPS loss; without it the estimate is biased.
        return imputed / self.density + (self.weights(batch) * self.error_gaps(batch)).mean()

    def joint_steps(self) -> list[Step]:
        """The step of g, and that of s."""
        rates = self.settings.imputation_learning_rate, self.settings.imputation_weight_decay
        return [Step([self.imputation], self.imputation_loss, *rates), self.step(self.factors)]

    def sweeps(self) -> list[Sweep]:
        return [Sweep(self.joint_steps())]
