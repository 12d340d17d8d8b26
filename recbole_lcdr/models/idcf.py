"""iDCF (Zhang et al., 2023)."""

from recbole.config import Config as RecBoleConfig
from recbole.data.dataset import Dataset as RecBoleDataset

from recbole_lcdr.models.confounded import ConfoundedMF
from recbole_lcdr.models.proxies import require_proxies
from recbole_lcdr.settings.exposure import IDCFSettings


class IDCF(ConfoundedMF):
    """The confounder is an iVAE's code, which the proxies make identifiable."""

    settings: IDCFSettings
    kinds = ("ivae",)

    def __init__(self, config: RecBoleConfig, dataset: RecBoleDataset) -> None:
        super().__init__(config, dataset)
        require_proxies(self.config, self.data)
