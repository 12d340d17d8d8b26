"""One model, one seed: what every command that trains has in common."""

import secrets
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import asdict, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import torch
from filelock import FileLock, Timeout

from recbole_lcdr.bridge.config import Config
from recbole_lcdr.bridge.dataset import Dataset
from recbole_lcdr.data.split import Split
from recbole_lcdr.errors import ConfigError
from recbole_lcdr.evaluation.recovery import active_dimensions, mean_correlation
from recbole_lcdr.evaluation.scores import PopularityScores
from recbole_lcdr.models.base import DebiasModel
from recbole_lcdr.nn.threads import one_thread
from recbole_lcdr.settings.run import RANKING_METRICS
from recbole_lcdr.settings.sections import Settings
from recbole_lcdr.settings.training import EpochSettings
from recbole_lcdr.trainer.phase_two import PHASE_TWO
from recbole_lcdr.trainer.trainer import Trainer, build_model
from recbole_lcdr.training.checkpoint import Checkpoints

# Below this, a second thread costs more than it saves. It would also make results depend on the number of cores.
_ROWS_FOR_THREADS = 100_000


class Run:
    def __init__(self, settings: Settings, split: Split, checkpoints: Checkpoints | None = None) -> None:
        self.settings, self.split = settings, split
        self.config = Config.from_settings(settings)
        self.train, self.valid, self.test = Dataset(self.config, split).build()
        started = time.perf_counter()
        self.trainer = Trainer(self.config, build_model(self.config, self.train), checkpoints)
        self._build_seconds = time.perf_counter() - started

    def fit(self) -> dict[str, Any]:
        """Train, and report what can be known without the test rows."""
        with threads_for(self.split):
            _, valid = self.trainer.fit(self.train, self.valid)
        histories = self.trainer.histories
        record = {
            "model": self.config["model"],
            "seed": self.config["seed"],
            "valid": valid,
            "train_seconds": self._build_seconds + sum(history.seconds for history in histories.values()),
            "phases": {name: asdict(history) for name, history in histories.items()},
        }
        if self.trainer.posteriors:
            codes = torch.cat([posterior.mean for posterior in self.trainer.posteriors], dim=1).cpu().numpy()
            record |= {"active_dimensions": active_dimensions(codes), "latent_size": codes.shape[1]}
            if self.split.confounder is not None:
                record["mcc"] = mean_correlation(self.split.confounder, codes)
        return record

    def score_test(self) -> tuple[dict[str, Any], np.ndarray, dict[str, list[float]]]:
        """The test figures, each test row's score, and each scored user's value of the verdict's metric."""
        record: dict[str, Any] = {"test": {}, "test_unseen": {}}
        if not len(self.test):
            return record, np.zeros(0, np.float32), {}
        with threads_for(self.split):
            started = time.perf_counter()
            measured = {"test": self.trainer.measure(self.test)}
            scores = measured["test"].row_scores
            record["inference_ms_per_row"] = 1000 * (time.perf_counter() - started) / len(scores)
            unseen = self.test.rows[self.split.test_is_unseen]
            if len(unseen) == len(self.test):
                measured["test_unseen"] = measured["test"]
            elif unseen.labels.any():
                judge = self.trainer.judge(replace(self.test.task, rows=unseen))
                measured["test_unseen"] = judge.measure(measured["test"].scores, scores[self.split.test_is_unseen])
            record |= {name: part.figures() for name, part in measured.items()}
            popularity = PopularityScores(self.split.train, self.train.item_num)
            record["reference"] = measured["test"].judge.measure(popularity).figures()
            metric = verdict_metric(self.settings)
            return record, scores, {name: part.ranking.per_user(metric).tolist() for name, part in measured.items()}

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


def verdict_metric(settings: Settings) -> str:
    """The stopping metric if it is a mean over users, else NDCG."""
    metric = settings["valid_metric"]
    return metric if metric.partition("@")[0] in RANKING_METRICS else f"ndcg@{settings['topk'][0]}"


def threads_for(split: Split) -> AbstractContextManager[None]:
    return nullcontext() if len(split.train) > _ROWS_FOR_THREADS else one_thread()


@contextmanager
def output_folder(settings: Settings, kind: str) -> Iterator[Path]:
    """The run's folder, locked against a second process. It is removed again if nothing was written."""
    stamp = f"{kind}-{settings['dataset']}-{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
    folder = Path(settings["output_dir"] or Path("saved", stamp).resolve())
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise ConfigError(f"another run is writing to {folder}. Wait for it or choose another output_dir.") from None
    try:
        yield folder
    finally:
        Path(lock.lock_file).unlink(missing_ok=True)
        lock.release()
        if is_new and not any(folder.iterdir()):
            folder.rmdir()
