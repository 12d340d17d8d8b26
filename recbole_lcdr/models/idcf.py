"""iDCF (Zhang et al., 2023)."""

from recbole_lcdr.bridge.config import Config
from recbole_lcdr.bridge.dataset import Dataset
from recbole_lcdr.models.confounded import ConfoundedMF
from recbole_lcdr.models.proxies import require_proxies


class IDCF(ConfoundedMF):
    """The confounder is an iVAE's code, which the proxies make identifiable."""

    kinds = ("ivae",)

    def __init__(self, config: Config, dataset: Dataset) -> None:
        require_proxies(config, dataset)
        super().__init__(config, dataset)
