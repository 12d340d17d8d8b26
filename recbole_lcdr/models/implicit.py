"""The bases of the methods that were made for clicks: they set likes against unseen items, and ignore dislikes."""

from collections.abc import Callable
from typing import ClassVar, Self

import torch
from recbole.config import Config
from recbole.data.dataset import Dataset
from torch import Tensor

from recbole_lcdr.bridge.training_data import Batch, TrainingData
from recbole_lcdr.errors import DataError
from recbole_lcdr.models.base import DebiasModel
from recbole_lcdr.nn.table import Table
from recbole_lcdr.settings.methods import MFSettings
from recbole_lcdr.training.batches import EpochRows

_START_NORM = 0.3


class ImplicitModel(DebiasModel):
    """Trains on the likes and on sampled dislikes.

    Attributes:
        popularity: Each item's likes, as a share of the most liked item's. An item without any counts as having one.
    """

    settings: MFSettings
    popularity: Tensor
    predicts_label = False

    def __init__(self, config: Config, dataset: Dataset) -> None:
        super().__init__(config, dataset)
        self.likes = self.data.positives()
        if not len(self.likes):
            raise DataError(f"{self.config.model} learns from likes, and the log has none. Lower positive_threshold.")
        counts = torch.bincount(self.likes.batch.items, minlength=self.n_items).clamp(min=1)
        self.register_buffer("popularity", counts / counts.max(), persistent=False)

    def epoch_rows(self) -> EpochRows:
        return EpochRows(self.likes)

    def triples(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """Users, an item that each likes, and one that each has not liked, from a batch of ``EpochTriples``."""
        if batch.items.dim() == 1:  # RecBole's own trainer gives labelled pairs.
            is_like = batch.labels > 0
            users = batch.users[is_like]
            return users, batch.items[is_like], torch.randint_like(users, 1, self.n_items)
        n_sampled = batch.items.shape[1] - 1
        return batch.users.repeat(n_sampled), batch.items[:, 0].repeat(n_sampled), batch.items[:, 1:].T.flatten()


class AdjustedModel(ImplicitModel):
    """Learns the effect of popularity apart from taste. Validation then chooses how much of it the score keeps.

    Attributes:
        adjustments: The values that validation chooses among. Training stops early on the first.
        adjustment: The chosen one. Its meaning is the subclass's.
    """

    adjustments: ClassVar[tuple[float, ...]]
    adjustment: Tensor

    def __init__(self, config: Config, dataset: Dataset) -> None:
        super().__init__(config, dataset)
        self.register_buffer("adjustment", torch.tensor(self.adjustments[0]))

    def tables(self, width: int) -> tuple[Table, Table]:
        """Vectors for the users and for the items. They have no biases: an item's would learn its popularity."""
        # Without biases, vectors as short as MF's first ones take many epochs to learn anything.
        scale = _START_NORM * (3 / width) ** 0.5
        return Table(self.n_users, width, scale), Table(self.n_items, width, scale)

    def calibrate(self, validate: Callable[[], float]) -> None:
        def score_with(adjustment: float) -> float:
            self.adjustment.fill_(adjustment)
            return validate()

        self.adjustment.fill_(max(self.adjustments, key=score_with))

    def carry_over(self, validated: Self, held_out: TrainingData) -> None:
        self.adjustment.copy_(validated.adjustment)
