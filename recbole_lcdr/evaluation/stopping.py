"""The number by which training picks its best epoch."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from recbole_lcdr.data.rows import Rows
from recbole_lcdr.evaluation.judge import Judge, Measurement
from recbole_lcdr.evaluation.metrics import ROW_METRICS
from recbole_lcdr.evaluation.pooled import POOLED_CORRELATION, pooled_correlation
from recbole_lcdr.evaluation.verdict_metric import is_pooled
from recbole_lcdr.protocols.split import Protocol
from recbole_lcdr.settings.run import bigger_is_better

_FEW_LIKES = 50
_DOUBT = 4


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
        return StoppingMeasure(POOLED_CORRELATION, True, _correlation, _doubt(rows))
    is_small_bucket = protocol.kind == "randomized" and rows.labels.sum() < _FEW_LIKES
    doubt = _doubt(rows) if is_small_bucket else 0.0
    return StoppingMeasure(metric, bigger_is_better(metric), lambda measured: measured.figures([name])[metric], doubt)


def _correlation(measured: Measurement) -> float:
    return pooled_correlation(measured.row_scores, measured.judge.task.rows.ratings)


def _doubt(rows: Rows) -> float:
    """It is in proportion to the variance of a figure on these rows, so it fades as the bucket grows."""
    n_likes = int(rows.labels.sum())
    return _DOUBT * (1 / max(n_likes, 1) + 1 / max(len(rows) - n_likes, 1))
