"""What a saved model's ``model.json`` says."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from recbole_lcdr.data.features import FeatureEncoder
from recbole_lcdr.data.scales import Scale

ScorerKind = Literal["fold_in", "blended"]


class Facts(BaseModel):
    """All of a saved model that is not an array.

    Attributes:
        model: The method's name.
        scorer: What makes a user's profile from a history. None for a plain RecBole model, which cannot be served.
        positive_threshold: The lowest rating that is a like.
        rating_range: The training log's lowest and highest rating. None for a model first saved in format 1.
        columns: What the training files called the user, the item and the rating.
        uses_user_features: Whether features alone say something about a new user.
        item_features: None for a model first saved in format 1.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    model: str
    scorer: ScorerKind | None
    positive_threshold: float
    rating_range: tuple[float, float] | None
    columns: dict[str, str]
    uses_user_features: bool
    user_features: FeatureEncoder
    item_features: FeatureEncoder | None
    user_ids: list[str]
    item_ids: list[str]

    @property
    def scale(self) -> Scale:
        """The training log's ratings."""
        return Scale(self.positive_threshold, *(self.rating_range or ()))
