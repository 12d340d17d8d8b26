"""Where the iVAE's prior mean starts, in the latent dimensions that exposure leaves spare.

The ELBO is the same whatever the prior mean of a dimension that the decoder ignores, so training never puts anything
there. Yet a proxy that predicts exposure may also tell of a part of the confounder that exposure hides. So these
dimensions start as random functions of the proxies, as large as the proxies deserve: next to nothing for pure noise.
"""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

# The most of a dimension's unit variance that the proxies may take, and the explained share that earns half of it.
_MOST_ROOM, _SHARE_FOR_HALF_ROOM = 0.85, 0.05
# A proxy value's mean is shrunk as if this many average users also had it.
_AVERAGE_USERS = 10
_DRAWS_PER_DIMENSION = 3
_SMALLEST_SPREAD = 1e-3


@dataclass(frozen=True)
class PriorStart:
    """A user's prior mean is ``offset`` plus the ``effects`` of their proxy codes.

    Attributes:
        effects: [proxy codes, dimensions].
        offset: [dimensions]; it centres the means.
        room: The variance of each dimension's mean over users. The prior's own variance is the rest of 1.
    """

    effects: Tensor
    offset: Tensor
    room: float


def prior_start(proxies: Tensor, n_codes: int, traits: Tensor, size: int) -> PriorStart:
    """Draw ``size`` functions of the [users, slots] ``proxies``, given [users, columns] summaries of exposure.

    Each is in part free, and in part follows those summaries, as a confounder of exposure must.
    """
    traits = _standardised(traits)
    free = torch.randn(n_codes, _DRAWS_PER_DIMENSION * size, device=traits.device)
    mixing = torch.randn(traits.shape[1], free.shape[1], device=traits.device) / traits.shape[1] ** 0.5
    effects, largest_share = torch.zeros_like(free), 0.0
    for codes in proxies.T:
        share = explained_share(codes, traits)
        values, counts, sums = _group_sums(codes, traits)
        effects[values] = share**0.5 * free[values] + (sums / (counts + _AVERAGE_USERS)) @ mixing
        largest_share = max(largest_share, share)
    effects[0] = 0  # Code 0 means that nothing is known.

    room = _MOST_ROOM * largest_share / (largest_share + _SHARE_FOR_HALF_ROOM)
    means = embedding_bag(proxies, effects, mode="sum")
    kept = _least_alike(means, size)
    effects, means = effects[:, kept], means[:, kept]
    scale = room**0.5 / _spread(means)
    return PriorStart(scale * effects, -scale * means.mean(dim=0), room)


def explained_share(codes: Tensor, traits: Tensor) -> float:
    """The largest share of a standardised trait's variance that one proxy explains, beyond what chance would."""
    values, counts, sums = _group_sums(codes, traits)
    shares = (sums.square() / counts).sum(dim=0) / len(codes)
    by_chance = (len(values) - 1) / max(1, len(codes) - 1)
    return max(0.0, float(shares.max()) - by_chance)


def _least_alike(columns: Tensor, count: int) -> list[int]:
    """Choose columns one by one, each the least correlated with those before, so that no dimension repeats another."""
    columns = _standardised(columns)
    likeness = (columns.T @ columns).abs()
    chosen = [0]
    while len(chosen) < count:
        chosen.append(int(likeness[chosen].amax(dim=0).argmin()))
    return chosen


def _group_sums(codes: Tensor, traits: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The codes that occur, [codes, 1] how many users have each, and those users' summed traits."""
    values, groups, counts = codes.unique(return_inverse=True, return_counts=True)
    sums = traits.new_zeros(len(values), traits.shape[1]).index_add_(0, groups, traits)
    return values, counts[:, None], sums


def _standardised(columns: Tensor) -> Tensor:
    return (columns - columns.mean(dim=0)) / _spread(columns)


def _spread(columns: Tensor) -> Tensor:
    return columns.std(dim=0, correction=0).clamp(min=_SMALLEST_SPREAD)
