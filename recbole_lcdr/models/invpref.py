"""Invariant preference learning (Wang et al., 2022)."""

from typing import NamedTuple

import torch
from recbole.config import Config
from recbole.data.dataset import Dataset
from torch import Tensor, nn

from recbole_lcdr.bridge.training_data import Batch
from recbole_lcdr.models.mf import MF
from recbole_lcdr.nn.table import Table
from recbole_lcdr.nn.terms import Factors
from recbole_lcdr.settings.methods import InvPrefSettings

_ROWS_PER_CHUNK = 2**12


class Preferences(NamedTuple):
    """What InvPref makes of some rows."""

    invariant: Tensor  # The score that ranks.
    products: Tensor  # [rows, factors]: p ⊙ q, which must not reveal the environment.
    by_environment: Tensor  # [rows, environments]: the score that each environment would give.


class InvPref(MF):
    """Rows are clustered into environments; only the preference that does not reveal the environment ranks."""

    settings: InvPrefSettings
    environments: Tensor  # That of each row of an epoch.

    def __init__(self, config: Config, dataset: Dataset) -> None:
        super().__init__(config, dataset)
        size, n_environments = self.settings.embedding_size, self.settings.environments
        self.variant = Factors(self.n_users, self.n_items, size)
        self.environment_table = Table(n_environments, size + 1)  # t_k, then β_k.
        self.classifier = nn.Linear(size, n_environments)
        nn.init.xavier_uniform_(self.classifier.weight)
        self.register_buffer("environments", torch.randint(n_environments, (self.data.rows_per_epoch,)))

    def preferences(self, batch: Batch) -> Preferences:
        """The rows' scores, with and without each environment's part."""
        products = self.factors.products(batch.users, batch.items)
        invariant = products.sum(dim=1)
        # The two bias columns count in full in every environment.
        scales = nn.functional.pad(self.environment_table.weight[:, :-1], (1, 1), value=1.0)
        variant = self.variant.products(batch.users, batch.items) @ scales.T + self.environment_table.weight[:, -1]
        return Preferences(invariant, products[:, 1:-1], invariant[:, None] + variant)

    def loss(self, batch: Batch) -> Tensor:
        environments = self.environments.index_select(0, batch.rows)
        invariant, products, by_environment = self.preferences(batch)
        # The value of `products` with its gradient reversed: the factors learn to defeat the classifier.
        reversed_products = 2 * products.detach() - products
        invariant_error = (invariant - batch.labels).square().mean()
        environment_error = (by_environment.gather(1, environments[:, None])[:, 0] - batch.labels).square().mean()
        return (
            self.settings.invariant_weight * invariant_error
            + self.settings.environment_weight * environment_error
            + nn.functional.cross_entropy(self.classifier(reversed_products), environments)
        )

    @torch.no_grad()
    def end_epoch(self, epoch: int, rows: Batch) -> None:
        """Now and then, move each row to the environment that explains it best."""
        if epoch % self.settings.reassign_interval:
            return
        for chunk in map(rows.take, rows.rows.split(_ROWS_PER_CHUNK)):
            errors = (self.preferences(chunk).by_environment - chunk.labels[:, None]).square()
            self.environments[chunk.rows] = errors.argmin(dim=1)
