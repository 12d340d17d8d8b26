"""Phase two of any model, as a ``Phase``."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

from recbole_lcdr.bridge.training_data import Batch
from recbole_lcdr.evaluation.stopping import StoppingMeasure
from recbole_lcdr.models.base import DebiasModel
from recbole_lcdr.seeding import seeded
from recbole_lcdr.settings.training import GradientSettings, Schedule
from recbole_lcdr.trainer.scores import rate_setting
from recbole_lcdr.training.phase import Phase, live_weights
from recbole_lcdr.training.sweeps import Sweeper

PHASE_TWO = "phase two"


def phase_two(
    model: DebiasModel, schedule: Schedule, measure: StoppingMeasure | None, validate: Callable[[], float]
) -> Phase:
    """The epochs of a model that is ready for them.

    Args:
        model: Its ``get_ready`` has run.
        schedule: How long the phase may last.
        measure: What ``validate`` returns; None if there are no validation rows.
        validate: Scores the model as it stands.
    """
    epochs = _Epochs(model)
    # RecBole waits for one more validation than stopping_step says.
    patience = schedule.patience + 1 if model.data.protocol.kind == "recbole" else max(schedule.patience, 1)
    phase = Phase(
        PHASE_TWO,
        partial(live_weights, model, without="exposure_models."),
        list(epochs.sweeper.optimizers.values()) if epochs.sweeper else [],
        epochs.train,
        validate=None,
        bigger_is_better=True,
        epochs=schedule.epochs,
        patience=patience,
        rate_setting=rate_setting(model),
        validate_every=max(schedule.validate_every, 1),
        keeps_best=model.stops_early,
        is_done=lambda: model.is_finished,
    )
    if measure and schedule.validate_every:
        phase.validate, phase.bigger_is_better, phase.handicap = validate, measure.bigger_is_better, measure.handicap
    return phase


class _Epochs:
    def __init__(self, model: DebiasModel) -> None:
        self.model, self.sweeps, self.rows = model, model.sweeps(), model.epoch_rows()
        self.sweeper = None
        if self.sweeps:
            settings = model.settings
            assert isinstance(settings, GradientSettings)
            batch_size = self.rows.rows_per_batch(settings.batch_size(len(model.data)))
            revise = self._with_hardest_dislikes if self.rows.draws_by_score else None
            self.sweeper = Sweeper(self.sweeps, settings, batch_size, model.seed, revise)

    def train(self, epoch: int) -> float:
        """Returns the mean loss of the last sweep."""
        model, loss = self.model, 0.0
        with seeded(model.seed, "rows", epoch):
            model.train()
            rows = self.rows.draw() if self.sweeps else model.data.batch
        for sweep in self.sweeps:
            if self.sweeper and epoch % sweep.every == 0:
                loss = self.sweeper.run(sweep, rows, "epoch", epoch)
        with seeded(model.seed, "end of epoch", epoch):
            model.end_epoch(epoch, rows)
        return loss

    def _with_hardest_dislikes(self, batch: Batch) -> Batch:
        return self.rows.with_hardest_dislikes(batch, self._score_without_dropout)

    @torch.no_grad()
    def _score_without_dropout(self, users: Tensor, items: Tensor) -> Tensor:
        self.model.eval()
        scores = self.model(users, items)
        self.model.train()
        return scores
