"""How much of the confounder a learnt code holds."""

import numpy as np
from scipy.optimize import linear_sum_assignment

_ACTIVE_VARIANCE = 0.01


def mean_correlation(truth: np.ndarray, codes: np.ndarray) -> float:
    """MCC: the mean absolute correlation of true and learnt dimensions under their best one-to-one matching.

    Args:
        truth: [users, dimensions]: the true confounder.
        codes: [users, any number of dimensions]. More of them offer more to match, which raises MCC by chance.
    """
    correlations = np.abs(_standardised(truth).T @ _standardised(codes)) / len(truth)
    matching = linear_sum_assignment(correlations, maximize=True)
    return float(correlations[matching].sum() / truth.shape[1])


def active_dimensions(codes: np.ndarray) -> int:
    """The number of independent directions in which users' posterior means differ (variance above 0.01)."""
    centred = codes.astype(np.float64) - codes.mean(axis=0)
    return int((np.linalg.eigvalsh(centred.T @ centred / len(codes)) > _ACTIVE_VARIANCE).sum())


def _standardised(columns: np.ndarray) -> np.ndarray:
    columns = columns.astype(np.float64)
    return (columns - columns.mean(axis=0)) / np.maximum(columns.std(axis=0), 1e-12)
