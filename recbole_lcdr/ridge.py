"""An exact ridge regression for every user, batched in NumPy."""

import numpy as np

_PADDING = 1.25  # Users whose numbers of rows differ by less than this factor share a batch.
_ROWS_PER_BATCH = 2**13  # What a batch gathers then stays in the cache.


def solve_ridges(
    design: np.ndarray, users: np.ndarray, items: np.ndarray, targets: np.ndarray, n_users: int
) -> np.ndarray:
    """For each user, the θ that minimises Σ_rows (target − θ·design[item])² + |θ|².

    Args:
        design: [items, width]. Scale its columns to choose another penalty.
        users: The user of each row, in any order.
        items: The item of each row.
        targets: The target of each row.
        n_users: How many users there are. One without rows gets zeros.
    """
    solution = np.zeros((n_users, design.shape[1]), design.dtype)
    by_user, counts = np.argsort(users, kind="stable"), np.bincount(users, minlength=n_users)
    starts = np.cumsum(counts) - counts
    for batch in _batches(counts):
        steps = np.arange(counts[batch].max())
        is_row = steps < counts[batch, None]
        rows = by_user[np.where(is_row, starts[batch, None] + steps, 0)]
        inputs = design[items[rows]] * is_row[:, :, None]
        transposed, outputs = inputs.transpose(0, 2, 1), targets[rows, None]
        if len(steps) < design.shape[1]:  # Fewer rows than unknowns: the dual system is the smaller.
            solution[batch] = (transposed @ _solve_plus_identity(inputs @ transposed, outputs))[:, :, 0]
        else:
            solution[batch] = _solve_plus_identity(transposed @ inputs, transposed @ outputs)[:, :, 0]
    return solution


def _batches(counts: np.ndarray) -> list[np.ndarray]:
    """The users who have rows, in groups of about equal length."""
    users = np.flatnonzero(counts)
    classes = (np.log(counts[users]) / np.log(_PADDING)).astype(int)
    groups = [users[classes == length_class] for length_class in np.unique(classes)]
    sizes = [max(1, _ROWS_PER_BATCH // counts[group].max()) for group in groups]
    return [
        group[start : start + size]
        for group, size in zip(groups, sizes, strict=True)
        for start in range(0, len(group), size)
    ]


def _solve_plus_identity(gram: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.linalg.solve(gram + np.eye(gram.shape[1], dtype=gram.dtype), right)
