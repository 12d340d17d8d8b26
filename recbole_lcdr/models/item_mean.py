"""Each item's like rate, for everyone."""

import logging

import torch
from recbole.config import Config
from recbole.data.dataset import Dataset
from torch import Tensor

from recbole_lcdr.bridge.training_data import Batch, TrainingData
from recbole_lcdr.models.impersonal import ImpersonalModel
from recbole_lcdr.settings.methods import ItemMeanSettings

logger = logging.getLogger(__name__)


class ItemMean(ImpersonalModel):
    """Scores an item by its mean label on the randomised validation rows, or in the log if there are none.

    Each mean is pulled towards the overall one by ``mean_smoothing`` imagined rows.
    """

    settings: ItemMeanSettings
    means: Tensor

    def __init__(self, config: Config, dataset: Dataset) -> None:
        super().__init__(config, dataset)
        self.register_buffer("means", torch.zeros(self.n_items))
        self._left_out_scores: Tensor | None = None

    def prepare(self, train: TrainingData, valid: TrainingData) -> TrainingData:
        is_randomized = train.protocol.trusts_validation and len(valid) > 0
        if not is_randomized:
            logger.info("ItemMean has no randomised rows, so it takes each item's mean in the log.")
        source = valid if is_randomized else train
        rows = source.batch
        likes, counts = _totals(rows.items, rows.labels, self.n_items)
        # Among likes alone every mean is 1. Pulled towards the share of all pairs, they at least follow the counts.
        overall = source.density if source.likes_only else float(rows.labels.mean())
        self.means.copy_(self._smoothed(likes, counts, overall))
        self._left_out_scores = self._without_own_user(rows, likes, counts) if is_randomized else None
        return valid

    def item_vectors(self, items: Tensor) -> Tensor:
        return self.means[items, None]

    def validation_scores(self) -> Tensor | None:
        return self._left_out_scores

    def _without_own_user(self, rows: Batch, likes: Tensor, counts: Tensor) -> Tensor:
        """Each row's score as it would be if none of its user's rows had been counted."""
        pairs = (rows.users * self.n_items + rows.items).unique(return_inverse=True)[1]
        pair_likes, pair_counts = _totals(pairs, rows.labels, len(rows))
        user_likes, user_counts = _totals(rows.users, rows.labels, self.n_users)
        overall_without = (likes.sum() - user_likes) / (counts.sum() - user_counts).clamp(min=1)
        others_likes, others_counts = likes[rows.items] - pair_likes[pairs], counts[rows.items] - pair_counts[pairs]
        return self._smoothed(others_likes, others_counts, overall_without[rows.users]).float()

    def _smoothed(self, likes: Tensor, counts: Tensor, overall: Tensor | float) -> Tensor:
        return (likes + self.settings.mean_smoothing * overall) / (counts + self.settings.mean_smoothing)


def _totals(groups: Tensor, labels: Tensor, n_groups: int) -> tuple[Tensor, Tensor]:
    """The number of likes and of rows in each group."""
    return torch.bincount(groups, labels.double(), n_groups), torch.bincount(groups, minlength=n_groups).double()
