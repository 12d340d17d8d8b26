"""Exact ridge regressions for every row of a sparse matrix, batched."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import pad

from recbole_lcdr.nn.sparse import offsets_of
from recbole_lcdr.nn.threads import map_on_cores

_PADDING = 1.25  # Rows whose lengths differ by less than this factor share a batch.
_ENTRIES_PER_BATCH = 2**13  # What a batch gathers then stays in the cache.


@dataclass
class _Batch:
    rows: Tensor
    columns: Tensor  # [rows, length]; padded with a column whose vector is zero.
    targets: Tensor  # [rows, length, kinds of target]; padded with zeros.


class RidgeProblem:
    """The observed entries of a matrix, laid out for repeated solves.

    Args:
        targets: [entries, kinds]. A solve fits a weighted sum of the kinds.
    """

    def __init__(self, rows: Tensor, columns: Tensor, targets: Tensor, n_rows: int, n_columns: int) -> None:
        self.n_rows = n_rows
        order = rows.argsort(stable=True)
        columns, targets = pad(columns[order], (0, 1), value=n_columns), pad(targets[order], (0, 0, 0, 1))
        counts = torch.bincount(rows, minlength=n_rows)
        starts = offsets_of(counts)
        lengths, by_length = counts.sort(stable=True)
        classes = (lengths.log1p() / torch.tensor(_PADDING).log()).long()
        self.batches = []
        for group in by_length.split(classes.unique_consecutive(return_counts=True)[1].tolist()):
            length = int(counts[group[-1]])
            for chunk in group.split(max(1, _ENTRIES_PER_BATCH // length)) if length else ():
                steps = torch.arange(int(counts[chunk[-1]]), device=rows.device)
                entries = torch.where(steps < counts[chunk, None], starts[chunk, None] + steps, len(rows))
                self.batches.append(_Batch(chunk, columns[entries].int(), targets[entries]))

    def solve(
        self,
        design: Tensor,
        penalty: Tensor,
        target_weights: Tensor,
        fixed: tuple[Tensor, Tensor],
        background: tuple[float, float] = (0.0, 0.0),
    ) -> Tensor:
        """For each row r, the θ that minimises the following, where s_c = θ·design_c + a_r·b_c.

            Σ_observed (target − s_c)² + weight·Σ_all (level − s_c)² + Σ_k penalty_k·θ_k²

        Args:
            design: [columns, width].
            penalty: [width], positive.
            fixed: The part of the score that is not solved for: a is [rows, any], b is [columns, any].
            background: The weight and the level towards which every pair, observed or not, is pulled.
        """
        (row_fixed, column_fixed), (weight, level) = fixed, background
        width = design.shape[1]
        # Whitening turns the terms that all rows share into |θ − prior|², whatever the penalties and the background.
        shared = torch.diag(penalty).double()
        if weight:
            shared += weight * (design.T @ design)
        whiten = torch.linalg.inv(torch.linalg.cholesky(shared)).T.to(design.dtype)
        design = design @ whiten
        solution = design.new_zeros(self.n_rows, width)
        if weight:
            solution += weight * (level * design.sum(dim=0) - row_fixed @ (column_fixed.T @ design))
        table = pad(torch.cat([design, column_fixed], dim=1), (0, 0, 0, 1))
        known = torch.cat([solution, row_fixed], dim=1)

        def change(batch: _Batch) -> Tensor:
            gathered = table.index_select(0, batch.columns.view(-1)).view(*batch.columns.shape, -1)
            residuals = (batch.targets @ target_weights)[:, None] - known[batch.rows, None] @ gathered.mT
            inputs = gathered[:, :, :width]
            if inputs.shape[1] < width:  # Fewer observations than unknowns: the dual system is the smaller.
                return _solve_plus_identity(inputs @ inputs.mT, residuals) @ inputs
            return _solve_plus_identity(inputs.mT @ inputs, residuals @ inputs)

        # Left to itself, torch factorises a batch's matrices one after another on one core.
        for batch, changes in zip(self.batches, map_on_cores(change, self.batches), strict=True):
            solution.index_add_(0, batch.rows, changes[:, 0])
        return solution @ whiten.T


def _solve_plus_identity(gram: Tensor, right: Tensor) -> Tensor:
    """x with x(G + I) = right, for [batch, 1, size] row vectors."""
    gram.diagonal(dim1=1, dim2=2).add_(1)
    upper = torch.linalg.cholesky_ex(gram.mT, upper=True).L  # The layout that LAPACK is quickest on.
    half = torch.linalg.solve_triangular(upper.mT, right.mT, upper=False)
    return torch.linalg.solve_triangular(upper, half, upper=True).mT
