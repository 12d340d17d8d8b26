"""The step that both kinds of factors alternate: an exact ridge solve for each row of a sparse matrix."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from recbole_lcdr.cores import map_on_cores
from recbole_lcdr.ridge import solve_ridges
from recbole_lcdr.scoring import ItemProfiles, UserProfiles, pair_scores

_ENTRIES_PER_TASK = 2**18


class Background(NamedTuple):
    """A pull on every pair, observed or not: the ``weight`` of each, and the ``level`` that it is pulled towards."""

    weight: float
    level: float = 0.0


class Fixed(NamedTuple):
    """A part of the score that is not solved for: ``rows @ columns.T``."""

    rows: np.ndarray
    columns: np.ndarray


def solve_rows(
    targets: csr_array, design: np.ndarray, penalties: np.ndarray, background: Background, fixed: Fixed | None = None
) -> np.ndarray:
    """For each row, the θ that minimises the following, where s_c = θ·design_c plus the fixed part.

        Σ_stored (target − s_c)² + weight·Σ_all (level − s_c)² + Σ_k penalty_k·θ_k²

    Args:
        targets: [rows, columns]. Every stored entry is an observation, even a zero.
        design: [columns, width].
        penalties: [width], positive.
    """
    # Whitening turns the terms that all rows share into |θ − prior|², whatever the penalties and the background.
    shared = np.diag(penalties.astype(np.float64)) + background.weight * (design.T @ design)
    whiten = np.linalg.inv(np.linalg.cholesky(shared)).T.astype(np.float32)
    design = design @ whiten
    pulled = background.weight * background.level * design.sum(axis=0)
    prior = np.tile(pulled.astype(np.float32), (targets.shape[0], 1))
    if fixed is not None:
        prior -= np.float32(background.weight) * (fixed.rows @ (fixed.columns.T @ design))
    known_rows = prior if fixed is None else np.hstack([prior, fixed.rows])
    known_columns = ItemProfiles(design if fixed is None else np.hstack([design, fixed.columns]))

    def solve(task: slice) -> np.ndarray:
        entries, n_rows = slice(targets.indptr[task.start], targets.indptr[task.stop]), task.stop - task.start
        rows = np.repeat(np.arange(n_rows), np.diff(targets.indptr[task.start : task.stop + 1]))
        columns, residuals = targets.indices[entries], targets.data[entries]
        if known_rows[task].any():
            residuals = residuals - pair_scores(UserProfiles(known_rows[task]), known_columns, rows, columns)
        return solve_ridges(design, rows, columns, residuals, n_rows)

    inner_cuts = np.searchsorted(targets.indptr, range(_ENTRIES_PER_TASK, targets.nnz, _ENTRIES_PER_TASK))
    tasks = [slice(*bounds) for bounds in pairwise([0, *inner_cuts, targets.shape[0]])]
    return (prior + np.concatenate(map_on_cores(solve, tasks))) @ whiten.T
