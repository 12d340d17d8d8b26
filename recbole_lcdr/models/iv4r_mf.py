"""IV4Rec (Si et al., 2022) on MF, reconstructed with user features as the instruments."""

import torch
from recbole.config import Config
from recbole.data.dataset import Dataset
from torch import Tensor, nn

from recbole_lcdr.errors import ConfigError
from recbole_lcdr.models.base import DebiasModel
from recbole_lcdr.models.proxies import require_proxies
from recbole_lcdr.nn.instruments import InstrumentedFactors
from recbole_lcdr.settings.methods import MFSettings


class IV4RMF(DebiasModel):
    """An item's instruments are the mean random embeddings of the features of the users who saw it."""

    settings: MFSettings

    def __init__(self, config: Config, dataset: Dataset) -> None:
        super().__init__(config, dataset)
        require_proxies(self.config, self.data)
        n_features = len(self.data.catalog.user_features.names)
        if n_features >= self.settings.embedding_size:
            raise ConfigError(f"IV4R-MF needs an embedding_size above the {n_features} user features.")
        self.factors = InstrumentedFactors(self.n_users, self._instruments())
        self.terms.append(self.factors)

    def _instruments(self) -> Tensor:
        """[items, size, features], with zeros for the padding item."""
        size, encoder = self.settings.embedding_size, self.data.catalog.user_features.encoder
        embeddings = (torch.randn(encoder.n_codes, size) / size**0.5).to(self.data.device)
        embeddings[0] = 0  # The code of an unused slot.
        users = self.data.exposure(liked_only=False)
        audiences = users.exposure.transposed
        sums = []
        for feature in range(len(encoder.features)):
            codes = users.proxies[:, torch.tensor(encoder.slot_features == feature)]
            sums.append(audiences @ embeddings[codes].sum(dim=1))
        means = torch.stack(sums, dim=2) / audiences.counts.clamp(min=1)[:, None, None]
        return nn.functional.pad(means, (0, 0, 0, 0, 1, 0))
