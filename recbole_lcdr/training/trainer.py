"""The one trainer. It alone owns optimisers, stopping and best weights."""

import logging
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from recbole.evaluator import smaller_metrics
from recbole.model.abstract_recommender import GeneralRecommender
from recbole.trainer import AbstractTrainer
from torch import Tensor

from recbole_lcdr.bridge.config import Config
from recbole_lcdr.bridge.dataset import Batch, Dataset
from recbole_lcdr.bridge.stock import build_stock_model, pair_scores, stock_loss
from recbole_lcdr.errors import DivergedError
from recbole_lcdr.evaluation.ranking import Ranker
from recbole_lcdr.models.base import DebiasModel, Step, Sweep
from recbole_lcdr.nn.autoencoders import Gaussian
from recbole_lcdr.nn.optimizer import Adam
from recbole_lcdr.seeding import seeded
from recbole_lcdr.training.batches import EpochRows
from recbole_lcdr.training.checkpoint import Checkpoints
from recbole_lcdr.training.phase import History, Phase, live_weights
from recbole_lcdr.training.phase_one import fit_exposure_model

PHASE_TWO = "phase two"
logger = logging.getLogger(__name__)


def build_model(config: Config, train: Dataset) -> GeneralRecommender:
    """The configured model, started as it is after RecBole's ``init_seed``."""
    with seeded(config["seed"], "model"):
        torch.manual_seed(config["seed"])
        if issubclass(config.model_class, DebiasModel):
            return config.model_class(config, train)
        return build_stock_model(config, train)


def bigger_is_better(metric: str) -> bool:
    return metric.partition("@")[0] not in smaller_metrics


class Trainer(AbstractTrainer):
    """Runs phase one, if the model has one, and then phase two. It writes nothing unless given ``checkpoints``."""

    def __init__(self, config: Config, model: GeneralRecommender, checkpoints: Checkpoints | None = None) -> None:
        super().__init__(config, model.to(config["device"]))
        # A plain RecBole model may keep state outside its tensors, so it could not resume exactly.
        self.checkpoints = checkpoints if isinstance(model, DebiasModel) else None
        self.histories: dict[str, History] = {}
        self.posteriors: list[Gaussian] = []
        self.is_finished = False
        self.valid_data: Any = None
        self._item_counts = np.zeros(model.n_items, dtype=int)

    def fit(self, train_data: Dataset, valid_data: Dataset | None = None) -> tuple[float | None, dict[str, float]]:
        """Train, and leave the model at its best epoch. Returns the best validation score and all its metrics."""
        for _ in self.epochs(train_data, valid_data):
            pass
        return self.histories[PHASE_TWO].best_score, self.evaluate(self.valid_data)

    def epochs(self, train_data: Dataset, valid_data: Dataset | None = None) -> Iterator[float]:
        """``fit``, pausing after each validation of phase two to yield the best score so far."""
        phase = self.start(train_data, valid_data)
        for score in phase.run(self.checkpoints, self.config["show_progress"]):
            self.is_finished = phase.history.finished
            yield score
        self.histories[PHASE_TWO] = phase.history
        self.model.eval()

    def start(self, train: Dataset, valid: Dataset | None) -> Phase:
        """Do all that comes before phase two, and return that phase."""
        self._rows = EpochRows(self.model, train)
        self._item_counts = np.bincount(train.rows.items, minlength=train.item_num)
        self.valid_data = train.with_rows(train.rows[:0]) if valid is None else valid
        if isinstance(self.model, DebiasModel):
            self._phase_one(self.model, train)
            with seeded(self.config["seed"], "prepare"):
                self.valid_data = self.model.prepare(train, self.valid_data)
        settings, sweeps = self.config.settings, self._sweeps()
        optimizers = self._optimizers(sweeps)
        # A model that lists no `epochs` among its settings is done in one.
        epochs = settings.get("epochs", 1)
        return Phase(
            PHASE_TWO,
            partial(live_weights, self.model, without="exposure_models."),
            list(optimizers.values()),
            partial(self._train_epoch, sweeps, optimizers),
            partial(self._validate, self.ranker(self.valid_data, self.config["valid_metric"]))
            if len(self.valid_data)
            else None,
            bigger_is_better(self.config["valid_metric"]),
            epochs,
            patience=settings.get("stopping_step", epochs),
            rate_setting=f"learning_rate, now {self.config['learning_rate']:g}",
            validate_every=settings.get("eval_step", 1),
            keeps_best=getattr(self.model, "stops_early", True),
        )

    def evaluate(self, eval_data: Dataset) -> dict[str, float]:
        """The configured metrics, ranking each user's own rows of ``eval_data``."""
        return self.ranker(eval_data)(self.scores(eval_data)) if len(eval_data) else {}

    @torch.no_grad()
    def scores(self, data: Dataset) -> Tensor:
        """The score of each row, on the CPU."""
        self.model.eval()
        scores = (
            self.model.validation_scores() if isinstance(self.model, DebiasModel) and data is self.valid_data else None
        )
        if scores is None:
            with seeded(self.config["seed"], "scores"):
                scores = pair_scores(self.model, data.batch.users, data.batch.items, self.config["eval_batch_size"])
        if not scores.isfinite().all():
            raise DivergedError(
                f"the model's scores are not finite. Lower learning_rate, now {self.config['learning_rate']:g}."
            )
        return scores.float().cpu()

    def ranker(self, data: Dataset, only: str | None = None) -> Ranker:
        metrics = [only.partition("@")[0]] if only else self.config["metrics"]
        return Ranker(data.rows, metrics, self.config["topk"], self._item_counts, self.config["tail_ratio"])

    def _phase_one(self, model: DebiasModel, train: Dataset) -> None:
        if not train.catalog.user_features.names and any(m.spec.kind == "constrained" for m in model.exposure_models):
            logger.warning("There are no user features, so the iVAE's proxy is constant and identifies nothing.")
        self.posteriors = []
        for number, exposure_model in enumerate(model.exposure_models, start=1):
            name = "phase one" if number == 1 else f"phase one {number}"
            posterior, self.histories[name] = fit_exposure_model(
                exposure_model, name, self.config, train, self.checkpoints
            )
            self.posteriors.append(posterior)
        if self.posteriors:
            model.take_posteriors(self.posteriors)
        warm_up = model.warm_up()
        optimizers = self._optimizers(warm_up)
        for number, sweep in enumerate(warm_up):
            self._sweep(sweep, optimizers, train.batch, "warm-up", number)

    def _sweeps(self) -> list[Sweep]:
        if isinstance(self.model, DebiasModel):
            return self.model.sweeps()
        if "learning_rate" not in self.config.settings:
            return []
        loss = partial(stock_loss, self.model, self.config["LABEL_FIELD"])
        return [Sweep([Step([self.model], loss, self.config["learning_rate"], self.config["weight_decay"])])]

    def _optimizers(self, sweeps: Sequence[Sweep]) -> dict[tuple, Adam]:
        steps = {tuple(step.parts): step for sweep in sweeps for step in sweep.steps}
        return {
            parts: Adam(parts, step.learning_rate, step.weight_decay, self._rows.batch_size)
            for parts, step in steps.items()
        }

    def _train_epoch(self, sweeps: Sequence[Sweep], optimizers: dict[tuple, Adam], epoch: int) -> float:
        with seeded(self.config["seed"], "rows", epoch):
            self.model.train()
            rows = self._rows.draw() if sweeps else self._rows.data.batch
        losses = [self._sweep(sweep, optimizers, rows, "epoch", epoch) for sweep in sweeps if epoch % sweep.every == 0]
        if isinstance(self.model, DebiasModel):
            with seeded(self.config["seed"], "end of epoch", epoch):
                self.model.end_epoch(epoch, rows)
        return losses[-1] if losses else 0.0

    def _sweep(self, sweep: Sweep, optimizers: dict[tuple, Adam], rows: Batch, *stream: object) -> float:
        """Returns the mean loss of the sweep's last step."""
        losses = []
        with seeded(self.config["seed"], sweep.stream, *stream):
            order = torch.randperm(len(rows), device=rows.users.device)
            for batch in map(rows.take, order.split(self._rows.batch_size)):
                for step in sweep.steps:
                    loss = optimizers[tuple(step.parts)].step(partial(step.loss, batch))
                    if step.after:
                        step.after()
                losses.append(loss)
        return float(torch.stack(losses).mean())

    def _validate(self, ranker: Ranker) -> float:
        return ranker(self.scores(self.valid_data))[self.config["valid_metric"]]
