"""Adam for a table of which a batch reads only a small part."""

import torch
from torch import Tensor

from recbole_lcdr.nn.torch_private import BETA2, EPSILON

# The columns' shares are sums over a whole batch and change slowly, so they need not be read in every step.
_STEPS_PER_COLUMN_READING = 16
# Weight decay is settled in blocks that fit the cache; a table-sized temporary would cost more than the arithmetic.
_VALUES_PER_BLOCK = 2**16
_LONGEST_INTERVAL = 2000
_TINY = 1e-30
_SMALLEST_SHARE = 1e-8


class RowSparseAdam:
    """Moves only the rows that a batch reads. It departs from Adam in three ways.

    - Adam spreads a gradient g over the steps that follow, and moves the row by about lr·g/√v in all. Here that whole
      move is made at once, so no momentum is kept.
    - v is a number for each row times a share for each column, as in Adafactor (Shazeer and Stern, 2018), so that a
      step touches one table instead of two.
    - The decay of v and the weight decay, which touch every row, are settled only once per ``interval`` steps. In
      between, new squares are inflated by the decay still owed.

    Args:
        weight: The table, which is changed in place.
        batch_size: Rows per batch, from which ``interval`` follows.
    """

    def __init__(self, weight: Tensor, learning_rate: float, weight_decay: float, batch_size: int) -> None:
        self.weight, self.learning_rate, self.weight_decay = weight, learning_rate, weight_decay
        self.row_squares = weight.new_zeros(weight.shape[0])
        self.column_squares = weight.new_zeros(weight.shape[1])
        self.column_rates = weight.new_ones(weight.shape[1])  # One over the root of each column's share.
        self.interval = min(_LONGEST_INTERVAL, 8 * len(weight) // batch_size)

    def update(self, index: Tensor, slopes: Tensor, scales: Tensor, count: int) -> None:
        """Move the rows ``index`` in step number ``count``.

        Their gradient is ``slopes``, which is overwritten, times a number from ``scales`` for each row.
        """
        owed = BETA2 ** ((count - 1) % self.interval + 1)
        if count <= _STEPS_PER_COLUMN_READING:
            self._read_columns(slopes, scales, weight=1 / owed)
        elif count % _STEPS_PER_COLUMN_READING == 0:
            self._read_columns(slopes, scales, weight=_STEPS_PER_COLUMN_READING / owed)
        # Columns are brought to one scale first, or a bias, whose gradient is far larger, would set its row's rate.
        norms = torch.linalg.vector_norm(slopes.mul_(self.column_rates), dim=1).mul_(scales)
        self.row_squares.scatter_add_(0, index, norms.square_().div_(owed * slopes.shape[1]))

        # Adam's bias-corrected v is `to_mean` times a row's squares times a column's share.
        to_mean = owed * (1 - BETA2) / (1 - BETA2**count)
        row_rates = self.row_squares.index_select(0, index).add_(EPSILON**2 / to_mean).rsqrt_()
        row_rates.mul_(scales).mul_(-self.learning_rate / to_mean**0.5)
        self.weight.index_add_(0, index, slopes.mul_(row_rates[:, None]))

    def finish_step(self, count: int) -> None:
        """Settle the decays, if an interval ends with step number ``count``."""
        if count % self.interval:
            return
        for squares in (self.row_squares, self.column_squares):
            squares.mul_(BETA2**self.interval)
        if self.weight_decay:
            self._decay_weights(count)

    def state(self) -> list[Tensor]:
        """The live tensors that a checkpoint must hold."""
        return [self.row_squares, self.column_squares, self.column_rates]

    def _read_columns(self, slopes: Tensor, scales: Tensor, weight: float) -> None:
        """Add a batch to the columns' squares, and renew their rates."""
        self.column_squares.addmv_(slopes.square().T, scales.square(), alpha=weight)
        shares = self.column_squares / self.column_squares.sum().clamp(min=_TINY)
        rates = shares.add_(_SMALLEST_SHARE).rsqrt_()
        self.row_squares.mul_((rates / self.column_rates).square_().mean())  # They were summed at the old rates.
        self.column_rates.copy_(rates)

    def _decay_weights(self, count: int) -> None:
        """An implicit step on the L2 term, scaled as Adam scales it. However long the interval, it cannot overshoot."""
        row_roots = self.row_squares.mul((1 - BETA2) / (1 - BETA2**count)).sqrt_()
        column_roots = self.column_rates.reciprocal()
        pull = self.interval * self.learning_rate * self.weight_decay
        block = max(1, _VALUES_PER_BLOCK // len(column_roots))
        for weights, roots in zip(self.weight.split(block), row_roots.split(block), strict=True):
            scale = weights.abs().addr_(roots, column_roots, beta=self.weight_decay).add_(EPSILON + pull)
            weights.addcdiv_(weights, scale, value=-pull)
