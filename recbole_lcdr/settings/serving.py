"""The options of the commands that read a saved model."""

from typing import Any, Literal

from pydantic import Field

from recbole_lcdr.settings.convert import FileOptions
from recbole_lcdr.settings.fields import Location


class _ModelOptions(FileOptions):
    model_dir: Location | None = Field(description="A run's folder, or the model/ folder in it")
    k: int = Field(ge=1, le=10**9, description="Length of each list")
    items: Any = Field(description="Features of items that the model was not trained on")
    spreadsheet_safe: bool = Field(description="Put an apostrophe before ids that a spreadsheet would run as formulas")


class RecommendOptions(_ModelOptions):
    """``recommend``."""

    user_ids: Any = Field(description="Comma-separated ids; default those of history and users, or else everyone")
    history: Any = Field(description="Log rows that the model was not trained on")
    users: Any = Field(description="Table of user features")
    item_ids: Any = Field(description="Recommend only these items")
    candidates: Any = Field(description="The same as a table of item_id, with user_id if each user has their own")
    exclude_seen: bool | Literal["liked"] = Field(description="false allows repeats; liked hides only a user's likes")


class SimilarOptions(_ModelOptions):
    """``similar``."""

    item_ids: Any = Field(description="Comma-separated ids; default every item")
