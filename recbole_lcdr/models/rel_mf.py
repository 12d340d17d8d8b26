"""Relevance matrix factorisation (Saito et al., 2020)."""

from recbole.config import Config
from recbole.data.dataset import Dataset
from torch import Tensor

from recbole_lcdr.bridge.training_data import Batch
from recbole_lcdr.models.implicit import ImplicitModel
from recbole_lcdr.nn.propensity import popularity_propensities
from recbole_lcdr.nn.terms import Factors
from recbole_lcdr.settings.methods import RelMFSettings


class RelMF(ImplicitModel):
    """A like needs both exposure and relevance, so like / propensity estimates relevance, on every pair.

    Each pair counts as relevant with the weight y/θ, and as irrelevant with the weight 1 − y/θ.
    """

    settings: RelMFSettings
    propensities: Tensor

    def __init__(self, config: Config, dataset: Dataset) -> None:
        super().__init__(config, dataset)
        self.terms.append(Factors(self.n_users, self.n_items, self.settings.embedding_size))
        propensities = popularity_propensities(self.popularity, self.settings.propensity_exponent)
        self.register_buffer("propensities", propensities, persistent=False)
        n_others = (self.n_users - 1) * (self.n_items - 1) - len(self.likes)
        self.sampled_share = min(1.0, self.likes.negatives_per_row * len(self.likes) / max(1, n_others))

    def loss(self, batch: Batch) -> Tensor:
        scores = self(batch.users, batch.items)
        relevant = batch.labels / self.propensities.index_select(0, batch.items)
        # Only a share of the other pairs is sampled, so a like's weight as irrelevant is scaled down to match.
        irrelevant = (1 - relevant) * (1 + batch.labels * (self.sampled_share - 1))
        return (relevant * (1 - scores).square() + irrelevant * scores.square()).mean()
