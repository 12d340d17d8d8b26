"""The LCDR paper's control: both codes, with nothing aligning them."""

from recbole_lcdr.bridge.config import Config
from recbole_lcdr.bridge.dataset import Dataset
from recbole_lcdr.models.confounded import ConfoundedMF
from recbole_lcdr.models.proxies import require_proxies


class VAEIVAE(ConfoundedMF):
    """A VAE and an iVAE are trained apart and their codes are joined."""

    kinds = ("vae", "ivae")

    def __init__(self, config: Config, dataset: Dataset) -> None:
        require_proxies(config, dataset)
        super().__init__(config, dataset)
