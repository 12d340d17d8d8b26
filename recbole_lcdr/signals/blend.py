"""How much each view of each signal counts, for a history of a given kind."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recbole_lcdr.signals.log import Log

_NEWCOMER_SHARE = 0.5


@dataclass(frozen=True)
class Weight:
    """The weight of one view.

    Attributes:
        timed: For a history with times: at the shortest and at the longest. In between it is interpolated.
        untimed: The same for a history without times.
        empty: For a user with no history.
    """

    timed: tuple[float, float]
    untimed: tuple[float, float]
    empty: float

    @classmethod
    def always(cls, value: float) -> Self:
        return cls((value, value), (value, value), value)


@dataclass(frozen=True)
class Blend:
    """A weighted sum of views.

    Attributes:
        weights: By ``view_key``. A view that is not listed does not count: a refit on more rows may add one.
        standardises: Whether each user's scores from each view are first brought to the same spread.
        typical_length: The length of a history that is halfway between short and long.
        shortest_length: Hardly any validated user had a shorter history. One who does is a newcomer, and gets part
            of the weights of a user with none.
    """

    weights: dict[str, Weight]
    standardises: bool = False
    typical_length: float = 1.0
    shortest_length: float = 1.0

    def user_weights(self, key: str, log: Log) -> np.ndarray:
        """Each user's weight for the view ``key``."""
        weight = self.weights.get(key, Weight.always(0.0))
        short, long = weight.untimed if log.times is None else weight.timed
        between = short + (long - short) * longness(log.lengths, self.typical_length)
        newness = _NEWCOMER_SHARE * (1 - log.lengths / self.shortest_length).clip(min=0)
        return np.where(log.lengths > 0, between + newness * weight.empty, weight.empty).astype(np.float32)


def view_key(signal: str, view: str) -> str:
    return f"{signal}: {view}"


def longness(lengths: np.ndarray, typical_length: float) -> np.ndarray:
    """From 0 for the shortest history to 1 for the longest."""
    return lengths / (lengths + typical_length)


def inverse(spreads: np.ndarray) -> np.ndarray:
    """1 / spreads, and 0 for a score that does not vary."""
    return np.divide(1, spreads, out=np.zeros_like(spreads), where=spreads > 1e-9)
