"""The options of ``tune``."""

from typing import Literal

from pydantic import Field

from recbole_lcdr.settings.fields import Count, Location
from recbole_lcdr.settings.options import ManyRunsOptions

MAX_TRIALS = 100_000
SearchKind = Literal["grid", "random", "optuna"]


class TuneOptions(ManyRunsOptions):
    """``tune``."""

    search: SearchKind | None = Field(description="Default: grid for a params_file of lists")
    num_samples: int | None = Field(ge=1, le=MAX_TRIALS, description="Number of trials; default the whole grid, or 20")
    params_file: Location | None = Field(description="Search space, in YAML or RecBole's hyper.test format")
    scheduler: Literal["asha", "fifo"] = Field(description="asha stops weak trials early; fifo runs each to its end")
    grace_epochs: Count = Field(description="Epochs that ASHA grants every trial")
    seeds_per_trial: int = Field(ge=1, le=100, description="Seeds averaged in each trial")
