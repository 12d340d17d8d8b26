"""Matrix factorisation with side information, by alternating exact ridge solves."""

from typing import NamedTuple

import torch
from torch import Tensor

from recbole_lcdr.nn.ridge import RidgeProblem


class RidgeSettings(NamedTuple):
    """A penalty for each block of weights, the target, and how unseen pairs are treated."""

    factors: float
    user_bias: float
    item_bias: float
    item_features: float
    confounder: float
    background: float  # The total weight of all pairs, as a multiple of that of the logged ones.
    level: float  # What those pairs are pulled towards, in standard deviations of the target.
    graded: float  # The rating's share of the target; the rest is the 0/1 label.


class AlternatingRidge:
    """Fits P_u·Q_i + G_u·X_i + Z_u·H_i. The first columns of X and Z are ones, which gives the two biases.

    Args:
        targets: [rows, 2]: the label and the rating.
    """

    def __init__(self, users: Tensor, items: Tensor, targets: Tensor, user_side: Tensor, item_side: Tensor) -> None:
        self.user_side, self.item_side = user_side, item_side
        self.by_user = RidgeProblem(users, items, targets, len(user_side), len(item_side))
        self.by_item = RidgeProblem(items, users, targets, len(item_side), len(user_side))
        self.density = len(users) / len(user_side) / len(item_side)

    def sweep(self, item_weights: Tensor, settings: RidgeSettings) -> tuple[Tensor, Tensor]:
        """From [Q, H], solve for [P, G] and then for a new [Q, H]."""
        size = item_weights.shape[1] - self.user_side.shape[1]
        mix = item_weights.new_tensor([1 - settings.graded, settings.graded])

        def solve(
            problem: RidgeProblem, other: Tensor, own_side: Tensor, other_side: Tensor, bias: float, side: float
        ) -> Tensor:
            penalty = other.new_tensor([settings.factors] * size + [bias] + [side] * (other_side.shape[1] - 1))
            design = torch.cat([other[:, :size], other_side], dim=1)
            background = (settings.background * self.density, settings.level)
            return problem.solve(design, penalty, mix, (own_side, other[:, size:]), background)

        users = solve(
            self.by_user, item_weights, self.user_side, self.item_side, settings.user_bias, settings.item_features
        )
        return users, solve(
            self.by_item, users, self.item_side, self.user_side, settings.item_bias, settings.confounder
        )

    def vectors(self, user_weights: Tensor, item_weights: Tensor) -> tuple[Tensor, Tensor]:
        """Vectors whose product is the mean score of several fits, given as [fits, rows, width] weights."""
        size = item_weights.shape[2] - self.user_side.shape[1]
        users = [*user_weights[:, :, :size], user_weights[:, :, size:].mean(dim=0), self.user_side]
        items = [*item_weights[:, :, :size] / len(item_weights), self.item_side, item_weights[:, :, size:].mean(dim=0)]
        return torch.cat(users, dim=1), torch.cat(items, dim=1)
