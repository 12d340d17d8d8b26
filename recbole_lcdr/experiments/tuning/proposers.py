"""Which point of the space each trial tries."""

from collections.abc import Sequence
from typing import Protocol

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution
from optuna.trial import TrialState

from recbole_lcdr.experiments.tuning.space import Point, Range, Space
from recbole_lcdr.experiments.tuning.trials import TrialRecord


class Proposer(Protocol):
    def propose(self, number: int) -> Point:
        """The settings for trial ``number``."""

    def learn(self, record: TrialRecord) -> None:
        """Take note of how a proposed trial ended."""


class ListedPoints:
    """A grid or a random draw, whose points are all known beforehand."""

    def __init__(self, points: Sequence[Point]) -> None:
        self._points = points

    def propose(self, number: int) -> Point:
        return self._points[number]

    def learn(self, record: TrialRecord) -> None:
        pass


class OptunaPoints:
    """Optuna's TPE. A choice goes in as its position in the list, because Optuna takes no lists or dicts as values."""

    def __init__(self, space: Space, seed: int, bigger_is_better: bool, earlier: Sequence[TrialRecord]) -> None:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self._space = space
        self._distributions = {key: _distribution(values) for key, values in space.items()}
        self._running: dict[int, optuna.Trial] = {}
        # With the same seed, a resumed search would propose its first random points again.
        sampler = optuna.samplers.TPESampler(seed=seed + len(earlier))
        self._study = optuna.create_study(direction="maximize" if bigger_is_better else "minimize", sampler=sampler)
        for record in earlier:
            if record.score is not None:
                params = self._as_params(record.settings)
                past = optuna.trial.create_trial(params=params, distributions=self._distributions, value=record.score)
                self._study.add_trial(past)

    def propose(self, number: int) -> Point:
        trial = self._running[number] = self._study.ask(self._distributions)
        return {
            key: values.snap(trial.params[key]) if isinstance(values, Range) else values[trial.params[key]]
            for key, values in self._space.items()
        }

    def learn(self, record: TrialRecord) -> None:
        state = TrialState.FAIL if record.score is None else TrialState.COMPLETE
        self._study.tell(self._running.pop(record.trial), record.score, state)

    def _as_params(self, point: Point) -> dict[str, float]:
        return {
            key: values.clip(point[key]) if isinstance(values, Range) else values.index(point[key])
            for key, values in self._space.items()
        }


def _distribution(values: list | Range) -> BaseDistribution:
    if isinstance(values, Range):
        return FloatDistribution(values.low, values.high, log=values.log)
    return CategoricalDistribution(range(len(values)))
