"""The settings of the baselines."""

from pydantic import Field

from recbole_lcdr.settings.fields import Count, Number, Positive, Weight, Width
from recbole_lcdr.settings.training import GradientSettings


class MFSettings(GradientSettings):
    """MF, and what every method built on it shares."""

    embedding_size: Width = Field(description="Number of factors")


class MFWFSettings(MFSettings):
    """MF with user features."""

    feature_size: Width = Field(description="Width of each user feature's vector")


class IPSSettings(MFSettings):
    """Methods that weight rows by a propensity."""

    propensity_share: Number = Field(
        gt=0, lt=1, description="Share of validation rows set aside to estimate propensities"
    )


class RDIPSSettings(IPSSettings):
    """Methods that train against an adversary's weights."""

    sensitivity: Number = Field(ge=1, description="Γ, the largest factor by which a confounder may shift exposure odds")
    adversary_interval: Count = Field(description="Epochs between the adversary's passes")
    adversary_learning_rate: Positive = Field(description="The adversary's step size")


class DRSettings(IPSSettings):
    """The doubly robust methods."""

    imputation_learning_rate: Positive = Field(description="The imputation model's step size")
    imputation_weight_decay: Weight = Field(description="The imputation model's L2 term")
    imputation_samples: int = Field(ge=1, le=100, description="Uniformly drawn pairs per logged row")


class RDDRSettings(DRSettings, RDIPSSettings):
    """RD-DR."""


class MulfactSettings(IPSSettings):
    """Mulfact-IPS."""

    log_smoothing: Positive = Field(description="Count added to each item and rating in the log")
    random_smoothing: Positive = Field(description="Count added to each item and rating in the randomised sample")
    propensity_ceiling: Number = Field(gt=0.001, le=1, description="Largest propensity used")


class AKBDRSettings(DRSettings):
    """AKBDR-Gau."""

    balance_weight: Weight = Field(description="Weight of kernel imbalance against the weights' entropy")
    balance_tolerance: Weight = Field(description="Imbalance that costs nothing")
    balance_functions: int = Field(ge=1, le=64, description="Kernel functions balanced in each batch")
    balance_learning_rate: Positive = Field(description="The weight model's step size")
    balance_weight_decay: Weight = Field(description="The weight model's L2 term")
    kernel_scale: Positive = Field(description="κ in the Gaussian kernel")


class InvPrefSettings(MFSettings):
    """InvPref."""

    environments: int = Field(ge=2, le=100, description="Number of hidden environments")
    invariant_weight: Weight = Field(description="Weight of the invariant score's error")
    environment_weight: Weight = Field(description="Weight of the environment-specific score's error")
    reassign_interval: Count = Field(description="Epochs between reassignments of rows to environments")
