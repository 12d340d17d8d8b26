"""Weighing several scores, and correcting each item, by what validation rows say."""

import numpy as np

_FOLDS = 5
# Until about this many rows say otherwise, the first signal is trusted this much and the others not at all.
_PRIOR_ROWS, _PRIOR_WEIGHT = 30.0, 0.3


class Blender:
    """Least squares within users: only the order of a user's own rows counts, so each user's mean is removed."""

    def __init__(self, users: np.ndarray, items: np.ndarray, targets: np.ndarray, n_items: int) -> None:
        self.users, self.items, self.n_items = np.unique(users, return_inverse=True)[1], items, n_items
        self.sizes = np.bincount(self.users)
        self.targets = self._standardised(targets)[0]

    def explained(self, signals: list[np.ndarray]) -> float:
        """The share of variance that the best blend explains. It varies far less from sample to sample than NDCG."""
        design = np.stack([self._standardised(signal)[0] for signal in signals], axis=1)
        return float(1 - np.mean((self.targets - design @ _weights(design, self.targets)) ** 2))

    def fit(self, signals: list[np.ndarray], correct_items: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The signals' weights, each item's correction, and each row's score when its user is left out of both."""
        columns, scales = zip(*map(self._standardised, signals), strict=True)
        design, raw = np.stack(columns, axis=1), np.stack(signals, axis=1)

        def fitted_on(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            weights = _weights(design[rows], self.targets[rows])
            residuals = (self.targets[rows] - design[rows] @ weights) * correct_items
            return weights / np.array(scales), shrunken_means(self.items[rows], residuals, self.n_items)

        folds, left_out = self.users % _FOLDS, np.zeros(len(design))
        for fold in range(_FOLDS):
            weights, corrections = fitted_on(folds != fold)
            left_out[folds == fold] = raw[folds == fold] @ weights + corrections[self.items[folds == fold]]
        return *fitted_on(folds >= 0), left_out

    def _standardised(self, values: np.ndarray) -> tuple[np.ndarray, float]:
        centred = values - (np.bincount(self.users, values) / self.sizes)[self.users]
        scale = float(centred.std())
        return (centred / scale, scale) if scale > 1e-6 else (0 * centred, 1.0)


def shrunken_means(groups: np.ndarray, values: np.ndarray, n_groups: int) -> np.ndarray:
    """Each group's posterior mean under a zero-mean prior whose variance is estimated from the groups themselves."""
    counts, sums = np.bincount(groups, minlength=n_groups), np.bincount(groups, values, n_groups)
    n_pairs = np.sum(counts * (counts - 1))
    # The mean product of two values of one group.
    between = (np.sum(sums**2) - np.sum(values**2)) / n_pairs if n_pairs else 0.0
    if between <= 0:
        return np.zeros(n_groups)
    return sums / (counts + max(np.mean(values**2) / between - 1, 1.0))


def _weights(design: np.ndarray, targets: np.ndarray) -> np.ndarray:
    prior = _PRIOR_WEIGHT * (np.arange(design.shape[1]) == 0)
    return np.linalg.solve(
        design.T @ design + _PRIOR_ROWS * np.eye(len(prior)), design.T @ targets + _PRIOR_ROWS * prior
    )
