"""The bases of every model's settings: how long it trains, and by which steps."""

from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator

from recbole_lcdr.settings.fields import Count, CountFromZero, Positive, Section, Weight
from recbole_lcdr.settings.properties import parse_value
from recbole_lcdr.settings.spellings import is_unset, multiplied, without_stray_keys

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
    sampling = without_stray_keys("train_neg_sample_args", parse_value(value), NegativeSampling.model_fields)
    if not isinstance(sampling, dict):
        return sampling
    if unknown := [key for key in sampling if key not in NegativeSampling.model_fields]:
        raise ValueError(f"'{unknown[0]}' is not one of its keys")
    n_draws = sampling.get("sample_num", 1)
    if is_unset(sampling.get("distribution", "uniform")) or is_unset(n_draws) or n_draws == 0:
        return None
    return {key: inner for key, inner in sampling.items() if not is_unset(inner)}


def _as_clipping(value: Any) -> Any:
    return parse_value(value) or None  # RecBole takes False, 0 and an empty mapping to mean no limit.


def _not_below_zero(value: Any) -> Any:
    number = parse_value(value)
    return max(number, 0) if isinstance(number, int) else value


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

    stopping_step: int = Field(ge=0, description="Validations without a gain before phase two stops")
    eval_step: CountFromZero = Field(description="Epochs between validations; 0 for none")
    train_batch_size: Annotated[int, Field(ge=1, le=10**12)] | None = Field(
        description="Rows per batch; default 512, or 2048 above 250,000 rows"
    )
    shuffle: bool = Field(description="Whether each epoch takes the rows in a new order")
    learner: Annotated[Learner, BeforeValidator(lambda name: str(name).lower())] = Field(
        description="The optimiser: adam, adamw, sgd, adagrad, rmsprop or sparse_adam"
    )
    learning_rate: Positive = Field(description="The step size in phase two")
    weight_decay: Weight = Field(description="The L2 term in phase two")
    clip_grad_norm: Annotated[Clipping | None, BeforeValidator(_as_clipping)] = Field(
        description="Limit on the gradient's norm: {max_norm: 5}"
    )
    train_neg_sample_args: Annotated[NegativeSampling | Literal["auto"] | None, BeforeValidator(_as_sampling)] = Field(
        description="Unseen items drawn as dislikes: {distribution: uniform, sample_num: 1}. "
        "auto draws one per row if unseen items are ranked or the log has only likes"
    )

    _read_product = field_validator("train_batch_size", mode="before")(multiplied)
    _read_never = field_validator("eval_step", mode="before")(_not_below_zero)  # RecBole's users write -1 for never.

    @property
    def schedule(self) -> Schedule:
        return Schedule(self.epochs, self.stopping_step, self.eval_step)

    def batch_size(self, n_rows: int) -> int:
        """Rows per batch, for a log of ``n_rows``."""
        return self.train_batch_size or (LARGE_BATCH if n_rows > LARGE_LOG else SMALL_BATCH)
