"""The options that several commands share."""

from pydantic import Field

from recbole_lcdr.settings.fields import Number, Section, Text


class WritingOptions(Section):
    """Any command that writes files; ``train`` has no others."""

    overwrite: bool = Field(description="Replace this product's own earlier work, where that would be refused")


class ManyRunsOptions(WritingOptions):
    """Commands that train many times."""

    seeds: int = Field(ge=1, le=1000, description="Number of seeds")
    workers: int | None = Field(ge=1, le=4096, description="Runs at a time; default one per core")
    ray_address: Text | None = Field(description="Address of a running Ray cluster")
    gpus_per_run: Number = Field(gt=0, le=1, description="Share of a GPU that each run gets, if there is one")
