"""The settings of the baselines."""

from pydantic import Field

from recbole_lcdr.settings.fields import Count, Number, Positive, Weight, Width
from recbole_lcdr.settings.training import LARGE_LOG, GradientSettings, MethodSettings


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
    weight_ceiling: Number = Field(
        ge=1, description="With logged propensities, the most that a row may weigh, in times the mean weight"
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
    imputation_samples: int | None = Field(
        ge=1, le=100, description="Uniformly drawn pairs per logged row; default 4, or 1 above 250,000 rows"
    )

    def pairs_per_row(self, n_rows: int) -> int:
        """How many uniform pairs join each row of a log of ``n_rows``. By default a batch gets 2,048 either way."""
        return self.imputation_samples or (1 if n_rows > LARGE_LOG else 4)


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
    balance_interval: Count | None = Field(
        description="Batches between the weight model's steps; default 1, or 4 above 250,000 rows"
    )
    kernel_scale: Positive = Field(description="κ in the Gaussian kernel")

    def batches_per_balance_step(self, n_rows: int) -> int:
        """For a log of ``n_rows``. The weight model is small, and a large log gives it steps to spare."""
        return self.balance_interval or (4 if n_rows > LARGE_LOG else 1)


class InvPrefSettings(MFSettings):
    """InvPref."""

    environments: int = Field(ge=2, le=100, description="Number of hidden environments")
    invariant_weight: Weight = Field(description="Weight of the invariant score's error")
    environment_weight: Weight = Field(description="Weight of the environment-specific score's error")
    reassign_interval: Count = Field(description="Epochs between reassignments of rows to environments")


class ItemMeanSettings(MethodSettings):
    """ItemMean."""

    mean_smoothing: Positive = Field(description="Rows at the overall mean that are added to each item's")


class RandomizedSettings(MFSettings):
    """Methods that train on randomised rows."""

    randomized_share: Number = Field(
        gt=0, lt=1, description="Share of validation users whose rows are trained on; the others decide when to stop"
    )


class CausESettings(RandomizedSettings):
    """CausE."""

    discrepancy_weight: Weight = Field(description="Penalty on the gap between an item's two vectors, in rows")


class AutoDebiasSettings(RandomizedSettings):
    """AutoDebias."""

    imputation_weight: Weight = Field(description="Weight at the start of all imputed pairs against the whole log")
    meta_learning_rate: Positive = Field(description="Step size of the learnt weights and imputed label")
    meta_weight_decay: Weight = Field(description="Their L2 term")


class RelMFSettings(MFSettings):
    """Rel-MF."""

    propensity_exponent: Weight = Field(description="η: an item's propensity is its popularity to this power")


class PDASettings(MFSettings):
    """PDA."""

    popularity_exponent: Weight = Field(description="γ: the power of popularity that explains likes in the log")


class MACRSettings(MFSettings):
    """MACR."""

    item_loss_weight: Weight = Field(description="α, the weight of predicting a like from the item alone")
    user_loss_weight: Weight = Field(description="β, the weight of predicting it from the user alone")


class DICESettings(MFSettings):
    """DICE."""

    cause_weight: Weight = Field(description="α, the first epoch's weight of the interest and conformity losses")
    separation_weight: Weight = Field(description="β, the reward for distance between interest and conformity")
