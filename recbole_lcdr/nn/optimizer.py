"""Adam whose cost follows the batch, however large the tables are.

``torch.optim`` is not used because its first optimiser imports the compiler stack, which takes longer than a whole
run on small data.
"""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from recbole_lcdr.nn.table import Table

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8
# A dense step is exact, and as cheap as a sparse one up to this many values or rows per batch row.
_DENSE_VALUES = 2**19
_DENSE_ROWS_PER_BATCH_ROW = 4


class Adam:
    """Minimises a loss over the parameters of ``parts``, with weight decay as an L2 term."""

    def __init__(self, parts: Sequence[nn.Module], learning_rate: float, weight_decay: float, batch_size: int) -> None:
        self.learning_rate, self.weight_decay = learning_rate, weight_decay
        owner = nn.ModuleList(parts)
        self.tables = [module for module in owner.modules() if isinstance(module, Table)]
        self.sparse = {
            table: _RowSparseState(table.weight.detach(), batch_size)
            for table in self.tables
            if table.weight.numel() > _DENSE_VALUES and len(table.weight) > _DENSE_ROWS_PER_BATCH_ROW * batch_size
        }
        # Row gradients of the smaller tables are gathered here.
        self.totals = {table: torch.zeros_like(table.weight) for table in self.tables if table not in self.sparse}
        in_tables = {table.weight for table in self.tables}
        self.others = [weight for weight in owner.parameters() if weight.requires_grad and weight not in in_tables]
        self.dense = [weight.detach() for weight in [*(table.weight for table in self.totals), *self.others]]
        self.means = [torch.zeros_like(weight) for weight in self.dense]
        self.squares = [torch.zeros_like(weight) for weight in self.dense]
        self.count = torch.zeros((), dtype=torch.int64)

    def step(self, compute_loss: Callable[[], Tensor]) -> Tensor:
        """Take one step on the loss that ``compute_loss`` builds, and return that loss."""
        for table in self.tables:
            table.recording = True
        try:
            loss = compute_loss()
            lookups = [(table, index, rows) for table in self.tables for index, rows in table.lookups]
        finally:
            for table in self.tables:
                table.recording, table.lookups = False, []
        # A model may also read a table's weight directly, so the weights are leaves too.
        leaves = [*(rows for _, _, rows in lookups), *(table.weight for table in self.tables), *self.others]
        gradients = iter(torch.autograd.grad(loss, leaves, allow_unused=True))
        count = int(self.count.add_(1))
        for (table, index, _), gradient in zip(lookups, gradients, strict=False):
            if gradient is not None:
                self._apply(table, index, gradient, count)
        for table, gradient in zip(self.tables, gradients, strict=False):
            if gradient is not None:
                self._apply(table, torch.arange(len(gradient), device=gradient.device), gradient, count)
        others = [
            torch.zeros_like(w) if g is None else g.contiguous() for w, g in zip(self.others, gradients, strict=True)
        ]
        if self.dense:
            self._dense_step([*self.totals.values(), *others], count)
        for state in self.sparse.values():
            state.finish_step(count, self.learning_rate, self.weight_decay)
        return loss.detach()

    def state(self) -> dict[str, Tensor]:
        """The live tensors that a checkpoint must hold."""
        tensors = [self.count, *self.means, *self.squares, *(state.squares for state in self.sparse.values())]
        return {str(position): tensor for position, tensor in enumerate(tensors)}

    def _apply(self, table: Table, index: Tensor, gradient: Tensor, count: int) -> None:
        if table in self.sparse:
            self.sparse[table].update(index, gradient.contiguous(), count, self.learning_rate)
        else:
            self.totals[table].index_add_(0, index, gradient.contiguous())

    def _dense_step(self, gradients: list[Tensor], count: int) -> None:
        steps = [torch.full((), count, dtype=torch.float32, device=self.dense[0].device)] * len(self.dense)
        torch._fused_adam_(
            self.dense,
            gradients,
            self.means,
            self.squares,
            [],
            steps,
            lr=self.learning_rate,
            beta1=BETA1,
            beta2=BETA2,
            weight_decay=self.weight_decay,
            eps=EPSILON,
            amsgrad=False,
            maximize=False,
        )
        for total in self.totals.values():
            total.zero_()


class _RowSparseState:
    """Adam for a table in which a row is read once in many steps.

    Dense Adam spreads a gradient g over the steps that follow, and moves the row by about lr·g/√v in all. Here that
    whole move is made at once, so no momentum is kept. The decay of v and the weight decay, which touch every row, are
    settled only once per ``interval`` steps; in between, new squares are inflated by the decay still owed.
    """

    def __init__(self, weight: Tensor, batch_size: int) -> None:
        self.weight, self.squares = weight, torch.zeros_like(weight)
        self.interval = min(2000, 8 * len(weight) // batch_size)

    def update(self, index: Tensor, gradient: Tensor, count: int, learning_rate: float) -> None:
        owed = BETA2 ** ((count - 1) % self.interval + 1)
        zero = gradient.new_zeros(())
        self.squares.index_add_(0, index, zero.addcmul(gradient, gradient, value=1 / owed))
        scale = owed * (1 - BETA2) / (1 - BETA2**count)
        move = self.squares.index_select(0, index).add_(EPSILON**2 / scale).rsqrt_()
        self.weight.index_add_(0, index, zero.addcmul(move, gradient, value=-learning_rate / scale**0.5))

    def finish_step(self, count: int, learning_rate: float, weight_decay: float) -> None:
        if count % self.interval:
            return
        self.squares.mul_(BETA2**self.interval)
        if weight_decay:
            # In blocks that fit the cache; a table-sized temporary would cost more than the arithmetic.
            for weight, squares in zip(self.weight.split(4096), self.squares.split(4096), strict=True):
                root = squares.mul((1 - BETA2) / (1 - BETA2**count)).sqrt_()
                root.add_(weight.abs(), alpha=weight_decay).add_(EPSILON)
                weight.mul_(root).div_(root.add_(self.interval * learning_rate * weight_decay))
