"""Inverse-propensity weights, and the adversary that doubts them."""

import torch
from torch import Tensor, nn

from recbole_lcdr.errors import DataError
from recbole_lcdr.nn.table import Table

PROPENSITY_FLOOR = 0.001
_POPULARITY_EXPONENT, _POPULARITY_FLOOR = 0.5, 0.05


def relative_weights(propensities: Tensor, ceiling: float) -> Tensor:
    """One over each propensity, cut at ``ceiling`` times the mean and then scaled to a mean of 1.

    Only the propensities' ratios matter, so they may be chances per slot, per day or per pair.
    """
    inverses = 1 / propensities.double().clamp(min=1e-100)
    # One tiny propensity can make up most of the mean, so the limit is set by the mean after cutting. Cutting the k
    # largest to c gives a sum of k·c + the rest, and c = ceiling · sum / n then fixes c. The right k gives the least c.
    rising, n_rows = inverses.sort().values, len(inverses)
    n_cut = torch.arange(n_rows - 1, -1, -1, device=inverses.device)
    room = n_rows / ceiling - n_cut
    limits = (rising.cumsum(dim=0) / room)[room > 0]
    inverses = inverses.clamp(max=limits.min())
    return (inverses / inverses.mean()).to(propensities.dtype)


def popularity_propensities(popularity: Tensor, exponent: float) -> Tensor:
    """A guess at each item's exposure, from its likes as a share of the most liked item's (Saito et al., 2020)."""
    return popularity.pow(exponent).clamp(min=_POPULARITY_FLOOR)


def popularity_weights(items: Tensor, labels: Tensor, ceiling: float) -> Tensor:
    """A weight of mean 1 for each row of a log. Likes of popular items count for less; dislikes count as 1."""
    is_like, weights = labels > 0, torch.ones_like(labels)
    if is_like.any():
        counts = torch.bincount(items[is_like])
        propensities = popularity_propensities(counts / counts.max(), _POPULARITY_EXPONENT)
        weights[is_like] = relative_weights(propensities[items[is_like]], ceiling)
    return weights


def naive_bayes_weights(log_labels: Tensor, random_labels: Tensor, density: float) -> Tensor:
    """One over the chance that a pair with label 0, or 1, is in the log."""
    shares = []
    for labels, where in ((log_labels, "the log"), (random_labels, "the sample of randomised rows")):
        counts = torch.bincount(labels.long(), minlength=2)
        if not counts.all():
            lacking = "likes" if counts[0] else "dislikes"
            raise DataError(
                f"propensities need likes and dislikes, but {where} has no {lacking}. Choose another model."
            )
        shares.append(counts / len(labels))
    return 1 / (density * shares[0] / shares[1]).clamp(max=1)


def multifactorial_weights(
    log_counts: Tensor, random_counts: Tensor, density: float, smoothing: tuple[float, float], ceiling: float
) -> Tensor:
    """[items, rating levels] weights from counts of that shape; each item's sum to 1 (Huang et al., 2024)."""
    log_smoothing, random_smoothing = smoothing
    in_log = (log_counts + log_smoothing) / (log_counts + log_smoothing).sum()
    item_given_level = (random_counts + random_smoothing) / (random_counts + random_smoothing).sum(dim=0)
    at_random = item_given_level * random_counts.sum(dim=0) / random_counts.sum()
    inverse = 1 / (density * in_log / at_random).clamp(PROPENSITY_FLOOR, ceiling)
    return inverse / inverse.sum(dim=1, keepdim=True)


class Adversary(nn.Module):
    """A weight for each item and label, free to move within the bounds that Γ allows (Ding et al., 2022).

    Args:
        sensitivity: Γ, the largest factor by which the odds of exposure may differ from the estimate.
    """

    bounds: Tensor

    def __init__(self, n_items: int, sensitivity: float) -> None:
        super().__init__()
        self.table, self.sensitivity = Table(n_items, 2), sensitivity
        self.register_buffer("bounds", torch.ones(2, 2))
        self.start_from(torch.ones(2))

    @torch.no_grad()
    def start_from(self, weights: Tensor) -> None:
        """Start every item at the estimated ``weights`` of a dislike and a like, and set the bounds from them."""
        self.table.weight.copy_(weights)
        self.bounds.copy_(1 + torch.stack([(weights - 1) / self.sensitivity, (weights - 1) * self.sensitivity]))

    def forward(self, items: Tensor, labels: Tensor) -> Tensor:
        return self.table(items).gather(1, labels.long()[:, None])[:, 0]

    @torch.no_grad()
    def confine(self) -> None:
        """Bring the weights back within their bounds."""
        self.table.weight.clamp_(self.bounds[0], self.bounds[1])
