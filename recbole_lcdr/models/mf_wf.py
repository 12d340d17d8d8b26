"""MF with user features, the iDCF paper's baseline."""

from recbole.config import Config
from recbole.data.dataset import Dataset

from recbole_lcdr.models.mf import MF
from recbole_lcdr.models.proxies import feature_term, require_proxies
from recbole_lcdr.settings.methods import MFWFSettings


class MFWF(MF):
    """Uses the features directly, where iDCF and LCDR treat them as proxies."""

    settings: MFWFSettings
    uses_proxies = True

    def __init__(self, config: Config, dataset: Dataset) -> None:
        super().__init__(config, dataset)
        require_proxies(self.config, self.data)
        self.terms.append(feature_term(self.config, self.data))
