"""The bases of the methods that weight rows by a propensity estimated from randomised rows."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from recbole_lcdr.bridge.config import Config
from recbole_lcdr.bridge.dataset import Batch, Dataset
from recbole_lcdr.errors import DataError
from recbole_lcdr.models.base import Step, Sweep
from recbole_lcdr.models.mf import MF
from recbole_lcdr.nn.propensity import Adversary, naive_bayes_weights
from recbole_lcdr.nn.terms import Factors


class WeightedMF(MF):
    """MF on weighted errors. The weights come from a sample of validation rows, which then leaves validation."""

    label_weights: Tensor

    def __init__(self, config: Config, dataset: Dataset) -> None:
        if dataset.evaluation not in ("randomized", "presplit"):
            raise DataError(
                f"{config['model']} estimates propensities from randomised rows, and '{config['dataset']}' has none. "
                "Convert it with --randomized=FILE, or choose a model that can do without, such as LCDR."
            )
        super().__init__(config, dataset)
        self.density = dataset.density
        self.adversary: Adversary | None = None
        self.register_buffer("label_weights", torch.ones(2))

    def prepare(self, train: Dataset, valid: Dataset) -> Dataset:
        order = np.random.default_rng(self.config["split_seed"]).permutation(len(valid))
        size = round(self.config["propensity_share"] * len(valid))
        self.estimate_weights(train, valid.with_rows(valid.rows[order[:size]]))
        return valid.with_rows(valid.rows[np.sort(order[size:])])

    def estimate_weights(self, train: Dataset, sample: Dataset) -> None:
        self.label_weights.copy_(naive_bayes_weights(train.batch.labels, sample.batch.labels, self.density))
        if self.adversary is not None:
            self.adversary.start_from(self.label_weights)

    def weights(self, batch: Batch) -> Tensor:
        if self.adversary is not None:
            return self.adversary(batch.items, batch.labels).detach()
        return self.label_weights[batch.labels.long()]

    def loss(self, batch: Batch) -> Tensor:
        return (self.weights(batch) * self.errors(batch)).mean()

    def sweeps(self) -> list[Sweep]:
        return [Sweep([self.step(self.factors)])]

    def ascent(self, cost: Callable[[Batch], Tensor]) -> Sweep:
        """A pass in which only the adversary moves, to raise the weighted mean of ``cost``."""
        adversary = self.adversary
        assert adversary is not None

        def gain(batch: Batch) -> Tensor:
            with torch.no_grad():
                costs = cost(batch)
            return -(adversary(batch.items, batch.labels) * costs).mean()

        step = Step([adversary], gain, self.config["adversary_learning_rate"], after=adversary.confine)
        return Sweep([step], every=self.config["adversary_interval"], stream="adversary")


class DoublyRobustMF(WeightedMF):
    """Adds a second MF, g, that learns the residual y − s and so imputes the error of pairs outside the log."""

    def __init__(self, config: Config, dataset: Dataset) -> None:
        super().__init__(config, dataset)
        self.imputation = Factors(self.n_users, self.n_items, config["embedding_size"])

    def uniform_pairs(self, batch: Batch) -> tuple[Tensor, Tensor]:
        shape, device = (self.config["imputation_samples"] * len(batch),), batch.users.device
        return torch.randint(1, self.n_users, shape, device=device), torch.randint(
            1, self.n_items, shape, device=device
        )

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
        with torch.no_grad():
            residuals = batch.labels - self(batch.users, batch.items)
        return (self.imputation(batch.users, batch.items) - residuals).square()

    def loss(self, batch: Batch) -> Tensor:
        users, items = self.uniform_pairs(batch)
        imputed = self.imputed_errors(self(users, items), users, items).mean()
        # Dividing by the density puts both terms on the scale of the IPS loss; without it the estimate is biased.
        return imputed / self.density + (self.weights(batch) * self.error_gaps(batch)).mean()

    def joint_steps(self) -> list[Step]:
        impute = Step(
            [self.imputation],
            lambda batch: (self.weights(batch) * self.imputation_errors(batch)).mean(),
            self.config["imputation_learning_rate"],
            self.config["imputation_weight_decay"],
        )
        return [impute, self.step(self.factors)]

    def sweeps(self) -> list[Sweep]:
        return [Sweep(self.joint_steps())]
