"""How much of the confounder a learnt code holds."""

import numpy as np
from scipy.optimize import linear_sum_assignment

_ACTIVE_VARIANCE = 0.01


def mean_correlation(truth: np.ndarray, codes: np.ndarray) -> float:
    """MCC: the mean absolute correlation of true and learnt dimensions under their best one-to-one matching."""
    truth, codes = (
        (part - part.mean(axis=0)) / np.maximum(part.std(axis=0), 1e-12) for part in (truth, codes.astype(np.float64))
    )
    correlations = np.abs(truth.T @ codes) / len(truth)
    return float(correlations[linear_sum_assignment(correlations, maximize=True)].sum() / truth.shape[1])


def active_dimensions(codes: np.ndarray) -> int:
    """The number of independent directions in which users' posterior means differ (variance above 0.01)."""
    centred = codes.astype(np.float64) - codes.mean(axis=0)
    return int((np.linalg.eigvalsh(centred.T @ centred / len(codes)) > _ACTIVE_VARIANCE).sum())
