"""What every method shares: a score that is one inner product, and a declared plan of training steps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, ClassVar, NamedTuple

import torch
from recbole.data.interaction import Interaction
from recbole.model.abstract_recommender import GeneralRecommender
from recbole.utils import InputType
from torch import Tensor, nn

from recbole_lcdr.bridge.config import Config
from recbole_lcdr.bridge.dataset import ROW_FIELD, Batch, Dataset
from recbole_lcdr.nn.autoencoders import Gaussian
from recbole_lcdr.nn.terms import side_by_side


@dataclass
class Step:
    """One Adam step on a batch, which moves only ``parts``. Steps with the same parts share an optimiser."""

    parts: Sequence[nn.Module]
    loss: Callable[[Batch], Tensor]
    learning_rate: float
    weight_decay: float = 0.0
    after: Callable[[], None] | None = None


@dataclass
class Sweep:
    """One pass over the training rows, taking ``steps`` in order on each batch."""

    steps: Sequence[Step]
    every: int = 1  # It runs in the epochs that are multiples of this.
    stream: str = "main"  # Sweeps on one stream see the same batches.


class LabelFit(NamedTuple):
    """How to fit a new user, for a model whose score is not itself a prediction of the label."""

    items: Tensor  # Their product with a user's vector predicts the target.
    target: Tensor  # The target is [label, rating, 1] times this.
    item_features: Tensor  # Their mean over a user's history is part of that user's vector.


class DebiasModel(GeneralRecommender):
    """A model whose score is ``user_vectors(users) · item_vectors(items)``.

    A subclass appends to ``terms`` and overrides ``loss``; evaluation, saving and serving then come for free. Its own
    settings and their default values go in ``defaults``.
    """

    input_type = InputType.POINTWISE
    defaults: ClassVar[dict[str, Any]] = {}
    uses_proxies = False  # Whether features alone can say something about a new user.
    stops_early = True

    def __init__(self, config: Config, dataset: Dataset) -> None:
        super().__init__(config, dataset)
        self.config = config
        self.terms: Any = nn.ModuleList()
        self.exposure_models: Any = nn.ModuleList()

    def user_vectors(self, users: Tensor) -> Tensor:
        return side_by_side(block for term in self.terms for block in term.user_blocks(users))

    def item_vectors(self, items: Tensor) -> Tensor:
        return side_by_side(block for term in self.terms for block in term.item_blocks(items))

    def forward(self, users: Tensor, items: Tensor) -> Tensor:
        own = type(self)
        if (own.user_vectors, own.item_vectors) == (DebiasModel.user_vectors, DebiasModel.item_vectors):
            return reduce(torch.add, (term(users, items) for term in self.terms))  # Spares joining the blocks.
        return (self.user_vectors(users) * self.item_vectors(items)).sum(dim=1)

    def errors(self, batch: Batch) -> Tensor:
        """Each row's squared error."""
        return nn.functional.mse_loss(self(batch.users, batch.items), batch.labels, reduction="none")

    def loss(self, batch: Batch) -> Tensor:
        return self.errors(batch).mean()

    def step(self, *parts: nn.Module, loss: Callable[[Batch], Tensor] | None = None) -> Step:
        """A step at the run's ``learning_rate`` and ``weight_decay``, by default on ``loss``."""
        return Step(parts, loss or self.loss, self.config["learning_rate"], self.config["weight_decay"])

    def sweeps(self) -> list[Sweep]:
        """The passes that make one epoch of phase two. By default one, which trains everything on ``loss``."""
        own = nn.ParameterList(self.parameters(recurse=False))
        return [Sweep([self.step(own, *(part for part in self.children() if part is not self.exposure_models))])]

    def warm_up(self) -> list[Sweep]:
        """Passes to run once, before phase two."""
        return []

    def take_posteriors(self, posteriors: list[Gaussian]) -> None:
        """Receive the posterior of each trained exposure model, with a row for every user but the padding."""

    def prepare(self, train: Dataset, valid: Dataset) -> Dataset:
        """Called just before phase two. Returns the validation rows that are left for early stopping."""
        return valid

    def end_epoch(self, epoch: int, rows: Batch) -> None:
        """Called after each epoch's sweeps, counting from 1, with that epoch's rows."""

    def validation_scores(self) -> Tensor | None:
        """A model that fits weights to validation rows returns each row's score with its user left out of that fit."""
        return None

    def label_fit(self) -> LabelFit | None:
        return None

    def calculate_loss(self, interaction: Interaction) -> Tensor:
        users, items = interaction[self.USER_ID], interaction[self.ITEM_ID]
        rows = interaction.interaction.get(ROW_FIELD, torch.arange(len(users), device=users.device))
        return self.loss(Batch(users, items, interaction[self.config["LABEL_FIELD"]], rows))

    def predict(self, interaction: Interaction) -> Tensor:
        return self(interaction[self.USER_ID], interaction[self.ITEM_ID])

    def full_sort_predict(self, interaction: Interaction) -> Tensor:
        users = interaction[self.USER_ID]
        return (self.user_vectors(users) @ self.item_vectors(torch.arange(self.n_items, device=users.device)).T).view(
            -1
        )
