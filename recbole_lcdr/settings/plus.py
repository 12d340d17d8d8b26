"""The settings of LCDRPlus."""

from pydantic import Field

from recbole_lcdr.settings.exposure import ConstrainedSettings
from recbole_lcdr.settings.fields import Width
from recbole_lcdr.settings.training import EpochSettings


class LCDRPlusSettings(EpochSettings, ConstrainedSettings):
    """LCDRPlus."""

    embedding_size: Width = Field(description="Number of factors")
    ridge_sweeps: int = Field(ge=1, le=100, description="Alternations of user and item solves in each fit")
    use_popularity: bool = Field(description="Whether LCDRPlus may blend in how often items were shown and liked")
    use_item_correction: bool = Field(
        description="Whether LCDRPlus corrects each item's bias on randomised validation rows"
    )
    use_logged_ratings: bool = Field(description="Whether a pair that is in the log keeps part of its own rating")
    use_item_features: bool = Field(description="Whether LCDRPlus uses item features")
    use_confounder: bool = Field(description="Whether LCDRPlus runs phase one and uses what it learns")
    use_graded_ratings: bool = Field(description="Whether LCDRPlus fits ratings as well as 0/1 labels")
