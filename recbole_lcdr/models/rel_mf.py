"""Relevance matrix factorisation (Saito et al., 2020)."""

from recbole.config import Config
from recbole.data.dataset import Dataset
from torch import Tensor

from recbole_lcdr.bridge.training_data import Batch
from recbole_lcdr.models.implicit import ImplicitModel
from recbole_lcdr.nn.propensity import popularity_propensities
from recbole_lcdr.nn.terms import Factors
from recbole_lcdr.settings.methods import RelMFSettings

_MEAN_SCORE = 0.1  # Over all pairs. It sets that factor, so that the best scores are near 1 whatever the density.


class RelMF(ImplicitModel):
    """A like needs both exposure and relevance, so like / propensity estimates relevance, on every pair.

    The score is fitted to that estimate by squared error, up to a constant factor.
    """

    settings: RelMFSettings
    like_weights: Tensor

    def __init__(self, config: Config, dataset: Dataset) -> None:
        super().__init__(config, dataset)
        self.terms.append(Factors(self.n_users, self.n_items, self.settings.embedding_size))
        inverses = 1 / popularity_propensities(self.popularity, self.settings.propensity_exponent)
        self.register_buffer("like_weights", inverses / inverses[self.likes.batch.items].mean(), persistent=False)

    def loss(self, batch: Batch) -> Tensor:
        # Over all pairs, (s − y/θ)² is s² − 2·s·y/θ plus a constant. Only likes have the second term. The first is
        # estimated from the sampled dislikes and the likes, each counted for the share of all pairs that it stands for.
        scores, liked_share = self(batch.users, batch.items), self.likes.density
        sampled_share = (1 - liked_share) / self.likes.negatives_per_row
        shares = sampled_share + batch.labels * (liked_share - sampled_share)
        targets = _MEAN_SCORE * batch.labels * self.like_weights.index_select(0, batch.items)
        return (scores * (shares * scores - 2 * targets)).mean()
