"""What every run has, whatever its model: seed, metrics, device and output."""

import re
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, field_validator

from recbole_lcdr.errors import ConfigError, suggestion
from recbole_lcdr.settings.fields import FilledListOf, Location, Positive, Section, Seed, Text
from recbole_lcdr.settings.spellings import multiplied, tuple_as_list

RANKING_METRICS = ["ndcg", "recall", "hit", "mrr", "map", "precision"]
ITEM_METRICS = ["itemcoverage", "averagepopularity", "shannonentropy", "giniindex", "tailpercentage"]
ERROR_METRICS = ["mse", "mae", "rmse", "logloss"]  # These make sense only for a score that predicts the label.
UNCUT_METRICS = ["auc", "gauc", *ERROR_METRICS]
_SMALLER_IS_BETTER = ["averagepopularity", "giniindex", *ERROR_METRICS]


def bigger_is_better(metric: str) -> bool:
    """For a metric such as ``ndcg@5`` or ``rmse``."""
    return metric.partition("@")[0] not in _SMALLER_IS_BETTER


def _first_device(value: Any) -> Any:
    """RecBole lists the devices, and takes none, or -1, to mean the CPU."""
    first = str(value).strip("[]() ").split(",")[0].strip("'\" ").removeprefix("cuda:")
    return None if first in ("", "-1", "None") else first


class RunSettings(Section):
    """Seed, metrics, device and output."""

    seed: Seed = Field(description="Seed of training; several runs count up from it")
    output_dir: Location | None = Field(description="Where results go; default a new folder under saved/")
    refit: bool = Field(description="Whether the saved model also learns from the log rows that were held out")
    metrics: FilledListOf[Text] = Field(description="RecBole's metrics, and MSE")
    topk: FilledListOf[Annotated[int, Field(ge=1, le=1000)]] = Field(description="Cut-offs")
    valid_metric: Text = Field(description="Metric for early stopping and searches")
    metric_decimal_place: int = Field(ge=0, le=16, description="Decimals in printed metrics; files keep them all")
    tail_ratio: Positive = Field(description="RecBole's definition of the tail, for TailPercentage")
    eval_batch_size: int = Field(ge=1, description="Pairs scored at a time; at most 262,144 are")
    shuffle_proxies: bool = Field(description="Give each user another's features: a control for what the proxies add")
    use_gpu: bool = Field(description="Use CUDA if there is a device")
    gpu_id: Annotated[Annotated[int, Field(ge=0, le=63)] | None, BeforeValidator(_first_device)] = Field(
        description="Which of the visible CUDA devices"
    )
    show_progress: bool = Field(description="Draw progress bars")
    tensorboard_dir: Location | None = Field(description="Write training curves for TensorBoard under this folder")

    _read_tuple = field_validator("metrics", "topk", mode="before")(tuple_as_list)
    _read_product = field_validator("eval_batch_size", mode="before")(multiplied)

    @property
    def pairs_at_a_time(self) -> int:
        """RecBole's configs ask for huge batches, to make its full ranking bearable. Ours does not need them."""
        return min(self.eval_batch_size, 2**18)

    def with_checked_metrics(self) -> "RunSettings":
        """A copy whose metrics are in lower case and include the one that stops training."""
        known = RANKING_METRICS + ITEM_METRICS + UNCUT_METRICS
        name, _, cutoff = self.valid_metric.lower().partition("@")
        for metric in [*self.metrics, name]:
            if metric.lower() not in known:
                hint = suggestion(metric, known)
                raise ConfigError(f"unknown metric '{metric}'.{hint} Choose from {', '.join(known)}.")
        wanted_cutoff = "" if name in UNCUT_METRICS else r"[1-9][0-9]{0,2}|1000"
        if not re.fullmatch(wanted_cutoff, cutoff):
            raise ConfigError(f"valid_metric is '{self.valid_metric}'; it must look like NDCG@5 or AUC.")
        metrics = dict.fromkeys([*map(str.lower, self.metrics), name])
        cutoffs = {*self.topk, int(cutoff)} if cutoff else set(self.topk)
        return self.replace(valid_metric=self.valid_metric.lower(), metrics=list(metrics), topk=sorted(cutoffs))
