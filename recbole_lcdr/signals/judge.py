"""What the search asks of validation rows: how good a set of signals is, and how to weigh them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from recbole_lcdr.signals.base import Signal, View
from recbole_lcdr.signals.log import Log
from recbole_lcdr.signals.scorer import BlendedScorer


@dataclass
class Study:
    """A signal, with what a judge has worked out about it.

    Attributes:
        views: Of the judge's own histories.
        columns: By ``view_key``: each view's scores for the judge's pairs. The judge fills it when it needs them.
    """

    name: str
    signal: Signal
    views: Mapping[str, View]
    columns: dict[str, np.ndarray] = field(default_factory=dict)


class Judge(ABC):
    """Weighs signals by validation rows, starting from ``priors``, which hold where the rows are too few.

    Attributes:
        log: The histories of the validation users.
        priors: By ``view_key``; 0 for a view that is not listed.
    """

    log: Log
    priors: Mapping[str, float]

    def study(self, name: str, signal: Signal) -> Study:
        """Fold the validation users into ``signal``."""
        return Study(name, signal, signal.views(self.log))

    @abstractmethod
    def evidence(self, studies: Sequence[Study]) -> float:
        """A log-likelihood of the validation rows that charges for each weight. Only differences mean anything."""

    @abstractmethod
    def scorer(self, studies: Sequence[Study]) -> BlendedScorer:
        """The best blend."""
