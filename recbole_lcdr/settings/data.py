"""Where a data set is, and how its files are laid out."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator

from recbole_lcdr.settings.fields import (
    Encoding,
    FilledListOf,
    Location,
    Nested,
    Number,
    Section,
    Seed,
    Share,
    Text,
    Weight,
    as_separator,
)
from recbole_lcdr.settings.properties import properties
from recbole_lcdr.settings.spellings import is_unset, tuple_as_list, unset_as_none

Separator = Annotated[Text, BeforeValidator(as_separator)]
Columns = Annotated[list[Text] | None, BeforeValidator(unset_as_none)]


class DataSettings(Section):
    """The data set, and RecBole's keys for its atomic files."""

    dataset: Annotated[Text, Field(pattern=r"^[^./\\][^/\\]*$")] = Field(
        description="synthetic, coat, yahoo_r3, kuairand, ml-100k, or a folder of atomic files under data_path"
    )
    data_path: Location = Field(description="Folder that holds converted data sets")
    raw_path: Location | None = Field(
        description="A publisher's archive, or a folder with it; default $RECBOLE_LCDR_RAW_PATH"
    )
    positive_threshold: Number | None = Field(
        description="Lowest rating that counts as a like; default the data set's own"
    )
    USER_ID_FIELD: Text = Field(description="User column of the atomic files")
    ITEM_ID_FIELD: Text = Field(description="Item column of the atomic files")
    RATING_FIELD: Text | None = Field(description="Rating column of the atomic files")
    LABEL_FIELD: Text = Field(description="0/1 column, used when there is no rating column")
    TIME_FIELD: Text | None = Field(description="Time column of the atomic files")
    PROPENSITY_FIELD: Text | None = Field(description="Column with the chance that each row was shown")
    benchmark_filename: FilledListOf[Text] | None = Field(
        description="Suffixes of pre-split files: training, validation, test"
    )
    load_col: Nested[dict[str, Columns | Literal["*"]] | None] = Field(
        description="Columns to load from each atomic file; default all"
    )
    unload_col: Nested[dict[str, list[Text]] | None] = Field(description="Columns not to load from each atomic file")
    unused_col: Nested[dict[str, Columns] | None] = Field(description="Columns that filters may read, but no model")
    field_separator: Separator = Field(description="Column separator of the atomic files")
    seq_separator: Separator = Field(description="Separator inside a token_seq cell")
    encoding: Encoding = Field(description="Text encoding of input files, such as cp1252 or utf-16")

    _read_tuple = field_validator("benchmark_filename", mode="before")(tuple_as_list)

    @field_validator("LABEL_FIELD", "seq_separator", "encoding", mode="before")
    @classmethod
    def _default_if_unset(cls, value: Any, info: ValidationInfo) -> Any:
        """RecBole lets a file unset those that it has no use for."""
        return properties("overall")[str(info.field_name)] if is_unset(value) else value

    def unused(self, source: str) -> list[str]:
        """The columns of the ``inter``, ``user`` or ``item`` file that ``unused_col`` keeps from the models."""
        return (self.unused_col or {}).get(source) or []

    def asks_for(self, source: str) -> bool:
        """Whether ``load_col`` names the ``user`` or ``item`` file. We read those by default; RecBole must be asked."""
        return bool((self.load_col or {}).get(source))


class SimulatorSettings(Section):
    """The world of ``--dataset=synthetic``."""

    sim_preset: Literal["standard", "idcf"] = Field(description="standard, or the iDCF paper's experiment")
    sim_seed: Seed = Field(description="Seed of the simulated world")
    sim_users: int = Field(ge=10, le=5_000_000, description="Number of users")
    sim_items: int = Field(ge=10, le=2_000_000, description="Number of items")
    sim_density: Number = Field(gt=0, le=0.4, description="Rough share of user-item pairs in the log")
    sim_random_items: int = Field(ge=0, le=1000, description="Randomised items per user")
    sim_confounding: Weight = Field(description="Strength of the confounder's effect on ratings")
    sim_exposure: Literal["agrees", "ignores", "opposes"] = Field(description="How exposure relates to preference")
    sim_exposure_noise: Weight = Field(description="Standard deviation of the noise on exposure logits")
    sim_proxy_noise: Share = Field(description="Share of users whose proxy is redrawn at random")
    sim_popularity_skew: Weight = Field(le=3, description="Spread of the items' log exposure rates")
