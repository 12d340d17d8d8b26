"""Deep-Deconf (Zhu et al., arXiv 2201.02088) on an MF backbone."""

from recbole.config import Config as RecBoleConfig
from recbole.data.dataset import Dataset as RecBoleDataset

from recbole_lcdr.models.confounded import ConfoundedMF
from recbole_lcdr.models.proxies import feature_term
from recbole_lcdr.settings.exposure import DDCFSettings


class DDCFMF(ConfoundedMF):
    """The confounder is a plain VAE's code. User features, if there are any, enter the score directly."""

    settings: DDCFSettings
    kinds = ("vae",)
    loading_scale = 0.05

    def __init__(self, config: RecBoleConfig, dataset: RecBoleDataset) -> None:
        super().__init__(config, dataset)
        if self.data.catalog.user_features.names:
            self.terms.append(feature_term(self.config, self.data))
