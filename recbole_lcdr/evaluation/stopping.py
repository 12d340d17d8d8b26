"""The number by which training picks its best epoch."""

from collections.abc import Callable
from dataclasses import dataclass

from recbole_lcdr.evaluation.judge import Judge, Measurement
from recbole_lcdr.protocols.split import Protocol
from recbole_lcdr.settings.run import bigger_is_better


@dataclass(frozen=True)
class StoppingMeasure:
    """One number from a measurement on the validation rows.

    Attributes:
        handicap: What is held against an epoch's score when epochs are compared.
    """

    name: str
    bigger_is_better: bool
    of: Callable[[Measurement], float]
    handicap: Callable[[int], float] = lambda epoch: 0.0


def stopping_measure(judge: Judge, protocol: Protocol) -> StoppingMeasure:
    """The measure for the validation rows that ``judge`` holds."""
    metric = judge.settings.valid_metric
    name = metric.partition("@")[0]
    return StoppingMeasure(metric, bigger_is_better(metric), lambda measured: measured.figures([name])[metric])
