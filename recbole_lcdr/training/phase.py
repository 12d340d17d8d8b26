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

# Adam's steps are bounded, so a far too large rate can give an absurd loss without ever reaching NaN.
_LARGEST_LOSS = 1e10
logger = logging.getLogger(__name__)


@dataclass
class History:
    """What happened in one phase. The lists have an entry for each epoch; ``scores`` has None where none was taken."""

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
    name: str
    weights: Callable[[], dict[str, Tensor]]  # The live tensors that training changes.
    optimizers: Sequence[Adam]
    train_epoch: Callable[[int], float]
    validate: Callable[[], float] | None
    bigger_is_better: bool
    epochs: int
    patience: int
    rate_setting: str  # What to blame for divergence.
    validate_every: int = 1
    keeps_best: bool = True  # Else the last epoch counts as the best.
    history: History = field(default_factory=History)

    def run(self, checkpoints: Checkpoints | None, show_progress: bool) -> Iterator[float]:
        """Train, yielding the best score so far after each validation. The best weights are put back at the end."""
        best = self._resume(checkpoints)
        history = self.history
        with progress_bar(self.name, self.epochs, "epoch", show_progress, len(history.losses)) as bar:
            while not history.finished:
                epoch, started = len(history.losses) + 1, time.perf_counter()
                history.losses.append(self._sane(self.train_epoch(epoch), epoch))
                is_due = epoch % self.validate_every == 0 or epoch == self.epochs
                score = self._sane(self.validate(), epoch) if self.validate and is_due else None
                history.scores.append(score)
                if self.validate is None or not self.keeps_best:
                    history.best_epoch = epoch
                elif score is not None and self._is_better(score):
                    history.best_epoch = epoch
                    best = {name: tensor.clone() for name, tensor in self.weights().items()}
                is_stale = history.best_epoch and epoch - history.best_epoch >= self.patience * self.validate_every
                history.finished = epoch == self.epochs or bool(is_stale)
                if history.finished:
                    _copy(best, self.weights())
                history.seconds += time.perf_counter() - started
                if checkpoints and (history.finished or checkpoints.is_due()):
                    kept = self._groups(best) if not history.finished else {"live": self.weights()}
                    flat = {f"{group}/{name}": tensor for group, part in kept.items() for name, tensor in part.items()}
                    checkpoints.save(self.name, flat, asdict(history))
                bar.set_postfix(loss=history.losses[-1], best=history.best_score, refresh=False)
                bar.update()
                if score is not None and history.best_score is not None:
                    yield history.best_score

    def _is_better(self, score: float) -> bool:
        best = self.history.best_score
        return best is None or (score > best if self.bigger_is_better else score < best)

    def _sane(self, value: float, epoch: int) -> float:
        if not abs(value) < _LARGEST_LOSS:
            raise DivergedError(f"{self.name} diverged in epoch {epoch} ({value:.3g}). Lower {self.rate_setting}.")
        return value

    def _groups(self, best: dict[str, Tensor]) -> dict[str, dict[str, Tensor]]:
        optimizers = {f"optimizer {number}": optimizer.state() for number, optimizer in enumerate(self.optimizers)}
        return {"live": self.weights(), "best": best, **optimizers}

    def _resume(self, checkpoints: Checkpoints | None) -> dict[str, Tensor]:
        saved = checkpoints.load(self.name) if checkpoints else None
        if saved is None:
            return {}
        tensors, self.history = saved[0], History(**saved[1])
        logger.info("Resuming %s after epoch %d.", self.name, len(self.history.losses))
        stored: dict[str, dict[str, Tensor]] = {}
        for key, tensor in tensors.items():
            group, _, name = key.partition("/")
            stored.setdefault(group, {})[name] = tensor
        for group, live in self._groups({}).items():
            if group != "best":
                _copy(stored.get(group, {}), live)
        return stored.get("best", {})


def live_weights(module: nn.Module, without: str = "\0") -> dict[str, Tensor]:
    """The module's state, with a tensor that has several names listed once."""
    kept = module.state_dict().keys()
    named = [*module.named_parameters(), *module.named_buffers()]
    return {name: tensor.detach() for name, tensor in named if name in kept and not name.startswith(without)}


def _copy(source: dict[str, Tensor], target: dict[str, Tensor]) -> None:
    for name, tensor in source.items():
        target[name].copy_(tensor)
