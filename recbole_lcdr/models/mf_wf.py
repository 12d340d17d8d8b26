"""MF with user features, the iDCF paper's baseline."""

from recbole_lcdr.bridge.config import Config
from recbole_lcdr.bridge.dataset import Dataset
from recbole_lcdr.models.mf import MF
from recbole_lcdr.models.proxies import feature_term, require_proxies


class MFWF(MF):
    """Uses the features directly, where iDCF and LCDR treat them as proxies."""

    uses_proxies = True

    def __init__(self, config: Config, dataset: Dataset) -> None:
        require_proxies(config, dataset)
        super().__init__(config, dataset)
        self.terms.append(feature_term(config, dataset))
