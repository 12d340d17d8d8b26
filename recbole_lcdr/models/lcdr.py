"""LCDR (Deng et al., arXiv 2505.16708)."""

from recbole_lcdr.models.confounded import ConfoundedMF
from recbole_lcdr.settings.exposure import LCDRSettings


class LCDR(ConfoundedMF):
    """An iVAE constrains a plain VAE over exposure (Eq. 6); the VAE's code Z_lc then joins MF (Eq. 18)."""

    settings: LCDRSettings
    kinds = ("constrained",)
