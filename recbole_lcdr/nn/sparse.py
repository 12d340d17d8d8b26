"""Sparse 0/1 matrices as lists of column numbers, and their products with dense tables."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag


@dataclass
class Bags:
    """Row ``r`` has ones in ``columns[offsets[r]:offsets[r + 1]]``."""

    offsets: Tensor
    columns: Tensor
    n_columns: int

    @classmethod
    def from_pairs(cls, rows: Tensor, columns: Tensor, n_rows: int, n_columns: int) -> Self:
        """A pair that is listed several times counts once."""
        keys = torch.unique_consecutive((rows * n_columns + columns).sort().values)
        return cls(offsets_of(torch.bincount(keys // n_columns, minlength=n_rows)), keys % n_columns, n_columns)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def counts(self) -> Tensor:
        """The number of ones in each row."""
        return self.offsets.diff()

    def rows(self) -> Tensor:
        """The row of each entry of ``columns``."""
        return torch.repeat_interleave(self.counts)

    def take(self, rows: Tensor) -> "Bags":
        """The matrix of these rows, in this order."""
        counts = self.counts[rows]
        offsets = offsets_of(counts)
        shifts = torch.repeat_interleave(self.offsets[rows] - offsets[:-1], counts)
        return Bags(offsets, self.columns[shifts + torch.arange(len(shifts), device=rows.device)], self.n_columns)

    @cached_property
    def transposed(self) -> "Bags":
        """The transpose, which is built once and kept."""
        order = self.columns.argsort(stable=True)
        return Bags(offsets_of(torch.bincount(self.columns, minlength=self.n_columns)), self.rows()[order], len(self))

    def __matmul__(self, table: Tensor) -> Tensor:
        return _Product.apply(table, self) if table.shape[1] else table.new_zeros(len(self), 0)


def offsets_of(counts: Tensor) -> Tensor:
    """Where each of some consecutive runs of these lengths starts, and where the last ends."""
    return torch.nn.functional.pad(counts.cumsum(0), (1, 0))


def look_up(ordered: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
    """Where each value is in a sorted tensor, and whether it is there at all."""
    positions = torch.searchsorted(ordered, values).clamp_(max=len(ordered) - 1)
    return positions, ordered[positions] == values


class _Product(torch.autograd.Function):
    """``embedding_bag``'s own backward pass sorts on every call; a kept transpose does not."""

    @staticmethod
    def forward(context: Any, table: Tensor, bags: Bags) -> Tensor:
        context.bags = bags
        return embedding_bag(
            bags.columns, table.detach().contiguous(), bags.offsets, mode="sum", include_last_offset=True
        )

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:  # type: ignore[override]
        return context.bags.transposed @ gradient, None
