"""One model, one seed: what every command that trains has in common."""

import time
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

import numpy as np
import torch

from recbole_lcdr.bridge.config import Config
from recbole_lcdr.bridge.dataset import Dataset
from recbole_lcdr.evaluation.catalogue import pairs_of, top_items
from recbole_lcdr.evaluation.judge import Measurement
from recbole_lcdr.evaluation.like_rate import LikeRate, Lists, ShownRows
from recbole_lcdr.evaluation.recovery import active_dimensions, mean_correlation
from recbole_lcdr.evaluation.scores import PopularityScores, Scores
from recbole_lcdr.evaluation.verdict_metric import per_user, scored_users, verdict_metric
from recbole_lcdr.models.base import DebiasModel
from recbole_lcdr.nn.threads import one_thread
from recbole_lcdr.protocols.split import Split
from recbole_lcdr.records import CodeSample, Figures, ListsRecord, RunRecord
from recbole_lcdr.settings.commands import command_defaults
from recbole_lcdr.settings.sections import Settings
from recbole_lcdr.settings.training import EpochSettings
from recbole_lcdr.trainer.phase_two import PHASE_TWO
from recbole_lcdr.trainer.trainer import Trainer, build_model
from recbole_lcdr.training.checkpoint import Checkpoints

# Below this, a second thread costs more than it saves. It would also make results depend on the number of cores.
_ROWS_FOR_THREADS = 100_000
_PLOTTED_USERS = 300


class Run:
    """A model with its trainer and the three parts of its data.

    Args:
        settings: All of the run's settings.
        split: The data, which many runs may share.
        checkpoints: Where to keep its progress, so that a killed run can go on.
    """

    def __init__(self, settings: Settings, split: Split, checkpoints: Checkpoints | None = None) -> None:
        self.settings, self.split = settings, split
        self.config = Config.from_settings(settings)
        self.train, self.valid, self.test = Dataset(self.config, split).build()
        started = time.perf_counter()
        self.trainer = Trainer(self.config, build_model(self.config, self.train), checkpoints)
        self._build_seconds = time.perf_counter() - started

    def fit(self) -> RunRecord:
        """Train, and report what can be known without the test rows."""
        started = time.perf_counter()
        with threads_for(self.split):
            _, valid = self.trainer.fit(self.train, self.valid)
            stopping = self.trainer.stopping
            if stopping and stopping.name not in valid:
                valid[stopping.name] = stopping.of(self.trainer.validate())
        record = RunRecord(
            model=self.settings.model.name,
            seed=self.settings.run.seed,
            valid=valid,
            stopping_measure=stopping.name if stopping else None,
            stopping_score=valid[stopping.name] if stopping else None,
            train_seconds=self._build_seconds + max(time.perf_counter() - started, self._logged_seconds()),
            phases=self.trainer.method.phase_logs,  # type: ignore[arg-type]
        )
        return self._with_confounders(record)

    def tested(self, record: RunRecord) -> tuple[RunRecord, np.ndarray]:
        """The record of ``fit`` with the test figures added, and each test row's score."""
        if not len(self.test):
            return record.replace(test={}, test_unseen={}), np.zeros(0, np.float32)
        metric = verdict_metric(self.settings.run, self.split)
        with threads_for(self.split):
            measured = self.trainer.measure(self.test)
            started = time.perf_counter()
            scores = measured.row_scores
            milliseconds = 1000 * (time.perf_counter() - started)
            figures, values = {"test_unseen": Figures()}, {}
            figures["test"], values["test"] = _judged(measured, metric)
            unseen = self.split.test[self.split.test_is_unseen]
            if len(unseen) == len(self.test):
                figures["test_unseen"], values["test_unseen"] = figures["test"], values["test"]
            elif len(scored_users(unseen, metric)):
                judge = self.trainer.judge(replace(measured.judge.task, rows=unseen))
                on_unseen = judge.measure(measured.scores, scores[self.split.test_is_unseen])
                figures["test_unseen"], values["test_unseen"] = _judged(on_unseen, metric)
            popularity = PopularityScores(self.split.train, self.train.item_num)
            figures["reference"], _ = _judged(measured.judge.measure(popularity), metric)
            lists = self._like_rate(measured.scores)
        speed = milliseconds / len(scores)
        changes = {"verdict_metric": metric, "per_user": values, "test_lists": lists, "inference_ms_per_row": speed}
        return record.replace(**figures, **changes), scores

    def refitted(self) -> "Run":
        """The run whose model is saved: with ``refit``, a new one that also learns from the held-out log rows."""
        validated = self.trainer.model
        if not (self.settings.run.refit and self.split.held_out and isinstance(validated, DebiasModel)):
            return self
        has_epochs = isinstance(self.settings.method, EpochSettings)
        changes = {"epochs": validated.phase_logs[PHASE_TWO].best_epoch} if has_epochs else {}
        refit = Run(self.settings.replace(tensorboard_dir=None, **changes), self.split.for_refit())
        with threads_for(refit.split):
            refit.trainer.method.carry_over(validated, self.train.data.with_rows(self.split.held_out))
            refit.trainer.fit(refit.train)
        return refit

    def _logged_seconds(self) -> float:
        """The phases' own times, which include what was done before a resumption or by an earlier run's phase one."""
        method = self.trainer.method
        phases = [method.phase_logs[PHASE_TWO]] if method.defers_phase_one else method.phase_logs.values()
        return sum(phase.seconds for phase in phases)

    def _with_confounders(self, record: RunRecord) -> RunRecord:
        posteriors, truth = self.trainer.method.posteriors, self.split.confounder
        if not posteriors:
            return record
        codes = torch.cat([posterior.mean for posterior in posteriors], dim=1).cpu().numpy()
        return record.replace(
            active_dimensions=active_dimensions(codes),
            latent_size=codes.shape[1],
            mcc=None if truth is None else mean_correlation(truth, codes),
            codes=_code_sample(codes),
        )

    def _like_rate(self, scores: Scores) -> ListsRecord | None:
        """What ``evaluate`` would say of the model's lists, which hide its training rows but not the judging ones."""
        split, k = self.split, command_defaults("recommend")["k"]
        rows = split.test if split.protocol.kind == "randomized" else split.randomized
        if not len(rows):
            return None
        users = np.unique(rows.users)
        items = top_items(scores, users, pairs_of(users, split.train, len(split.catalog.item_ids)), k)
        shown = ShownRows(rows.users, rows.items, rows.labels, rows.propensities)
        rate = LikeRate.of(shown.within(Lists(users.repeat(k), items.ravel())))
        if rate is None:
            return None
        low, high = rate.interval()
        return ListsRecord(k=k, like_rate=rate.value, low=low, high=high, rows=rate.rows)


def threads_for(split: Split) -> AbstractContextManager[None]:
    """The context in which to compute on this much data."""
    return nullcontext() if len(split.train) > _ROWS_FOR_THREADS else one_thread()


def _judged(measured: Measurement, metric: str) -> tuple[Figures, list[float]]:
    """The configured figures together with the verdict's, and each user's value of that."""
    figures, values = measured.figures(), per_user(measured, metric)
    return figures | {metric: figures.get(metric, float(values.mean()))}, values.tolist()


def _code_sample(codes: np.ndarray) -> CodeSample:
    users = np.sort(np.random.default_rng(0).permutation(len(codes))[:_PLOTTED_USERS])
    centred = (codes[users] - codes[users].mean(axis=0)).astype(np.float64)
    directions = np.linalg.svd(centred, full_matrices=False)[2][:2]
    first, second = np.pad(directions @ centred.T, ((0, 2 - len(directions)), (0, 0))).round(3).tolist()
    return CodeSample(users=(users + 1).tolist(), first=first, second=second)
