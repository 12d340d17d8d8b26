"""The LCDR paper's control: both codes, with nothing aligning them."""

from recbole.config import Config as RecBoleConfig
from recbole.data.dataset import Dataset as RecBoleDataset

from recbole_lcdr.models.confounded import ConfoundedMF
from recbole_lcdr.models.proxies import require_proxies
from recbole_lcdr.settings.exposure import IDCFSettings


class VAEIVAE(ConfoundedMF):
    """A VAE and an iVAE are trained apart and their codes are joined."""

    settings: IDCFSettings
    kinds = ("vae", "ivae")

    def __init__(self, config: RecBoleConfig, dataset: RecBoleDataset) -> None:
        super().__init__(config, dataset)
        require_proxies(self.config, self.data)
