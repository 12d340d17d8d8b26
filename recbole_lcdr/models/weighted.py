"""The base of the methods that weight each row by one over its propensity."""

import logging
from collections.abc import Callable
from functools import cached_property

import numpy as np
import torch
from recbole.config import Config
from recbole.data.dataset import Dataset
from recbole.data.interaction import Interaction
from torch import Tensor

from recbole_lcdr.bridge.dataset import ROW_FIELD
from recbole_lcdr.bridge.training_data import Batch, TrainingData
from recbole_lcdr.errors import DataError
from recbole_lcdr.models.mf import MF
from recbole_lcdr.nn.propensity import Adversary, naive_bayes_weights, popularity_weights, relative_weights
from recbole_lcdr.nn.sparse import look_up
from recbole_lcdr.settings.methods import IPSSettings, RDIPSSettings
from recbole_lcdr.training.sweeps import Step, Sweep

logger = logging.getLogger(__name__)


class WeightedMF(MF):
    """MF on weighted errors. The propensities come from the first of these that the data has:

    1. the log's own propensity column;
    2. a sample of the randomised validation rows, which then leaves validation;
    3. under RecBole's protocol only, each item's popularity.

    Attributes:
        label_weights: The mean weight of a dislike and of a like.
        row_weights: Each logged row's weight relative to that, and a last 1 for all sampled dislikes. None if the
            weights depend on the label alone.
        needs_sample: Whether the propensities are still to be estimated from randomised rows.
    """

    settings: IPSSettings
    label_weights: Tensor
    row_weights: Tensor | None

    def __init__(self, config: Config, dataset: Dataset) -> None:
        super().__init__(config, dataset)
        self.density = self.data.density
        self.adversary: Adversary | None = None
        self.register_buffer("label_weights", torch.full((2,), max(1.0, 1 / self.density)))
        self.register_buffer("row_weights", None, persistent=False)
        propensities, kind = self.data.rows.propensities, self.data.protocol.kind
        self.needs_sample = propensities is None and kind in ("randomized", "presplit")
        if propensities is not None:
            logger.info("%s takes its propensities from the log.", self.config.model)
            self.weigh_rows(relative_weights(torch.tensor(propensities), self.settings.weight_ceiling))
        elif kind == "recbole":
            logger.warning(
                "%s has neither randomised rows nor logged propensities, so it takes them from each item's popularity.",
                self.config.model,
            )
            log = self.data.batch
            self.weigh_rows(popularity_weights(log.items, log.labels, self.settings.weight_ceiling))
        elif not self.needs_sample:
            raise DataError(
                f"{self.config.model} estimates propensities from randomised rows, and '{self.data.name}' has none. "
                "Convert it with --randomized=FILE or --propensity_column=NAME, or choose a model that can do without, "
                "such as LCDR."
            )

    def prepare(self, train: TrainingData, valid: TrainingData) -> TrainingData:
        if self.needs_sample:
            order = np.random.default_rng(self.config.settings.protocol.split_seed).permutation(len(valid))
            in_sample, left = np.split(order, [round(self.settings.propensity_share * len(valid))])
            self.estimate_weights(train, valid.with_rows(valid.rows[in_sample]))
            valid = valid.with_rows(valid.rows[np.sort(left)])
        if self.adversary is not None:
            self.adversary.start_from(self.label_weights)
        return valid

    def estimate_weights(self, train: TrainingData, sample: TrainingData) -> None:
        """Set the weights by comparing the log with a ``sample`` of randomised rows."""
        self.label_weights.copy_(naive_bayes_weights(train.batch.labels, sample.batch.labels, self.density))

    def weigh_rows(self, weights: Tensor) -> None:
        """Give each logged row its own weight, of mean 1."""
        self.row_weights = torch.nn.functional.pad(weights.to(self.data.device, torch.float32), (0, 1), value=1.0)

    def weights(self, batch: Batch) -> Tensor:
        """Each row's weight, without a gradient."""
        if self.adversary is None:
            return self.times_row_weights(batch, self.label_weights.index_select(0, batch.labels.long()))
        return self.times_row_weights(batch, self.adversary(batch.items, batch.labels).detach())

    def loss(self, batch: Batch) -> Tensor:
        return (self.weights(batch) * self.errors(batch)).mean()

    def sweeps(self) -> list[Sweep]:
        return [Sweep([self.step(self.factors)])]

    def ascent(self, cost: Callable[[Batch], Tensor], settings: RDIPSSettings) -> Sweep:
        """A pass in which only the adversary moves, to raise the weighted mean of ``cost``."""
        adversary = self.adversary
        assert adversary is not None

        def negative_gain(batch: Batch) -> Tensor:
            with torch.no_grad():
                costs = self.times_row_weights(batch, cost(batch))
            return -(adversary(batch.items, batch.labels) * costs).mean()

        step = Step([adversary], negative_gain, settings.adversary_learning_rate, after=adversary.confine)
        return Sweep([step], every=settings.adversary_interval, stream="adversary")

    def calculate_loss(self, interaction: Interaction) -> Tensor:
        """RecBole's own batches do not say which rows they hold, so those are found by their pairs."""
        if self.row_weights is not None and ROW_FIELD not in interaction:
            pairs, rows = self._sorted_pairs
            positions, is_logged = look_up(pairs, interaction[self.USER_ID] * self.n_items + interaction[self.ITEM_ID])
            found = torch.where(is_logged, rows[positions], len(self.data))
            interaction = Interaction(interaction.interaction | {ROW_FIELD: found})
        return super().calculate_loss(interaction)

    def times_row_weights(self, batch: Batch, values: Tensor) -> Tensor:
        """``values`` times the rows' relative weights."""
        if self.row_weights is None:
            return values
        return values * self.row_weights.index_select(0, batch.rows.clamp(max=len(self.data)))

    @cached_property
    def _sorted_pairs(self) -> tuple[Tensor, Tensor]:
        """A number for each logged pair, in rising order, and its row."""
        pairs, rows = (self.data.batch.users * self.n_items + self.data.batch.items).sort()
        return pairs, rows
