"""Feature codes as a few dense columns."""

import torch
from torch import Tensor

from recbole_lcdr.nn.sparse import Bags

_PROFILE_PRIOR_ROWS = 3


def principal_features(codes: Tensor, n_codes: int, width: int) -> tuple[Tensor, Tensor]:
    """The leading principal components of the one-hot matrix, which is never built.

    Returns:
        The [n_codes, at most width] directions and the mean to subtract, for ``project``.
    """
    one_hot = _bags(codes, n_codes)
    shares = one_hot.transposed.counts / len(codes)

    def covariance_times(basis: Tensor) -> Tensor:
        return one_hot.transposed @ (one_hot @ basis - shares @ basis) / len(codes)

    basis = torch.randn(n_codes, min(n_codes, 2 * width), device=codes.device)
    for _ in range(5):
        basis = torch.linalg.qr(covariance_times(basis)).Q
    variances, rotation = torch.linalg.eigh(basis.T @ covariance_times(basis))
    directions = (basis @ rotation[:, variances > 1e-5])[:, -width:]
    return directions, shares @ directions


def project(codes: Tensor, directions: Tensor, mean: Tensor) -> Tensor:
    return _bags(codes, len(directions)) @ directions - mean


def profiles(history: Bags, item_features: Tensor) -> Tensor:
    """The mean centred features of each user's items, shrunk for short histories."""
    return history @ item_features / (history.counts[:, None] + _PROFILE_PRIOR_ROWS)


def _bags(codes: Tensor, n_codes: int) -> Bags:
    rows, slots = codes.nonzero(as_tuple=True)
    return Bags.from_pairs(rows, codes[rows, slots], len(codes), n_codes)
