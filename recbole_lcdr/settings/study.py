"""The options of the commands that give a verdict."""

from typing import Any

from pydantic import Field

from recbole_lcdr.settings.convert import FileOptions
from recbole_lcdr.settings.fields import FilledListOf, ListOf, Location, Number, Text
from recbole_lcdr.settings.options import ManyRunsOptions, WritingOptions

BEST = "best"  # As a baseline: whichever of the others scores highest.


class _VerdictOptions(WritingOptions):
    significance: Number = Field(gt=0, le=0.5, description="Chance of any false claim among the comparisons")


class StudyOptions(ManyRunsOptions, _VerdictOptions):
    """What ``compare`` and ``reproduce`` share."""

    baseline: Any = Field(description="The model that the verdict compares with, or best")


class CompareOptions(StudyOptions):
    """``compare``."""

    models: FilledListOf[Any] = Field(description="Models to compare; the baseline is always added")


class ReproduceOptions(StudyOptions):
    """``reproduce``."""

    models: ListOf[Any] = Field(description="Further models to put beside the paper's")
    search_grid: bool = Field(description="Search the paper's grid for every method first, in place of stored winners")


class EvaluateOptions(FileOptions, _VerdictOptions):
    """``evaluate``."""

    lists: Any = Field(description="Files of user_id,rank,item_id, separated by commas")
    model_dir: ListOf[Location] | None = Field(description="Saved models, separated by commas")
    randomized: Any = Field(description="Rows shown at random, or with a propensity column")
    baseline: Text | None = Field(description="The lists that the verdict compares with, or best; default the first")
    k: int | None = Field(ge=1, le=10**6, description="Length to judge; default 10, or less if a file stops sooner")
    output_dir: Location | None = Field(description="Where results go; default a new folder under saved/")
