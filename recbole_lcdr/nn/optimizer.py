"""Adam whose cost follows the batch, however large the tables are."""

import logging
from collections.abc import Callable, Mapping, Sequence

import torch
from torch import Tensor, nn

from recbole_lcdr.nn.row_sparse import RowSparseAdam
from recbole_lcdr.nn.table import Lookup, Table, recording
from recbole_lcdr.nn.torch_private import fused_adam_step

# A dense step is exact, and as cheap as a sparse one up to this many values or rows per batch row.
_DENSE_VALUES = 2**18
_DENSE_ROWS_PER_BATCH_ROW = 2
logger = logging.getLogger(__name__)


class Adam:
    """Minimises a loss with weight decay as an L2 term: exactly as torch's Adam, but for the largest tables.

    Args:
        parts: The modules whose parameters move.
        batch_size: Rows per batch, which decides which tables count as large.
    """

    def __init__(self, parts: Sequence[nn.Module], learning_rate: float, weight_decay: float, batch_size: int) -> None:
        self.learning_rate, self.weight_decay = learning_rate, weight_decay
        owner = nn.ModuleList(parts)
        self.tables = [module for module in owner.modules() if isinstance(module, Table)]
        self.sparse = {
            table: RowSparseAdam(table.weight.detach(), learning_rate, weight_decay, batch_size)
            for table in self.tables
            if table.weight.numel() > _DENSE_VALUES and len(table.weight) > _DENSE_ROWS_PER_BATCH_ROW * batch_size
        }
        # Row gradients of the smaller tables are gathered here.
        self.totals = {table: torch.zeros_like(table.weight) for table in self.tables if table not in self.sparse}
        self.table_weights = [table.weight for table in self.tables]
        in_tables = set(self.table_weights)
        self.others = [weight for weight in owner.parameters() if weight.requires_grad and weight not in in_tables]
        self.dense = [weight.detach() for weight in [*(table.weight for table in self.totals), *self.others]]
        self.means = [torch.zeros_like(weight) for weight in self.dense]
        self.squares = [torch.zeros_like(weight) for weight in self.dense]
        self.count = torch.zeros((), dtype=torch.int64)

    def step(self, compute_loss: Callable[[], Tensor]) -> Tensor:
        """Take one step on the loss that ``compute_loss`` builds, and return that loss."""
        with recording(self.tables) as lookups:
            loss = compute_loss()
        # A model may also read a table's weight directly, so the weights are leaves too.
        leaves = [*(lookup.leaf for lookup in lookups), *self.table_weights, *self.others]
        gradients = iter(torch.autograd.grad(loss, leaves, allow_unused=True))
        count = int(self.count.add_(1))

        for lookup, gradient in zip(lookups, gradients, strict=False):
            if gradient is not None:
                self._take(lookup, gradient, count)
        for table, gradient in zip(self.tables, gradients, strict=False):
            if gradient is not None:
                every_row = torch.arange(len(gradient), device=gradient.device)
                self._take(Lookup(table, every_row, table.weight), gradient, count)
        other_gradients = [
            torch.zeros_like(weight) if gradient is None else gradient.contiguous()
            for weight, gradient in zip(self.others, gradients, strict=True)
        ]
        if self.dense:
            self._dense_step(other_gradients, count)
        for sparse in self.sparse.values():
            sparse.finish_step(count)
        return loss.detach()

    def state(self) -> dict[str, Tensor]:
        """The live tensors that a checkpoint must hold."""
        of_sparse = (tensor for sparse in self.sparse.values() for tensor in sparse.state())
        tensors = [self.count, *self.means, *self.squares, *of_sparse]
        return {str(position): tensor for position, tensor in enumerate(tensors)}

    def restore(self, stored: Mapping[str, Tensor]) -> None:
        """Go on from a stored ``state()``. Version 0.1.0 kept other moments for large tables; those start afresh."""
        live = self.state()
        if {name: tensor.shape for name, tensor in stored.items()} != {name: own.shape for name, own in live.items()}:
            logger.warning("This checkpoint is from an earlier version: its weights are kept, and Adam starts afresh.")
            return
        for name, tensor in stored.items():
            live[name].copy_(tensor)

    def _take(self, lookup: Lookup, gradient: Tensor, count: int) -> None:
        """Apply, or gather for the dense step, the ``gradient`` by a look-up's leaf."""
        table, index, _, slopes = lookup
        if slopes is not None and len(slopes) > len(gradient):  # Each score has read several rows.
            gradient = gradient.repeat_interleave(len(slopes) // len(gradient))
        if table not in self.sparse:
            rows = gradient.contiguous() if slopes is None else slopes.mul_(gradient[:, None])
            self.totals[table].index_add_(0, index, rows)
        elif slopes is None:
            # Autograd may have given the same tensor to several leaves, so it must not be overwritten.
            rows = gradient.clone(memory_format=torch.contiguous_format)
            self.sparse[table].update(index, rows, rows.new_ones(len(rows)), count)
        else:
            self.sparse[table].update(index, slopes, gradient, count)

    def _dense_step(self, other_gradients: list[Tensor], count: int) -> None:
        fused_adam_step(
            self.dense,
            [*self.totals.values(), *other_gradients],
            self.means,
            self.squares,
            count=count,
            learning_rate=self.learning_rate,
            weight_decay=self.weight_decay,
        )
        for total in self.totals.values():
            total.zero_()
