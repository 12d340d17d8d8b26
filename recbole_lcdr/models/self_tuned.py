"""The base of the baselines that have one signal, and tune whichever of its settings the user left unset."""

import logging
from collections.abc import Callable
from typing import ClassVar, Self

from recbole_lcdr.bridge.training_data import TrainingData
from recbole_lcdr.models.scored import ScoredModel, torch_cores
from recbole_lcdr.signals.base import Signal
from recbole_lcdr.signals.log import Log
from recbole_lcdr.signals.scorer import BlendedScorer

_MOST_MOVES = 5
logger = logging.getLogger(__name__)


class SelfTuned(ScoredModel):
    """Multiplies or divides each unset setting in turn for as long as the validation score rises.

    Attributes:
        moves: The settings that can be tuned, in order, each with the factor of one move.
        chosen: Their values in the fitted model.
    """

    moves: ClassVar[dict[str, float]]
    chosen: dict[str, float] | None = None

    def first_guess(self, log: Log) -> dict[str, float]:
        """A value for each of ``moves``. It stands if there are no validation rows."""
        raise NotImplementedError

    def fit_signal(self, log: Log, values: dict[str, float]) -> Signal:
        """The model with these ``values`` of its settings."""
        raise NotImplementedError

    def carry_over(self, validated: Self, held_out: TrainingData) -> None:
        self.chosen = validated.chosen

    def prepare(self, train: TrainingData, valid: TrainingData) -> TrainingData:
        self.log = self.log_of(train)
        given = self.settings.model_dump(include=set(self.moves), exclude_none=True)
        self.chosen = self.chosen or self.first_guess(self.log) | given
        self._fit(self.chosen)
        return valid

    def calibrate(self, validate: Callable[[], float]) -> None:
        unset = [name for name in self.moves if getattr(self.settings, name) is None]
        if not unset:
            return
        assert self.chosen is not None
        chosen, best_scorer, best_score = self.chosen, self.scorer(), validate()
        for name in unset:
            start = chosen
            for factor in (self.moves[name], 1 / self.moves[name]):
                for _ in range(_MOST_MOVES):
                    trial = chosen | {name: chosen[name] * factor}
                    self._fit(trial)
                    if (score := validate()) <= best_score:
                        break
                    chosen, best_scorer, best_score = trial, self.scorer(), score
                if chosen != start:
                    break
        self.chosen = chosen
        self.adopt(best_scorer, self.log)
        logger.info("Validation chose %s.", ", ".join(f"{name}={chosen[name]:.4g}" for name in unset))

    def _fit(self, values: dict[str, float]) -> None:
        with torch_cores():
            self.adopt(BlendedScorer.of_one(self.log.n_items, self.fit_signal(self.log, values)), self.log)
