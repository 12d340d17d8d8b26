"""Learning to debias (Chen et al., 2021)."""

import torch
from recbole.config import Config
from recbole.data.dataset import Dataset
from torch import Tensor, nn

from recbole_lcdr.bridge.training_data import Batch
from recbole_lcdr.models.randomized import RandomizedMF
from recbole_lcdr.nn.table import Table, rows_of
from recbole_lcdr.settings.methods import AutoDebiasSettings
from recbole_lcdr.training.sweeps import Step, Sweep

_LARGEST_LOG_WEIGHT = 3.0
_BATCHES_PER_META_STEP = 2


class PairWeights(nn.Module):
    """exp(a number for the user + one for the item + one for the label), kept within e^±3. All start at 1."""

    def __init__(self, n_users: int, n_items: int) -> None:
        super().__init__()
        self.users, self.items = Table(n_users, 1, scale=0), Table(n_items, 1, scale=0)
        self.labels = nn.Parameter(torch.zeros(2))

    def forward(self, rows: Batch) -> Tensor:
        by_label = torch.lerp(self.labels[0], self.labels[1], rows.labels)
        logs = (self.users(rows.users) + self.items(rows.items))[:, 0] + by_label
        return (_LARGEST_LOG_WEIGHT * nn.functional.softsign(logs / _LARGEST_LOG_WEIGHT)).exp()


class Debiaser(nn.Module):
    """φ: a weight for logged rows, and a weight and an imputed label for all pairs."""

    def __init__(self, n_users: int, n_items: int, like_rate: Tensor) -> None:
        super().__init__()
        self.logged, self.imputed = PairWeights(n_users, n_items), PairWeights(n_users, n_items)
        self.label_logit = nn.Parameter(like_rate.cpu().logit(eps=0.05))


class AutoDebias(RandomizedMF):
    """MF on weighted and imputed rows. Weights and label are those whose step most helps on the randomised rows."""

    settings: AutoDebiasSettings

    def __init__(self, config: Config, dataset: Dataset) -> None:
        super().__init__(config, dataset)
        self.debiaser = Debiaser(self.n_users, self.n_items, self.data.batch.labels.mean())

    def debiased_rows(self, batch: Batch) -> tuple[Batch, Tensor]:
        """The batch followed by as many uniform pairs with the imputed label, and the weight of each."""
        uniform = self.uniform_rows(batch)
        imputed_labels = self.debiaser.label_logit.sigmoid().expand(len(uniform))
        rows = Batch.numbered(
            torch.cat([batch.users, uniform.users]),
            torch.cat([batch.items, uniform.items]),
            torch.cat([batch.labels, imputed_labels]),
        )
        imputed_weights = self.settings.imputation_weight * self.debiaser.imputed(uniform)
        return rows, torch.cat([self.debiaser.logged(batch), imputed_weights])

    def uniform_rows(self, batch: Batch) -> Batch:
        """As many pairs as ``batch`` has, drawn from all pairs."""
        users, items = (torch.randint_like(batch.users, 1, size) for size in (self.n_users, self.n_items))
        return Batch.numbered(users, items, torch.zeros_like(batch.labels))

    def loss(self, batch: Batch) -> Tensor:
        with torch.no_grad():
            rows, weights = self.debiased_rows(batch)
        return (weights * self.errors(rows)).sum() / len(batch)

    def meta_loss(self, batch: Batch) -> Tensor:
        """To first order, how a small step on ``loss`` would change the error on a sample of randomised rows.

        That is minus the inner product of the two gradients, which for MF needs no second derivatives.
        """
        rows, weights = self.debiased_rows(batch)
        with torch.no_grad():
            user_gradients, item_gradients = self._randomized_gradients(len(batch))
            by_user, by_item = self.factors.slopes(rows.users, rows.items)
            agreements = torch.linalg.vecdot(by_user, rows_of(user_gradients, rows.users))
            agreements += torch.linalg.vecdot(by_item, rows_of(item_gradients, rows.items))
            scores = self(rows.users, rows.items)
        return -(weights * (scores - rows.labels) * agreements).sum()

    def sweeps(self) -> list[Sweep]:
        steps = [self.step(self.factors)]
        if len(self.randomized):
            rates = self.settings.meta_learning_rate, self.settings.meta_weight_decay
            steps.insert(0, Step([self.debiaser], self.meta_loss, *rates, every=_BATCHES_PER_META_STEP))
        return [Sweep(steps)]

    def randomized_sample(self, size: int) -> Batch:
        """Randomised rows, drawn with replacement."""
        return self.randomized.batch.take(torch.randint(len(self.randomized), (size,), device=self.data.device))

    def _randomized_gradients(self, size: int) -> list[Tensor]:
        """The gradient of half the summed squared error on a sample, by the user table and by the item table."""
        sample = self.randomized_sample(size)
        residuals = (self(sample.users, sample.items) - sample.labels)[:, None]
        by_user, by_item = self.factors.slopes(sample.users, sample.items)
        return [
            torch.zeros_like(self.factors.users.weight).index_add_(0, sample.users, by_user.mul_(residuals)),
            torch.zeros_like(self.factors.items.weight).index_add_(0, sample.items, by_item.mul_(residuals)),
        ]
