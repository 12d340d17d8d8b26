"""The bases of every model's settings: how long it trains, and by which steps."""

from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from recbole_lcdr.settings.fields import Count, CountFromZero, Nested, Positive, Section, Weight
from recbole_lcdr.settings.properties import parse_value

SMALL_BATCH, LARGE_BATCH, LARGE_LOG = 512, 2048, 250_000
Learner = Literal["adam", "adamw", "sgd", "adagrad", "rmsprop", "sparse_adam"]


class Schedule(NamedTuple):
    """How long phase two may last. With ``validate_every`` 0 it is never validated."""

    epochs: int
    patience: int
    validate_every: int


class NegativeSampling(BaseModel):
    """RecBole's ``train_neg_sample_args``, with RecBole's defaults."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    distribution: Literal["uniform", "popularity"] = "uniform"
    sample_num: int = Field(default=1, ge=1, le=10_000)
    alpha: Weight = 1.0  # The power of an item's count, when drawing by popularity.
    dynamic: bool = False  # Keep the best-scored of `candidate_num` draws.
    candidate_num: int = Field(default=0, ge=0, le=10_000)


class Clipping(BaseModel):
    """RecBole's ``clip_grad_norm``."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    max_norm: Positive
    norm_type: float = Field(default=2.0, gt=0)


def _as_sampling(value: Any) -> Any:
    value = parse_value(value)
    is_off = isinstance(value, dict) and str(value.get("distribution", "uniform")).lower() == "none"
    return None if is_off else value


class MethodSettings(Section):
    """A model that is done in one go. Each model's YAML names its own subclass under ``schema``."""

    @property
    def schedule(self) -> Schedule:
        return Schedule(epochs=1, patience=1, validate_every=1)


class EpochSettings(MethodSettings):
    """A model that improves for a fixed number of epochs."""

    epochs: Count = Field(description="Most epochs of phase two")

    @property
    def schedule(self) -> Schedule:
        return Schedule(self.epochs, patience=self.epochs, validate_every=1)


class GradientSettings(EpochSettings):
    """A model that takes gradient steps and stops early."""

    stopping_step: CountFromZero = Field(description="Validations without a gain before phase two stops")
    eval_step: CountFromZero = Field(description="Epochs between validations; 0 for none")
    train_batch_size: Count | None = Field(description="Rows per batch; default 512, or 2048 above 250,000 rows")
    shuffle: bool = Field(description="Whether each epoch takes the rows in a new order")
    learner: Annotated[Learner, BeforeValidator(lambda name: str(name).lower())] = Field(
        description="The optimiser: adam, adamw, sgd, adagrad, rmsprop or sparse_adam"
    )
    learning_rate: Positive = Field(description="The step size in phase two")
    weight_decay: Weight = Field(description="The L2 term in phase two")
    clip_grad_norm: Nested[Clipping | None] = Field(description="Limit on the gradient's norm: {max_norm: 5}")
    train_neg_sample_args: Annotated[NegativeSampling | Literal["auto"] | None, BeforeValidator(_as_sampling)] = Field(
        description="Unseen items drawn as dislikes: {distribution: uniform, sample_num: 1}. "
        "auto draws one per row if unseen items are ranked or the log has only likes"
    )

    @property
    def schedule(self) -> Schedule:
        return Schedule(self.epochs, self.stopping_step, self.eval_step)

    def batch_size(self, n_rows: int) -> int:
        """Rows per batch, for a log of ``n_rows``."""
        return self.train_batch_size or (LARGE_BATCH if n_rows > LARGE_LOG else SMALL_BATCH)
