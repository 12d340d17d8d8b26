"""An embedding table whose gradient costs only the rows that a batch reads."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

# From this many rows on, waiting for memory costs more than `embedding_bag` takes to start.
_ROWS_FOR_PREFETCH = 1024


class Lookup(NamedTuple):
    """Rows that a loss has read from a table.

    Attributes:
        positions: Which rows.
        leaf: What the loss was built from: the rows themselves, or scores that were computed from them.
        slopes: If ``leaf`` holds scores, their derivative by each row. The optimiser overwrites it.
    """

    table: "Table"
    positions: Tensor
    leaf: Tensor
    slopes: Tensor | None = None


@dataclass
class _Recorder:
    """Set twice in every step, so it is kept off the module, whose attributes are slow to set."""

    lookups: list[Lookup] | None = None


class Table(nn.Module):
    """Rows looked up by number.

    Under any torch optimiser it is an ordinary embedding. Under ``nn.optimizer.Adam`` each look-up becomes a leaf of
    the graph, so that autograd never builds a gradient the size of the table.

    Args:
        n_rows: Number of rows, the padding included.
        width: Numbers per row.
        scale: The rows start uniform on [-scale, scale].
    """

    def __init__(self, n_rows: int, width: int, scale: float = 0.01) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(n_rows, width).uniform_(-scale, scale))
        self.recorder = _Recorder()

    @property
    def is_recording(self) -> bool:
        """Whether ``nn.optimizer.Adam`` wants the gradient of what is read now."""
        return self.recorder.lookups is not None and torch.is_grad_enabled()

    def forward(self, index: Tensor) -> Tensor:
        """The rows at ``index``, which may have any shape."""
        if torch.is_grad_enabled() and not self.is_recording:
            return nn.functional.embedding(index, self.weight)
        flat = index.flatten()
        rows = self.read(flat)
        if self.is_recording:
            self.record(flat, rows.requires_grad_())
        return rows if index.dim() == 1 else rows.view(*index.shape, rows.shape[1])

    def read(self, index: Tensor) -> Tensor:
        """A copy of the rows at a one-dimensional ``index``, without a gradient."""
        return rows_of(self.weight.detach(), index)

    def record(self, index: Tensor, leaf: Tensor, slopes: Tensor | None = None) -> None:
        """Tell the optimiser, if it is listening, of a ``Lookup``."""
        if self.recorder.lookups is not None:
            self.recorder.lookups.append(Lookup(self, index, leaf, slopes))


def rows_of(matrix: Tensor, index: Tensor) -> Tensor:
    """``matrix[index]`` for a matrix of floats that needs no gradient."""
    if len(index) < _ROWS_FOR_PREFETCH:
        return matrix.index_select(0, index)
    # Bags of one row each. Unlike `index_select`, this kernel fetches the next rows while it copies.
    return nn.functional.embedding_bag(index[:, None], matrix, mode="sum")


@contextmanager
def recording(tables: Sequence[Table]) -> Iterator[list[Lookup]]:
    """Yield a list that collects the look-ups made in ``tables`` within the block."""
    lookups: list[Lookup] = []
    for table in tables:
        table.recorder.lookups = lookups
    try:
        yield lookups
    finally:
        for table in tables:
            table.recorder.lookups = None
