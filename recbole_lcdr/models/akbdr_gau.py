"""Adaptive kernel balancing with Gaussian kernels (Li et al., 2024), reconstructed from its objective."""

import torch
from torch import Tensor

from recbole_lcdr.bridge.config import Config
from recbole_lcdr.bridge.dataset import Batch, Dataset
from recbole_lcdr.models.base import Step, Sweep
from recbole_lcdr.models.weighted import DoublyRobustMF
from recbole_lcdr.nn.terms import Factors

_SMALL_SIZE = 4
_FEATURE_EPOCHS, _FEATURE_LEARNING_RATE = 20, 0.01
_CENTRES, _RIDGE = 64, 0.001


class AKBDRGau(DoublyRobustMF):
    """Doubly robust learning with weights under which logged pairs resemble all pairs."""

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
    def prepare(self, train: Dataset, valid: Dataset) -> Dataset:
        for features, factors in (
            (self.user_features, self.feature_model.users.weight[1:, :-1]),
            (self.item_features, self.feature_model.items.weight[1:, 1:]),
        ):
            features[1:] = (factors - factors.mean(dim=0)) / factors.std(dim=0, correction=0).clamp(min=1e-8)
        return super().prepare(train, valid)

    def shares(self, batch: Batch) -> Tensor:
        """v: the rows' weights, which are positive and sum to 1."""
        log_gates = torch.nn.functional.logsigmoid(self.weight_model(batch.users, batch.items))
        return torch.softmax(log_gates + super().weights(batch).log(), dim=0)

    @torch.no_grad()
    def weights(self, batch: Batch) -> Tensor:
        return self.shares(batch) * len(batch) / self.density

    def imbalances(self, batch: Batch, shares: Tensor) -> Tensor:
        """τ, for the kernel functions that best explain the current error."""
        with torch.no_grad():
            logged, everywhere = self._features(batch.users, batch.items), self._features(*self.uniform_pairs(batch))
            centres = everywhere[:_CENTRES]
            kernels = self._kernel(logged, centres)
            prior = super().weights(batch)
            weighted = kernels.T * (prior / prior.sum())
            ridge = _RIDGE * torch.eye(len(centres), device=kernels.device)
            coefficients = torch.linalg.solve_ex(weighted @ kernels + ridge, weighted @ self.error_gaps(batch)).result
            kept = coefficients.abs().topk(min(self.config["balance_functions"], len(centres))).indices
            targets = self._kernel(everywhere, centres[kept]).mean(dim=0)
        return shares @ kernels[:, kept] - targets

    def balance_loss(self, batch: Batch) -> Tensor:
        shares = self.shares(batch)
        excess = (self.imbalances(batch, shares).abs() - self.config["balance_tolerance"]).relu()
        return (shares * shares.clamp(min=1e-30).log()).sum() + self.config["balance_weight"] * excess.sum()

    def sweeps(self) -> list[Sweep]:
        rates = self.config["balance_learning_rate"], self.config["balance_weight_decay"]
        return [Sweep([Step([self.weight_model], self.balance_loss, *rates), *self.joint_steps()])]

    def _features(self, users: Tensor, items: Tensor) -> Tensor:
        return torch.cat([self.user_features.index_select(0, users), self.item_features.index_select(0, items)], dim=1)

    def _kernel(self, points: Tensor, centres: Tensor) -> Tensor:
        return torch.cdist(points, centres).square_().mul_(-self.config["kernel_scale"]).exp_()
