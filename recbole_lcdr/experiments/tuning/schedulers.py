"""Which trial runs next, and which stop early."""

from typing import Any

from ray.tune.experiment import Trial
from ray.tune.schedulers import ASHAScheduler, FIFOScheduler

from recbole_lcdr.settings.tune import TuneOptions


class _NewestFirst(FIFOScheduler):
    """A freed worker goes to the newest waiting trial.

    Tune would give it to the oldest and kill the worker that is starting for that one, so that trials shorter than a
    worker's start-up would all run on a single core.
    """

    def choose_trial_to_run(self, tune_controller: Any) -> Trial | None:
        return next((trial for trial in reversed(tune_controller.get_trials()) if trial.status == Trial.PENDING), None)


class _ASHA(_NewestFirst, ASHAScheduler):
    pass


def make_scheduler(options: TuneOptions) -> FIFOScheduler:
    if options.scheduler == "fifo":
        return _NewestFirst()
    # Trials end by their own early stopping, so ASHA needs no limit of its own.
    return _ASHA(max_t=10**8, grace_period=options.grace_epochs, reduction_factor=3)
