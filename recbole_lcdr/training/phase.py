"""The epoch loop of either phase: validation, early stopping, best weights and resuming."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field

from torch import Tensor, nn

from recbole_lcdr.errors import DivergedError
from recbole_lcdr.nn.optimizer import Adam
from recbole_lcdr.progress import progress_bar
from recbole_lcdr.training.checkpoint import Checkpoints
from recbole_lcdr.training.learners import TorchOptimizer

Weights = dict[str, Tensor]

# Adam's steps are bounded, so a far too large rate can give an absurd loss without ever reaching NaN.
_LARGEST_LOSS = 1e10
logger = logging.getLogger(__name__)


@dataclass
class PhaseLog:
    """What happened in one phase.

    Attributes:
        losses: Each epoch's mean training loss.
        scores: Each epoch's validation score, or None where none was taken.
        best_epoch: The epoch whose weights are kept, counting from 1; 0 before there is one.
        seconds: Training and validation, over all sittings of a resumed run.
        finished: Whether no more epochs will run.
    """

    losses: list[float] = field(default_factory=list)
    scores: list[float | None] = field(default_factory=list)
    best_epoch: int = 0
    seconds: float = 0.0
    finished: bool = False

    @property
    def best_score(self) -> float | None:
        return self.scores[self.best_epoch - 1] if self.best_epoch else None


@dataclass
class Phase:
    """Epochs of training, until they run out or validation stops improving.

    Attributes:
        name: Names the progress bar and the checkpoint.
        weights: Gives the live tensors that training changes.
        train_epoch: Trains the given epoch, counting from 1, and returns its mean loss.
        validate: Scores the model as it stands. Without it, all epochs run and the last is kept.
        patience: Training stops when this many validations in a row have not gained.
        rate_setting: What to blame for divergence.
        keeps_best: If false, the last epoch counts as the best.
        min_gain: The share of the best score that those validations must gain between them.
        handicap: What is held against an epoch's score when epochs are compared.
        is_done: Asked after each epoch; true ends the phase.
    """

    name: str
    weights: Callable[[], Weights]
    optimizers: Sequence[Adam | TorchOptimizer]
    train_epoch: Callable[[int], float]
    validate: Callable[[], float] | None
    bigger_is_better: bool
    epochs: int
    patience: int
    rate_setting: str
    validate_every: int = 1
    keeps_best: bool = True
    min_gain: float = 0.0
    handicap: Callable[[int], float] = lambda epoch: 0.0
    is_done: Callable[[], bool] = lambda: False
    log: PhaseLog = field(default_factory=PhaseLog)

    def run(self, checkpoints: Checkpoints | None, show_progress: bool) -> Iterator[float]:
        """Train, yielding the best score so far after each validation. The best weights are put back at the end."""
        best = self._resume(checkpoints)
        log = self.log
        with progress_bar(self.name, self.epochs, "epoch", show_progress, len(log.losses)) as bar:
            while not log.finished:
                started = time.perf_counter()
                best = self._advance(best)
                log.seconds += time.perf_counter() - started
                if checkpoints and (log.finished or checkpoints.is_due()):
                    self._save(checkpoints, best)
                bar.set_postfix(loss=log.losses[-1], best=log.best_score, refresh=False)
                bar.update()
                if log.scores[-1] is not None and log.best_score is not None:
                    yield log.best_score

    def _advance(self, best: Weights) -> Weights:
        """Run one epoch, and return the best weights so far."""
        log, epoch = self.log, len(self.log.losses) + 1
        log.losses.append(self._sane(self.train_epoch(epoch), epoch))
        is_last = epoch == self.epochs or self.is_done()
        is_due = is_last or epoch % self.validate_every == 0
        log.scores.append(self._sane(self.validate(), epoch) if self.validate and is_due else None)

        keeps_last = self.validate is None or not self.keeps_best
        log.best_epoch = epoch if keeps_last else self._best_until(epoch)
        if log.best_epoch == epoch and not keeps_last:
            best = {name: tensor.clone() for name, tensor in self.weights().items()}
        log.finished = is_last or (not keeps_last and self._is_stale(epoch))
        if log.finished:
            _copy(best, self.weights())
        return best

    def _merits(self, last_epoch: int) -> dict[int, float]:
        """The validated epochs up to ``last_epoch``, each with a number that is bigger for a better epoch."""
        sign = 1 if self.bigger_is_better else -1
        scores = enumerate(self.log.scores[: max(last_epoch, 0)], start=1)
        return {epoch: sign * score - self.handicap(epoch) for epoch, score in scores if score is not None}

    def _best_until(self, epoch: int) -> int:
        merits = self._merits(epoch)
        return max(merits, key=merits.__getitem__, default=0)

    def _is_stale(self, epoch: int) -> bool:
        earlier = self._merits(epoch - self.patience * self.validate_every)
        if not earlier:
            return False
        best_then, best_now = max(earlier.values()), max(self._merits(epoch).values())
        return best_now - best_then <= self.min_gain * abs(best_then)

    def _sane(self, value: float, epoch: int) -> float:
        if not abs(value) < _LARGEST_LOSS:
            raise DivergedError(f"{self.name} diverged in epoch {epoch} ({value:.3g}). Lower {self.rate_setting}.")
        return value

    def _save(self, checkpoints: Checkpoints, best: Weights) -> None:
        groups = {"live": self.weights()}
        if not self.log.finished:
            groups["best"] = best
            groups |= {f"optimizer {number}": optimizer.state() for number, optimizer in enumerate(self.optimizers)}
        flat = {f"{group}/{name}": tensor for group, weights in groups.items() for name, tensor in weights.items()}
        checkpoints.save(self.name, flat, asdict(self.log))

    def _resume(self, checkpoints: Checkpoints | None) -> Weights:
        """Take up the phase's checkpoint, if there is one, and return the best weights so far."""
        saved = checkpoints.load(self.name) if checkpoints else None
        if saved is None:
            return {}
        tensors, facts = saved
        self.log = PhaseLog(**facts)
        logger.info("Resuming %s after epoch %d.", self.name, len(self.log.losses))
        stored: dict[str, Weights] = {}
        for key, tensor in tensors.items():
            group, _, name = key.partition("/")
            stored.setdefault(group, {})[name] = tensor
        _copy(stored.get("live", {}), self.weights())
        if not self.log.finished:
            for number, optimizer in enumerate(self.optimizers):
                optimizer.restore(stored.get(f"optimizer {number}", {}))
        return stored.get("best", {})


def live_weights(module: nn.Module, without: str | tuple[str, ...] = ()) -> Weights:
    """The module's state, less the names that start with ``without``. A tensor with several names is listed once."""
    kept = module.state_dict().keys()
    named = [*module.named_parameters(), *module.named_buffers()]
    return {name: tensor.detach() for name, tensor in named if name in kept and not name.startswith(without)}


def _copy(source: Weights, target: Weights) -> None:
    for name, tensor in source.items():
        target[name].copy_(tensor)
