"""Invariant preference learning (Wang et al., 2022)."""

import torch
from torch import Tensor, nn

from recbole_lcdr.bridge.config import Config
from recbole_lcdr.bridge.dataset import Batch, Dataset
from recbole_lcdr.models.mf import MF
from recbole_lcdr.nn.table import Table
from recbole_lcdr.nn.terms import Factors

_ROWS_PER_CHUNK = 2**14


class InvPref(MF):
    """Rows are clustered into environments; only the preference that does not reveal the environment ranks."""

    environments: Tensor

    def __init__(self, config: Config, dataset: Dataset) -> None:
        super().__init__(config, dataset)
        size, n_environments = config["embedding_size"], config["environments"]
        self.variant = Factors(self.n_users, self.n_items, size)
        self.environment_table = Table(n_environments, size + 1)  # t_k, then β_k.
        self.classifier = nn.Linear(size, n_environments)
        nn.init.xavier_uniform_(self.classifier.weight)
        self.register_buffer("environments", torch.randint(n_environments, (dataset.rows_per_epoch,)))

    def scores_by_environment(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """The invariant score, p ⊙ q, and the [rows, environments] scores."""
        products = self.factors.products(batch.users, batch.items)
        invariant = products.sum(dim=1)
        # The two bias columns count in full in every environment.
        scales = nn.functional.pad(self.environment_table.weight[:, :-1], (1, 1), value=1.0)
        variant = self.variant.products(batch.users, batch.items) @ scales.T + self.environment_table.weight[:, -1]
        return invariant, products[:, 1:-1], invariant[:, None] + variant

    def loss(self, batch: Batch) -> Tensor:
        environments = self.environments[batch.rows]
        invariant, products, scores = self.scores_by_environment(batch)
        # The value of `products` with its gradient reversed: the factors learn to defeat the classifier.
        reversed_products = 2 * products.detach() - products
        return (
            self.config["invariant_weight"] * (invariant - batch.labels).square().mean()
            + self.config["environment_weight"]
            * (scores.gather(1, environments[:, None])[:, 0] - batch.labels).square().mean()
            + nn.functional.cross_entropy(self.classifier(reversed_products), environments)
        )

    @torch.no_grad()
    def end_epoch(self, epoch: int, rows: Batch) -> None:
        if epoch % self.config["reassign_interval"] == 0:
            for chunk in map(rows.take, rows.rows.split(_ROWS_PER_CHUNK)):
                errors = (self.scores_by_environment(chunk)[2] - chunk.labels[:, None]).square()
                self.environments[chunk.rows] = errors.argmin(dim=1)
