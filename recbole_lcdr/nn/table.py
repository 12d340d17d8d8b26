"""An embedding table whose gradient costs only the rows that a batch reads."""

import torch
from torch import Tensor, nn


class Table(nn.Module):
    """Rows looked up by number, started uniform on [-scale, scale].

    Under any torch optimiser it is an ordinary embedding. Under ``nn.optimizer.Adam`` each look-up becomes a leaf of
    the graph, so that autograd never builds a gradient the size of the table.
    """

    def __init__(self, n_rows: int, width: int, scale: float = 0.01) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(n_rows, width).uniform_(-scale, scale))
        self.lookups: list[tuple[Tensor, Tensor]] = []
        self.recording = False

    def forward(self, index: Tensor) -> Tensor:
        if not (self.recording and torch.is_grad_enabled()):
            return nn.functional.embedding(index, self.weight)
        flat = index.reshape(-1)
        rows = self.weight.detach().index_select(0, flat).requires_grad_()
        self.lookups.append((flat, rows))
        return rows if index.dim() == 1 else rows.view(*index.shape, -1)
