"""IPS for multifactorial bias (Huang et al., 2024)."""

import logging

import torch
from torch import Tensor

from recbole_lcdr.bridge.config import Config
from recbole_lcdr.bridge.dataset import Batch, Dataset
from recbole_lcdr.models.base import Sweep
from recbole_lcdr.models.weighted import WeightedMF
from recbole_lcdr.nn.propensity import multifactorial_weights

_MOST_LEVELS = 20
logger = logging.getLogger(__name__)


class MulfactIPS(WeightedMF):
    """The propensity depends on item and rating together; users and items are updated in turn."""

    row_weights: Tensor

    def __init__(self, config: Config, dataset: Dataset) -> None:
        super().__init__(config, dataset)
        self.register_buffer("row_weights", torch.ones(len(dataset)), persistent=False)

    def estimate_weights(self, train: Dataset, sample: Dataset) -> None:
        super().estimate_weights(train, sample)
        ratings = torch.cat([torch.tensor(part.rows.ratings, device=self.device) for part in (train, sample)])
        values, levels = ratings.unique(return_inverse=True)
        if len(values) > _MOST_LEVELS or len(levels[len(train) :].unique()) < len(values):
            logger.warning("Mulfact-IPS: the randomised sample does not cover the ratings; using like and dislike.")
            levels = torch.cat([train.batch.labels, sample.batch.labels]).long()
        n_levels = int(levels.max()) + 1
        cells = ((torch.cat([train.batch.items, sample.batch.items]) - 1) * n_levels + levels).split(
            [len(train), len(sample)]
        )
        log_counts, random_counts = (
            torch.bincount(part, minlength=(self.n_items - 1) * n_levels).view(-1, n_levels) for part in cells
        )
        smoothing = (self.config["log_smoothing"], self.config["random_smoothing"])
        table = multifactorial_weights(
            log_counts, random_counts, self.density, smoothing, self.config["propensity_ceiling"]
        )
        weights = table.flatten()[cells[0]]
        self.row_weights.copy_(weights / weights.mean())

    def weights(self, batch: Batch) -> Tensor:
        return self.row_weights[batch.rows]

    def sweeps(self) -> list[Sweep]:
        # An optimiser each, so that momentum and decay do not move the side that rests.
        return [Sweep([self.step(self.factors.users)]), Sweep([self.step(self.factors.items)])]
