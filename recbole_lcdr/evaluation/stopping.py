"""The number by which training picks its best epoch."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from recbole_lcdr.data.rows import Rows
from recbole_lcdr.evaluation.judge import Judge, Measurement
from recbole_lcdr.evaluation.metrics import ROW_METRICS
from recbole_lcdr.evaluation.pooled import POOLED_AUC
from recbole_lcdr.evaluation.verdict_metric import is_pooled, per_user
from recbole_lcdr.protocols.split import Protocol
from recbole_lcdr.settings.run import bigger_is_better

_FEW_LIKES = 50
_DOUBT_PER_VARIANCE = 48


@dataclass(frozen=True)
class StoppingMeasure:
    """One number from a measurement on the validation rows.

    Attributes:
        doubt: The first epoch's handicap.
    """

    name: str
    bigger_is_better: bool
    of: Callable[[Measurement], float]
    doubt: float = 0.0

    def handicap(self, epoch: int) -> float:
        """What is held against an epoch's score when epochs are compared.

        On a few rows an untrained model often scores best by luck, and keeping it costs far more than training for too
        long. So an early epoch must lead by more than the rows' noise.
        """
        return self.doubt / math.sqrt(epoch)


def stopping_measure(judge: Judge, protocol: Protocol) -> StoppingMeasure:
    """The measure for the validation rows that ``judge`` holds: ``valid_metric``, unless they are too thin for it."""
    metric, rows = judge.settings.valid_metric, judge.task.rows
    name = metric.partition("@")[0]
    if name not in ROW_METRICS and is_pooled(rows, protocol):
        return StoppingMeasure(POOLED_AUC, True, _pooled_auc, _doubt(rows))
    is_small_bucket = protocol.kind == "randomized" and rows.labels.sum() < _FEW_LIKES
    doubt = _doubt(rows) if is_small_bucket else 0.0
    return StoppingMeasure(metric, bigger_is_better(metric), lambda measured: measured.figures([name])[metric], doubt)


def _pooled_auc(measured: Measurement) -> float:
    return float(per_user(measured, POOLED_AUC).mean())


def _doubt(rows: Rows) -> float:
    """A multiple of the variance of a blind ranking's AUC on these rows, so that it fades as the bucket grows."""
    n_likes = int(rows.labels.sum())
    return _DOUBT_PER_VARIANCE * (1 / max(n_likes, 1) + 1 / max(len(rows) - n_likes, 1)) / 12
