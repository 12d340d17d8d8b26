"""A Ray Tune trainable that reports validation scores and never holds a test row."""

import math
from dataclasses import replace
from statistics import fmean
from typing import Any, Unpack

import torch
from ray import tune

from recbole_lcdr.arguments import TrainArguments
from recbole_lcdr.errors import DataError
from recbole_lcdr.experiments.cluster import on_allotted_gpu
from recbole_lcdr.experiments.jobs import Failure, seeded_jobs
from recbole_lcdr.experiments.run import Run
from recbole_lcdr.experiments.tuning.space import Point, refuse_unsearchable
from recbole_lcdr.protocols.choice import load_split
from recbole_lcdr.protocols.split import Split
from recbole_lcdr.settings.plans import plan
from recbole_lcdr.settings.run import bigger_is_better
from recbole_lcdr.settings.sections import Settings


def make_trainable(seeds_per_trial: int = 1, **arguments: Unpack[TrainArguments]) -> type[tune.Trainable]:
    """A trainable for your own ``ray.tune.Tuner``, whose ``param_space`` holds settings of the model.

    After each epoch it reports the best validation score so far, under a name such as ``valid_ndcg@5``. A trial that
    fails ends with the worst possible score and its reason under ``failure``. Call it after ``ray.init``.

    Args:
        seeds_per_trial: How many seeds train side by side; their scores are averaged.
        **arguments: The settings that all trials share, as for ``train``.
    """
    [settings] = plan("train", arguments).settings
    return trainable_for(settings, load_split(settings), seeds_per_trial)


def trainable_for(settings: Settings, split: Split, n_seeds: int) -> type[tune.Trainable]:
    return tune.with_parameters(Trial, settings=on_allotted_gpu(settings), split=without_test(split), n_seeds=n_seeds)


def without_test(split: Split) -> Split:
    if not len(split.valid):
        raise DataError(f"'{split.name}' has no validation rows, so settings cannot be compared.")
    return replace(split, test=split.test[:0], held_out=split.held_out[:0], unused_randomized=None)


def score_name(settings: Settings) -> str:
    return f"valid_{settings.run.valid_metric}"


class Trial(tune.Trainable):
    """One step is one validation of phase two. The actor is reused, and with it the fits of phase one."""

    def setup(self, config: Point, settings: Settings, split: Split, n_seeds: int) -> None:  # type: ignore[override]
        self._shared, self._split, self._n_seeds = settings, split, n_seeds
        resources = self.trial_resources.required_resources if self.trial_resources else {}
        torch.set_num_threads(max(1, int(resources.get("CPU", 1))))
        self.reset_config(config)

    def reset_config(self, new_config: Point) -> bool:
        self._point = new_config
        self._seeds: list[_SteppedRun] = []
        return True

    def step(self) -> dict[str, Any]:
        name = score_name(self._shared)
        try:
            self._seeds = self._seeds or self._start()
            for seed in self._seeds:
                seed.advance()
        except Exception as error:
            worst = -math.inf if bigger_is_better(self._shared.run.valid_metric) else math.inf
            return {name: worst, "failure": Failure.of(error).reason, "done": True}
        done = all(seed.is_finished for seed in self._seeds)
        score = fmean(seed.best_score for seed in self._seeds)
        return {name: score, "measure": self._seeds[0].measure, "done": done, "stopped_by_itself": done}

    def save_checkpoint(self, checkpoint_dir: str) -> None:
        """A ``Tuner`` asks for one at the end. A trial is its settings and seed, so there is nothing else to keep."""

    def load_checkpoint(self, checkpoint: Any) -> None:
        """A restored trial starts again."""

    def _start(self) -> list["_SteppedRun"]:
        refuse_unsearchable(self._point, self._shared.model)
        jobs = seeded_jobs("trial", self._shared.replace(**self._point), self._n_seeds)
        return [_SteppedRun(Run(job.settings, self._split)) for job in jobs]


class _SteppedRun:
    """One seed of a trial, which trains from one validation to the next."""

    def __init__(self, run: Run) -> None:
        self._trainer = run.trainer
        self._best_scores = run.trainer.epochs(run.train, run.valid)
        self.best_score = math.nan

    @property
    def is_finished(self) -> bool:
        return self._trainer.is_finished

    @property
    def measure(self) -> str | None:
        """What the score is. It is not ``valid_metric`` where users have too few validation rows for that."""
        return self._trainer.stopping.name if self._trainer.stopping else None

    def advance(self) -> None:
        self.best_score = next(self._best_scores, self.best_score)
