"""Deep-Deconf (Zhu et al., arXiv 2201.02088) on an MF backbone."""

from recbole_lcdr.bridge.config import Config
from recbole_lcdr.bridge.dataset import Dataset
from recbole_lcdr.models.confounded import ConfoundedMF
from recbole_lcdr.models.proxies import feature_term


class DDCFMF(ConfoundedMF):
    """The confounder is a plain VAE's code. User features, if there are any, enter the score directly."""

    kinds = ("vae",)
    loading_scale = 0.05

    def __init__(self, config: Config, dataset: Dataset) -> None:
        super().__init__(config, dataset)
        if dataset.catalog.user_features.names:
            self.terms.append(feature_term(config, dataset))
