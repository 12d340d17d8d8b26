"""A model's declared plan of gradient steps, and the loop that carries it out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn

from recbole_lcdr.bridge.training_data import Batch
from recbole_lcdr.nn.optimizer import Adam
from recbole_lcdr.seeding import seeded
from recbole_lcdr.settings.training import GradientSettings
from recbole_lcdr.training.learners import TorchOptimizer, needs_torch_optimizer

_BATCHES_PER_BLOCK = 128


@dataclass
class Step:
    """One optimiser step on a batch, which moves only ``parts``. Steps with the same parts share an optimiser.

    Attributes:
        after: Called once the step is taken.
        every: The step is taken on one batch in this many. A sweep's last step is taken on all.
    """

    parts: Sequence[nn.Module]
    loss: Callable[[Batch], Tensor]
    learning_rate: float
    weight_decay: float = 0.0
    after: Callable[[], None] | None = None
    every: int = 1


@dataclass
class Sweep:
    """One pass over the training rows, taking ``steps`` in order on each batch."""

    steps: Sequence[Step]
    every: int = 1  # It runs in the epochs that are multiples of this.
    stream: str = "main"  # Sweeps on one stream see the same batches.


class Sweeper:
    """Holds the optimisers of some sweeps, and runs any of those sweeps.

    Args:
        sweeps: All that it will be asked to run.
        settings: The optimiser, and whether rows are shuffled.
        batch_size: Rows per batch.
        seed: The run's.
        revise: Applied to each batch just before its steps.
    """

    def __init__(
        self,
        sweeps: Sequence[Sweep],
        settings: GradientSettings,
        batch_size: int,
        seed: int,
        revise: Callable[[Batch], Batch] | None = None,
    ) -> None:
        self.settings, self.batch_size, self.seed, self.revise = settings, batch_size, seed, revise
        steps = {tuple(step.parts): step for sweep in sweeps for step in sweep.steps}
        self.optimizers = {parts: self._optimizer(step) for parts, step in steps.items()}

    def run(self, sweep: Sweep, rows: Batch, *stream: object) -> float:
        """One pass over ``rows``, on the random stream named by ``stream``. Returns its last step's mean loss."""
        losses = []
        with seeded(self.seed, sweep.stream, *stream):
            order = torch.randperm(len(rows), device=rows.users.device) if self.settings.shuffle else rows.rows
            for number, batch in enumerate(self._batches(rows, order)):
                for step in sweep.steps:
                    if number % step.every:
                        continue
                    loss = self.optimizers[tuple(step.parts)].step(partial(step.loss, batch))
                    if step.after:
                        step.after()
                losses.append(loss)
        return float(torch.stack(losses).mean())

    def _batches(self, rows: Batch, order: Tensor) -> Iterator[Batch]:
        # Many batches are gathered at once, so that the reads from all over the log do not each empty the cache.
        for block in map(rows.take, order.split(_BATCHES_PER_BLOCK * self.batch_size)):
            columns = (block.users, block.items, block.labels, block.rows)
            for batch in map(Batch, *(column.split(self.batch_size) for column in columns)):
                yield self.revise(batch) if self.revise else batch

    def _optimizer(self, step: Step) -> Adam | TorchOptimizer:
        if needs_torch_optimizer(self.settings):
            return TorchOptimizer(step.parts, step.learning_rate, step.weight_decay, self.settings)
        return Adam(step.parts, step.learning_rate, step.weight_decay, self.batch_size)
