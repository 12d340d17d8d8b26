"""The one trainer: for our models and RecBole's, on our data sets and RecBole's dataloaders."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from recbole.config import Config as RecBoleConfig
from recbole.model.abstract_recommender import GeneralRecommender
from recbole.trainer import AbstractTrainer
from torch import Tensor

from recbole_lcdr.bridge import checkpoint_file
from recbole_lcdr.bridge.config import Config
from recbole_lcdr.bridge.dataset import Dataset
from recbole_lcdr.bridge.stock_data import Data, dataset_of, evaluation_task, training_data
from recbole_lcdr.errors import ConfigError
from recbole_lcdr.evaluation.judge import Judge, Measurement
from recbole_lcdr.evaluation.stopping import StoppingMeasure, stopping_measure
from recbole_lcdr.models.base import DebiasModel
from recbole_lcdr.models.stock import adapted, build_stock_model
from recbole_lcdr.protocols.split import Task
from recbole_lcdr.seeding import seeded
from recbole_lcdr.settings.run import ERROR_METRICS
from recbole_lcdr.trainer.curves import Curves
from recbole_lcdr.trainer.phase_two import PHASE_TWO, phase_two
from recbole_lcdr.trainer.scores import ModelScores
from recbole_lcdr.training.checkpoint import Checkpoints
from recbole_lcdr.training.phase import Phase


def build_model(config: Config, train: Dataset) -> GeneralRecommender:
    """The configured model, started as it is after RecBole's ``init_seed``."""
    seed = config.settings.run.seed
    with seeded(seed, "model"):
        torch.manual_seed(seed)
        if issubclass(config.model_class, DebiasModel):
            return config.model_class(config, train)
        return build_stock_model(config, train)


class Trainer(AbstractTrainer):
    """Runs phase one, if the model has one, and then phase two. Its methods take RecBole's arguments.

    Args:
        config: Ours or RecBole's.
        model: One of ours, or any of RecBole's general models.
        checkpoints: Where to keep its progress, so that a killed run can go on.

    Attributes:
        saved_model_file: Where ``fit`` saves the model, under ``checkpoint_dir``, if it is asked to.
        stopping: The measure that picks the best epoch; None without validation rows.
    """

    def __init__(
        self, config: RecBoleConfig, model: GeneralRecommender, checkpoints: Checkpoints | None = None
    ) -> None:
        super().__init__(Config.of(config, type(model)), model.to(config["device"]))
        self.config: Config
        self.checkpoints = checkpoints
        self.saved_model_file = checkpoint_file.new_name(config)
        self.stopping: StoppingMeasure | None = None
        self.is_finished = False
        self._given_config = config
        self._method: DebiasModel | None = model if isinstance(model, DebiasModel) else None
        self._validation: Judge | None = None

    @property
    def method(self) -> DebiasModel:
        """The model, in an adapter if it is a plain RecBole one."""
        assert self._method is not None, "an adapter is made when the trainer first meets data"
        return self._method

    def fit(
        self,
        train_data: Data,
        valid_data: Data | None = None,
        verbose: bool = True,
        saved: bool | None = None,
        show_progress: bool | None = None,
        callback_fn: Callable[[int, float], Any] | None = None,
    ) -> tuple[float | None, dict[str, float]]:
        """Train, and leave the model at its best epoch.

        Args:
            train_data: A data set or dataloader.
            valid_data: The same, for early stopping. Without it every epoch runs and the last is kept.
            verbose: If false, no progress bar is drawn.
            saved: Whether to write ``saved_model_file``. By default only with RecBole's own ``Config``.
            show_progress: By default the config's.
            callback_fn: Called after each validation with the epoch, counted from 0, and its score.

        Returns:
            The best validation score, and all the validation metrics of that epoch.
        """
        phase = self.start(train_data, valid_data)
        for _ in self.run(phase, show_progress if verbose else False):
            if callback_fn and (score := phase.log.scores[-1]) is not None:
                callback_fn(len(phase.log.scores) - 1, score)
        if saved or (saved is None and self._given_config is not self.config):
            checkpoint_file.save(Path(self.saved_model_file), self._given_config, self.model, phase.log.best_epoch - 1)
        if self._validation is None:
            return None, {}
        figures = self._rounded(self.validate().figures())
        return figures[self.config.settings.run.valid_metric], figures

    def evaluate(
        self,
        eval_data: Data,
        load_best_model: bool = True,
        model_file: str | os.PathLike[str] | None = None,
        show_progress: bool = False,
    ) -> dict[str, float]:
        """The configured metrics on a validation or test part.

        Args:
            eval_data: A data set or dataloader.
            load_best_model: ``fit`` leaves the model at its best epoch, so this matters only with ``model_file``.
            model_file: A file that ``fit`` saved, to load first.
            show_progress: Accepted as in RecBole; evaluation is too quick for a bar.
        """
        if load_best_model and model_file:
            checkpoint_file.load_into(self.model, Path(model_file))
        return self._rounded(self.measure(eval_data).figures()) if len(eval_data) else {}

    def measure(self, eval_data: Data) -> Measurement:
        """The model on a validation or test part, with each row's score and each user's ranking."""
        self._adapt_to(eval_data)
        task = evaluation_task(eval_data)
        if self._validation and task.rows is self._validation.task.rows:
            return self.validate()
        return self.judge(task).measure(ModelScores(self.method))

    def scores(self, data: Data) -> Tensor:
        """The score of each row of a validation or test part, on the CPU."""
        return torch.from_numpy(self.measure(data).row_scores)

    def judge(self, task: Task) -> Judge:
        """What measures any scores on a task, with this run's metrics."""
        train = self.method.data
        return Judge(task, self.config.settings.run, np.bincount(train.rows.items, minlength=train.item_num))

    def validate(self) -> Measurement:
        """The model on the validation rows that it has left for early stopping."""
        assert self._validation is not None
        left_out = self.method.validation_scores()
        row_scores = None if left_out is None else left_out.float().cpu().numpy()
        return self._validation.measure(ModelScores(self.method), row_scores)

    def epochs(self, train_data: Data, valid_data: Data | None = None) -> Iterator[float]:
        """``fit``, pausing after each validation of phase two to yield the best score so far."""
        return self.run(self.start(train_data, valid_data))

    def start(self, train_data: Data, valid_data: Data | None) -> Phase:
        """Do all that comes before phase two, and return that phase."""
        self._adapt_to(train_data)
        method, settings = self.method, self.config.settings
        if settings.run.valid_metric in ERROR_METRICS and not method.predicts_label:
            raise ConfigError(f"{settings.model.name} does not predict the label. Choose another valid_metric.")
        train = training_data(self.config, train_data)
        nothing = train.rows[:0]
        task = evaluation_task(valid_data) if valid_data else Task(nothing, "shown", nothing)
        left = method.get_ready(train, train.with_rows(task.rows), self.checkpoints)
        self._validation = self.judge(replace(task, rows=left.rows)) if len(left) else None
        self.stopping = stopping_measure(self._validation, train.protocol) if self._validation else None
        return phase_two(method, settings.method.schedule, self.stopping, self._stopping_score)

    def run(self, phase: Phase, show_progress: bool | None = None) -> Iterator[float]:
        """Run the phase that ``start`` gave, yielding the best score so far after each validation."""
        method, settings = self.method, self.config.settings
        resumes = method.resumes and all(optimizer.state() for optimizer in phase.optimizers)
        show_progress = settings.run.show_progress if show_progress is None else show_progress
        curves = Curves(settings)
        caches = None  # Some of RecBole's models score from what they computed at their last validation.
        for score in phase.run(self.checkpoints if resumes else None, show_progress):
            if method.stops_early and phase.log.best_epoch == len(phase.log.scores):
                caches = method.other_parameter()
            self.is_finished = phase.log.finished
            curves.extend(method.phase_logs | {PHASE_TWO: phase.log})
            yield score
        method.load_other_parameter(caches)
        method.eval()
        if self.stopping:
            sign = 1 if self.stopping.bigger_is_better else -1
            method.calibrate(lambda: sign * self._stopping_score())
        method.phase_logs[PHASE_TWO] = phase.log
        curves.extend(method.phase_logs)
        curves.close()

    def _adapt_to(self, source: Data) -> None:
        if self._method is None:
            self._method = adapted(self.config, dataset_of(source), self.model)

    def _stopping_score(self) -> float:
        assert self.stopping is not None
        return self.stopping.of(self.validate())

    def _rounded(self, figures: dict[str, float]) -> dict[str, float]:
        """Within RecBole's own pipeline, figures are rounded as its trainer's are."""
        if self._given_config is self.config:
            return figures
        return {name: round(value, self.config.settings.run.metric_decimal_place) for name, value in figures.items()}
