"""IPS for multifactorial bias (Huang et al., 2024)."""

import logging

import torch
from torch import Tensor

from recbole_lcdr.bridge.training_data import Batch, TrainingData
from recbole_lcdr.models.weighted import WeightedMF
from recbole_lcdr.nn.propensity import multifactorial_weights
from recbole_lcdr.settings.methods import MulfactSettings
from recbole_lcdr.training.sweeps import Sweep

_MOST_LEVELS = 20
logger = logging.getLogger(__name__)


class MulfactIPS(WeightedMF):
    """The propensity depends on item and rating together; users and items are updated in turn."""

    settings: MulfactSettings

    def estimate_weights(self, train: TrainingData, sample: TrainingData) -> None:
        super().estimate_weights(train, sample)  # It refuses a sample that lacks likes or dislikes.
        log_levels, sample_levels = _rating_levels(train, sample)
        n_levels = int(sample_levels.max()) + 1
        by_item_and_level = multifactorial_weights(
            self._counts(train.batch.items, log_levels, n_levels),
            self._counts(sample.batch.items, sample_levels, n_levels),
            self.density,
            (self.settings.log_smoothing, self.settings.random_smoothing),
            self.settings.propensity_ceiling,
        )
        weights = by_item_and_level[train.batch.items - 1, log_levels]
        self.weigh_rows(weights / weights.mean())

    def weights(self, batch: Batch) -> Tensor:
        return self.times_row_weights(batch, torch.ones_like(batch.labels))

    def sweeps(self) -> list[Sweep]:
        # An optimiser each, so that momentum and decay do not move the side that rests.
        return [Sweep([self.step(self.factors.users)]), Sweep([self.step(self.factors.items)])]

    def _counts(self, items: Tensor, levels: Tensor, n_levels: int) -> Tensor:
        """[items, levels], without the padding item."""
        cells = (items - 1) * n_levels + levels
        return torch.bincount(cells, minlength=(self.n_items - 1) * n_levels).view(-1, n_levels)


def _rating_levels(train: TrainingData, sample: TrainingData) -> tuple[Tensor, Tensor]:
    """For the rows of each, the rank of their rating among all ratings."""
    ratings = torch.tensor((train.rows + sample.rows).ratings, device=train.device)
    values, levels = ratings.unique(return_inverse=True)
    log_levels, sample_levels = levels.split([len(train), len(sample)])
    if len(values) > _MOST_LEVELS or len(sample_levels.unique()) < len(values):
        logger.warning("Mulfact-IPS: the randomised sample does not cover the ratings; using like and dislike.")
        return train.batch.labels.long(), sample.batch.labels.long()
    return log_levels, sample_levels
