"""A Ray Tune trainable that reports validation scores and never holds a test row."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from ray import tune

from recbole_lcdr.data.split import Split
from recbole_lcdr.errors import DataError
from recbole_lcdr.experiments.jobs import describe_failure, seeded_jobs
from recbole_lcdr.experiments.run import Run
from recbole_lcdr.protocols.choice import load_split
from recbole_lcdr.settings.keys import refuse_unknown
from recbole_lcdr.settings.plans import plan
from recbole_lcdr.settings.run import bigger_is_better
from recbole_lcdr.settings.sections import Settings


def make_trainable(seeds_per_trial: int = 1, **arguments: Any) -> Any:
    """A trainable for your own ``ray.tune.Tuner``, whose ``param_space`` holds settings of the model.

    After each epoch it reports the best validation score so far, under a name such as ``valid_ndcg@5``. A trial that
    fails ends with the worst possible score and its reason under ``failure``. Call it after ``ray.init``.

    Args:
        seeds_per_trial: How many seeds train side by side; their scores are averaged.
        **arguments: The settings that all trials share, as for ``train``.
    """
    [settings] = plan("train", arguments).settings
    return trainable_for(settings, load_split(settings), seeds_per_trial)


def trainable_for(settings: Settings, split: Split, n_seeds: int) -> Any:
    return tune.with_parameters(Trial, settings=settings, split=without_test(split), n_seeds=n_seeds)


def without_test(split: Split) -> Split:
    if not len(split.valid):
        raise DataError(f"'{split.name}' is too small to have validation rows, so settings cannot be compared.")
    return replace(split, test=split.test[:0], held_out=split.held_out[:0])


def score_name(settings: Settings) -> str:
    return f"valid_{settings['valid_metric']}"


class Trial(tune.Trainable):
    """One step is one validation of phase two. The actor is reused, and with it the fits of phase one."""

    def setup(self, config: Settings, settings: Settings, split: Split, n_seeds: int) -> None:  # type: ignore[override]
        self.settings, self.split, self.n_seeds = settings, split, n_seeds
        resources = self.trial_resources.required_resources if self.trial_resources else {}
        torch.set_num_threads(max(1, int(resources.get("CPU", 1))))
        self.reset_config(config)

    def reset_config(self, new_config: Settings) -> bool:
        self.chosen, self.scores = new_config, [0.0] * self.n_seeds
        self.epochs: list[Iterator[float]] = []
        return True

    def step(self) -> dict[str, Any]:
        try:
            self.epochs = self.epochs or self._start()
            latest = [next(epochs, None) for epochs in self.epochs]
        except Exception as error:
            worst = -np.inf if bigger_is_better(self.settings["valid_metric"]) else np.inf
            return {score_name(self.settings): worst, "failure": describe_failure(error), "done": True}
        self.scores = [old if new is None else new for old, new in zip(self.scores, latest, strict=True)]
        done = all(trainer.is_finished for trainer in self.trainers)
        return {score_name(self.settings): float(np.mean(self.scores)), "done": done, "stopped_by_itself": done}

    def save_checkpoint(self, checkpoint_dir: str) -> None:
        """A ``Tuner`` asks for one at the end. A trial is its settings and seed, so there is nothing else to keep."""

    def load_checkpoint(self, checkpoint: Any) -> None:
        """A restored trial starts again."""

    def _start(self) -> list[Iterator[float]]:
        model = self.settings["model"]
        refuse_unknown(self.chosen, model.defaults, "train", f"a search of {model.name}")
        settings = self.settings.replace(**self.chosen)
        runs = [Run(job.settings, self.split) for job in seeded_jobs(model.name, settings, self.n_seeds)]
        self.trainers = [run.trainer for run in runs]
        return [run.trainer.epochs(run.train, run.valid) for run in runs]
