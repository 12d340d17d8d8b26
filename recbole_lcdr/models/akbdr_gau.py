"""Adaptive kernel balancing with Gaussian kernels (Li et al., 2024), reconstructed from its objective."""

import torch
from recbole.config import Config
from recbole.data.dataset import Dataset
from torch import Tensor

from recbole_lcdr.bridge.training_data import Batch, TrainingData
from recbole_lcdr.models.dr_jl import DRJL
from recbole_lcdr.nn.table import rows_of
from recbole_lcdr.nn.terms import Factors
from recbole_lcdr.settings.methods import AKBDRSettings
from recbole_lcdr.training.sweeps import Step, Sweep

_SMALL_SIZE = 4  # Of the two helper MFs.
_FEATURE_EPOCHS, _FEATURE_LEARNING_RATE = 20, 0.01
_CENTRES, _RIDGE = 64, 0.001


class AKBDRGau(DRJL):
    """Doubly robust learning with weights under which logged pairs resemble all pairs.

    Attributes:
        feature_model: A small MF, trained first. Its standardised factors say how alike two pairs are.
        weight_model: A small MF whose sigmoid scales each row's inverse propensity.
    """

    settings: AKBDRSettings
    user_features: Tensor
    item_features: Tensor

    def __init__(self, config: Config, dataset: Dataset) -> None:
        super().__init__(config, dataset)
        self.feature_model = Factors(self.n_users, self.n_items, _SMALL_SIZE)
        self.weight_model = Factors(self.n_users, self.n_items, _SMALL_SIZE)
        self.register_buffer("user_features", torch.zeros(self.n_users, _SMALL_SIZE))
        self.register_buffer("item_features", torch.zeros(self.n_items, _SMALL_SIZE))

    def warm_up(self) -> list[Sweep]:
        def error(batch: Batch) -> Tensor:
            return (self.feature_model(batch.users, batch.items) - batch.labels).square().mean()

        return [Sweep([Step([self.feature_model], error, _FEATURE_LEARNING_RATE)])] * _FEATURE_EPOCHS

    @torch.no_grad()
    def prepare(self, train: TrainingData, valid: TrainingData) -> TrainingData:
        self.user_features[1:] = _standardised(self.feature_model.users.weight[1:, :-1])
        self.item_features[1:] = _standardised(self.feature_model.items.weight[1:, 1:])
        return super().prepare(train, valid)

    def shares(self, batch: Batch) -> Tensor:
        """v: the rows' weights, which are positive and sum to 1."""
        log_gates = torch.nn.functional.logsigmoid(self.weight_model(batch.users, batch.items))
        return torch.softmax(log_gates + super().weights(batch).log(), dim=0)

    @torch.no_grad()
    def weights(self, batch: Batch) -> Tensor:
        return self.shares(batch) * len(batch) / self.density

    def imbalances(self, batch: Batch, shares: Tensor) -> Tensor:
        """τ: for a few kernel functions, their weighted mean over the batch less their mean over all pairs."""
        with torch.no_grad():
            logged, everywhere = self._features(batch.users, batch.items), self._features(*self.uniform_pairs(batch))
            centres = everywhere[:_CENTRES]
            kernels = self._kernel(logged, centres)
            kept = self._most_telling(batch, kernels)
            targets = self._kernel(everywhere, centres[kept]).mean(dim=0)
        return shares @ kernels.index_select(1, kept) - targets

    def balance_loss(self, batch: Batch) -> Tensor:
        """What the weight model minimises: the weights' negative entropy, plus the imbalance that they leave."""
        shares = self.shares(batch)
        excess = (self.imbalances(batch, shares).abs() - self.settings.balance_tolerance).relu()
        negative_entropy = (shares * shares.clamp(min=1e-30).log()).sum()
        return negative_entropy + self.settings.balance_weight * excess.sum()

    def sweeps(self) -> list[Sweep]:
        rates = self.settings.balance_learning_rate, self.settings.balance_weight_decay
        every = self.settings.batches_per_balance_step(len(self.data))
        return [Sweep([Step([self.weight_model], self.balance_loss, *rates, every=every), *self.joint_steps()])]

    def _most_telling(self, batch: Batch, kernels: Tensor) -> Tensor:
        """The columns of ``kernels`` with the largest coefficients in a ridge regression of the current error."""
        prior = super().weights(batch)
        weighted = kernels.T * (prior / prior.sum())
        ridge = _RIDGE * torch.eye(len(weighted), device=kernels.device)
        coefficients = torch.linalg.solve_ex(weighted @ kernels + ridge, weighted @ self.error_gaps(batch)).result
        return coefficients.abs().topk(min(self.settings.balance_functions, len(weighted))).indices

    def _features(self, users: Tensor, items: Tensor) -> Tensor:
        return torch.cat([rows_of(self.user_features, users), rows_of(self.item_features, items)], dim=1)

    def _kernel(self, points: Tensor, centres: Tensor) -> Tensor:
        return torch.cdist(points, centres).square_().mul_(-self.settings.kernel_scale).exp_()


def _standardised(factors: Tensor) -> Tensor:
    return (factors - factors.mean(dim=0)) / factors.std(dim=0, correction=0).clamp(min=1e-8)
