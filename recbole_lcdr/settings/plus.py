"""The settings of LCDRPlus, and of the two baselines that are made of its parts."""

from pydantic import Field

from recbole_lcdr.settings.exposure import ConstrainedSettings
from recbole_lcdr.settings.fields import Positive, Width
from recbole_lcdr.settings.training import EpochSettings, MethodSettings


class LCDRPlusSettings(EpochSettings, ConstrainedSettings):
    """LCDRPlus."""

    embedding_size: Width = Field(description="Number of factors in the fit to the ratings")
    ridge_sweeps: int = Field(ge=1, le=100, description="Alternations of user and item solves in each fit")
    use_popularity: bool = Field(description="Whether LCDRPlus may blend in how often items were shown and liked")
    use_item_correction: bool = Field(
        description="Whether LCDRPlus corrects each item's bias on randomised validation rows"
    )
    use_logged_ratings: bool = Field(description="Whether a pair that is in the log keeps part of its own rating")
    use_item_features: bool = Field(description="Whether LCDRPlus uses item features")
    use_confounder: bool = Field(description="Whether LCDRPlus runs phase one and uses what it learns")
    use_graded_ratings: bool = Field(description="Whether LCDRPlus fits ratings as well as 0/1 labels")
    use_user_features: bool = Field(description="Whether LCDRPlus may blend in what users with the same features like")
    use_item_links: bool = Field(description="Whether LCDRPlus may blend in item-to-item links")
    use_implicit_factors: bool = Field(description="Whether LCDRPlus may blend in factors of who met which items")
    use_times: bool = Field(description="Whether LCDRPlus uses the order of each history, if the log has times")


class EASESettings(MethodSettings):
    """EASE."""

    reg_weight: Positive | None = Field(description="The penalty on squared weights; if unset, validation chooses it")


class IALSSettings(MethodSettings):
    """iALS."""

    embedding_size: Width | None = Field(description="Number of factors; if unset, validation chooses it")
    reg_weight: Positive | None = Field(
        description="The penalty on squared factors, over background_weight; if unset, validation chooses it"
    )
    background_weight: Positive | None = Field(
        description="Each pair's pull towards 0, where a like's towards 1 is 1; if unset, validation chooses it"
    )
    ridge_sweeps: int = Field(ge=1, le=100, description="Alternations of user and item solves in each fit")
