"""Matrix factorisation (Koren et al., 2009)."""

from recbole.config import Config
from recbole.data.dataset import Dataset

from recbole_lcdr.models.base import DebiasModel
from recbole_lcdr.nn.terms import Factors
from recbole_lcdr.settings.methods import MFSettings


class MF(DebiasModel):
    """p·q + b_u + b_i, fitted to the 0/1 label by squared error. Nothing corrects for bias."""

    settings: MFSettings

    def __init__(self, config: Config, dataset: Dataset) -> None:
        super().__init__(config, dataset)
        self.factors = Factors(self.n_users, self.n_items, self.settings.embedding_size)
        self.terms.append(self.factors)
