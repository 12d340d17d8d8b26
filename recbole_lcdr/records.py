"""What is known of one finished run: ``result.json``, and each file under a study's ``runs/``."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue

Figures = dict[str, float]  # By metric, such as ndcg@5.
Part = Literal["valid", "test", "test_unseen"]
PARTS: tuple[Part, ...] = ("valid", "test", "test_unseen")


class _Record(BaseModel):
    # Keys that a later version adds are ignored, so its files still open.
    model_config = ConfigDict(frozen=True, extra="ignore", allow_inf_nan=False, from_attributes=True)


class PhaseRecord(_Record):
    """One phase of training.

    Attributes:
        losses: The training loss of each epoch.
        scores: The validation score of each epoch, or None where none was taken.
        best_epoch: The epoch that was kept, counted from 1.
    """

    losses: list[float]
    scores: list[float | None]
    best_epoch: int
    seconds: float
    finished: bool


class ListsRecord(_Record):
    """The like rate of a model's top ``k``, its 95% interval, and the randomised test rows that fell in the lists."""

    k: int
    like_rate: float
    low: float
    high: float
    rows: int


class CodeSample(_Record):
    """Some users, by row number, and their confounders' first two principal components."""

    users: list[int]
    first: list[float]
    second: list[float]


class RunRecord(_Record):
    """One model trained with one seed. What does not apply to a run is None, and is left out of its file.

    Attributes:
        valid: The figures on the validation rows.
        stopping_score: The value, on the validation rows, of the measure that chose the epoch.
        stopping_measure: That measure's name.
        test: The figures on the test rows. None if the run was not allowed to see them.
        test_unseen: The same without the pairs that are also in the training log.
        reference: The popularity list's figures on the same test.
        test_lists: The like rate of the top-k lists, if there are randomised rows.
        verdict_metric: The figure that verdicts are about.
        per_user: For ``test`` and ``test_unseen``, each scored user's value of that figure, by ascending user.
        train_seconds: Building the model and both phases, with their validation.
        seconds: The whole command.
        active_dimensions: How many of the confounder's ``latent_size`` dimensions are in use.
        mcc: How well the confounder matches the simulator's true one.
        codes: A sample of the confounders, for a study's plot.
        paper: The paper's figures for this method, if the data is the paper's.
        audit: Facts about the data.
        label: The run's name within a study.
        identity: The settings and digests that a resumed study must match.
    """

    model: str
    seed: int
    valid: Figures
    stopping_score: float | None = None
    stopping_measure: str | None = None
    test: Figures | None = None
    test_unseen: Figures | None = None
    reference: Figures | None = None
    test_lists: ListsRecord | None = None
    verdict_metric: str | None = None
    train_seconds: float
    inference_ms_per_row: float | None = None
    seconds: float | None = None
    active_dimensions: int | None = None
    latent_size: int | None = None
    mcc: float | None = None
    codes: CodeSample | None = Field(default=None, repr=False)
    paper: Figures | None = None
    audit: dict[str, JsonValue] | None = None
    phases: dict[str, PhaseRecord] = Field(default_factory=dict, repr=False)
    per_user: dict[str, list[float]] | None = Field(default=None, repr=False)
    label: str | None = None
    identity: dict[str, JsonValue] | None = Field(default=None, repr=False)

    def figures(self, part: Part) -> Figures:
        """The figures of one part; empty if the run has none."""
        return getattr(self, part) or {}

    def replace(self, **changes: object) -> Self:
        """A checked copy with some fields changed."""
        return self.model_validate(dict(self) | changes)

    def as_json(self) -> dict[str, JsonValue]:
        """The content of the record's file. ``RunRecord.model_validate`` reads it back."""
        return self.model_dump(mode="json", exclude={name for name, value in self if value is None})
