"""Feature codes as a few dense columns."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

_POWER_STEPS = 4
_LEAST_VARIANCE = 1e-5


def one_hot(codes: np.ndarray, n_codes: int) -> csr_array:
    """[rows, n_codes] counts of each row's [rows, slots] codes. Code 0 means nothing and is left out."""
    rows, slots = np.nonzero(codes)
    return csr_array((np.ones(len(rows), np.float32), (rows, codes[rows, slots])), shape=(len(codes), n_codes))


@dataclass(frozen=True)
class PrincipalFeatures:
    """The leading principal components of one-hot features.

    Attributes:
        directions: [n_codes, width], orthonormal.
        mean: [width]: what is subtracted to centre the components.
    """

    directions: np.ndarray
    mean: np.ndarray

    @classmethod
    def fit(cls, codes: np.ndarray, n_codes: int, width: int) -> Self:
        """At most ``width`` components of [rows, slots] codes, by subspace iteration from a fixed start."""
        marks = one_hot(codes, n_codes).sign()
        shares = marks.sum(axis=0) / len(codes)

        def covariance_times(basis: np.ndarray) -> np.ndarray:
            return marks.T @ (marks @ basis - shares @ basis) / len(codes)

        basis = np.random.default_rng(0).standard_normal((n_codes, min(n_codes, width + width // 4)), np.float32)
        for _ in range(_POWER_STEPS):
            basis = np.linalg.qr(covariance_times(basis))[0]
        variances, rotation = np.linalg.eigh(basis.T @ covariance_times(basis))
        directions = (basis @ rotation[:, variances > _LEAST_VARIANCE])[:, -width:].astype(np.float32)
        return cls(directions, (shares @ directions).astype(np.float32))

    def project(self, codes: np.ndarray) -> np.ndarray:
        """[rows, width] centred components. A row of which nothing is known is average."""
        components = one_hot(codes, len(self.directions)).sign() @ self.directions - self.mean
        return components * codes.any(axis=1, keepdims=True)
