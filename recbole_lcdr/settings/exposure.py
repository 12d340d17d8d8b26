"""The settings of phase one, and of the methods that learn a confounder in it."""

from typing import Literal

from pydantic import Field

from recbole_lcdr.settings.fields import Count, CountFromZero, Positive, Share, Weight, Width
from recbole_lcdr.settings.methods import MFSettings, MFWFSettings
from recbole_lcdr.settings.training import MethodSettings


class ExposureSettings(MethodSettings):
    """Phase one with a plain VAE."""

    exposure: Literal["shown", "liked"] = Field(description="Which rows of the log count as exposure")
    latent_size: Width = Field(description="Width of the confounder")
    hidden_size: Width = Field(description="Width of the autoencoders' hidden layers")
    vae_epochs: Count = Field(description="Most epochs of each autoencoder in phase one")
    vae_stopping_step: Count = Field(description="Epochs without a gain on held-out users before phase one stops")
    vae_min_gain: Share = Field(description="The share of the held-out loss that those epochs must gain between them")
    vae_refine_epochs: CountFromZero | None = Field(
        description="Last epochs, of the encoder alone on all users; default up to 80 for LCDR's VAE, else 0"
    )
    vae_batch_size: Count | None = Field(description="Users per batch in phase one; default by the data's size")
    vae_learning_rate: Positive = Field(description="Adam's step size in phase one")
    vae_weight_decay: Weight = Field(description="Adam's L2 term in phase one")
    vae_norm_penalty: Weight = Field(description="Weight of the parameters' unsquared norms in phase one")
    kl_warmup_epochs: CountFromZero = Field(description="Epochs over which the KL weight rises to 1")


class IdentifiableSettings(ExposureSettings):
    """Phase one with an iVAE."""

    learn_prior_mean: bool = Field(description="Whether the iVAE's prior mean depends on the proxy, or is 0")


class ConstrainedSettings(IdentifiableSettings):
    """LCDR's phase one."""

    alignment_weight: Weight = Field(description="λ, the pull of the VAE's code towards the iVAE's; 0 is the ablation")


class ConfoundedSettings(MFSettings, ExposureSettings):
    """MF with a confounder."""

    confounder_draws: Count = Field(description="Posterior draws averaged for each user in an epoch")
    confounder_scale: Weight | None = Field(
        description="Factor on the code in phase two; default by how much it says of the training labels"
    )
    exposure_weight: Weight | None = Field(
        description="Weight of the exposure logit in the score; default 0, or validated if unseen items are ranked"
    )


class DDCFSettings(ConfoundedSettings, MFWFSettings):
    """DDCF-MF."""


class IDCFSettings(ConfoundedSettings, IdentifiableSettings):
    """iDCF and VAE-iVAE."""


class LCDRSettings(ConfoundedSettings, ConstrainedSettings):
    """LCDR."""
