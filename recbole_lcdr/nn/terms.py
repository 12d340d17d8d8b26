"""The additive terms of a score. Each adds columns to the user vector and as many to the item vector."""

from collections.abc import Iterable
from typing import Self

import torch
from torch import Tensor, nn

from recbole_lcdr.nn.table import Table, rows_of


class Term(nn.Module):
    """Maps row numbers to lists of [rows, width] blocks. The two lists' widths have the same sum."""

    def user_blocks(self, users: Tensor) -> list[Tensor]:
        """This term's columns of the users' vectors."""
        raise NotImplementedError

    def item_blocks(self, items: Tensor) -> list[Tensor]:
        """This term's columns of the items' vectors."""
        raise NotImplementedError

    def products(self, users: Tensor, items: Tensor) -> Tensor:
        """[pairs, width]: what each column adds to each pair's score."""
        return side_by_side(self.user_blocks(users)) * side_by_side(self.item_blocks(items))

    def forward(self, users: Tensor, items: Tensor) -> Tensor:
        """This term's part of each pair's score."""
        return self.products(users, items).sum(dim=1)


def side_by_side(blocks: Iterable[Tensor]) -> Tensor:
    """The blocks' columns joined, without a copy if there is only one."""
    first, *others = blocks
    return torch.cat([first, *others], dim=1) if others else first


class Factors(Term):
    """p·q + b_u + b_i (Eq. 17), as [1, p, b_u]·[b_i, q, 1], so that each side is one look-up.

    Args:
        n_users: With the padding row, as is ``n_items``.
        size: The number of factors.
    """

    def __init__(self, n_users: int, n_items: int, size: int) -> None:
        super().__init__()
        self.users, self.items = Table(n_users, size + 1), Table(n_items, size + 1)

    def user_blocks(self, users: Tensor) -> list[Tensor]:
        return [torch.ones(len(users), 1, device=users.device), self.users(users)]

    def item_blocks(self, items: Tensor) -> list[Tensor]:
        return [self.items(items), torch.ones(len(items), 1, device=items.device)]

    def forward(self, users: Tensor, items: Tensor) -> Tensor:
        if (type(self).user_blocks, type(self).item_blocks) != (Factors.user_blocks, Factors.item_blocks):
            return super().forward(users, items)  # A subclass has changed what the rows mean.
        if not (self.users.is_recording or self.items.is_recording):
            return _factor_scores(self.users(users), self.items(items))
        # The derivatives are handed to the optimiser directly; autograd would copy every row three times.
        user_rows, item_rows = self.users.read(users), self.items.read(items)
        scores = _factor_scores(user_rows, item_rows).requires_grad_()
        self.users.record(users, scores, _slopes_by_user(item_rows))
        del item_rows  # The next copy then reuses memory that is still in the cache.
        self.items.record(items, scores, _slopes_by_item(user_rows))
        return scores.clone()  # The caller may write to it, which a leaf would not allow.

    def slopes(self, users: Tensor, items: Tensor) -> tuple[Tensor, Tensor]:
        """The derivative of each pair's score by its user's row, and by its item's."""
        return _slopes_by_user(self.items.read(items)), _slopes_by_item(self.users.read(users))


def _slopes_by_user(item_rows: Tensor) -> Tensor:
    return torch.cat([item_rows[:, 1:], item_rows.new_ones(len(item_rows), 1)], dim=1)


def _slopes_by_item(user_rows: Tensor) -> Tensor:
    return torch.cat([user_rows.new_ones(len(user_rows), 1), user_rows[:, :-1]], dim=1)


def _factor_scores(user_rows: Tensor, item_rows: Tensor) -> Tensor:
    """Rows of [p, b_u] and [b_i, q] to p·q + b_u + b_i."""
    return torch.linalg.vecdot(user_rows[:, :-1], item_rows[:, 1:]).add_(user_rows[:, -1]).add_(item_rows[:, 0])


class FeatureTerm(Term):
    """Σ_f E_f[x_uf]·H_f[i]: each user feature has a table of values and a table of items.

    Args:
        codes: [users, slots] codes of the users' features, 0 in an unused slot.
        slot_features: The feature to which each slot belongs.
        size: The width of each feature's vectors.
    """

    codes: Tensor
    slot_features: Tensor

    def __init__(self, codes: Tensor, slot_features: Tensor, n_codes: int, n_items: int, size: int) -> None:
        super().__init__()
        self.n_features = int(slot_features.max()) + 1
        self.values, self.items = Table(n_codes, size), Table(n_items, self.n_features * size)
        self.register_buffer("codes", codes, persistent=False)
        self.register_buffer("slot_features", slot_features, persistent=False)

    def user_blocks(self, users: Tensor) -> list[Tensor]:
        codes = self.codes.index_select(0, users)
        vectors = self.values(codes)
        if codes.shape[1] > self.n_features:
            by_feature = vectors.new_zeros(len(users), self.n_features, vectors.shape[2])
            vectors = by_feature.index_add(1, self.slot_features, vectors * (codes > 0)[:, :, None])
        return [vectors.flatten(1)]

    def item_blocks(self, items: Tensor) -> list[Tensor]:
        return [self.items(items)]

    def forward(self, users: Tensor, items: Tensor) -> Tensor:
        if not self.items.is_recording or self.codes.shape[1] > self.n_features:
            return super().forward(users, items)
        # With one value per feature, each side's rows are the derivative by the other's.
        codes = self.codes.index_select(0, users).flatten()
        value_rows, item_rows = self.values.read(codes), self.items.read(items)
        scores = torch.linalg.vecdot(value_rows.view_as(item_rows), item_rows).requires_grad_()
        self.values.record(codes, scores, slopes=item_rows.view_as(value_rows))
        self.items.record(items, scores, slopes=value_rows.view_as(item_rows))
        return scores.clone()


class ConfounderTerm(Term):
    """z_u·h_i, with z_u the mean of its frozen posterior or, in training, a draw that each ``train()`` renews.

    Args:
        size: The width of z.
        draws: How many draws are averaged.
        scale: h starts uniform on [-scale, scale].
    """

    mean: Tensor
    spread: Tensor
    drawn: Tensor

    def __init__(self, n_users: int, n_items: int, size: int, draws: int, scale: float = 0.01) -> None:
        super().__init__()
        self.items, self.draws = Table(n_items, size, scale), draws
        self.register_buffer("mean", torch.zeros(n_users, size))
        self.register_buffer("spread", torch.zeros(n_users, size))
        self.register_buffer("drawn", torch.zeros(n_users, size), persistent=False)
        self.eval()

    def train(self, mode: bool = True) -> Self:
        # One draw per user and epoch has the expected loss of one per row, at a fraction of the cost.
        if mode:
            self.drawn = self.mean.addcmul(self.spread, torch.randn_like(self.mean), value=self.draws**-0.5)
        return super().train(mode)

    def user_blocks(self, users: Tensor) -> list[Tensor]:
        return [rows_of(self.drawn if self.training else self.mean, users)]

    def item_blocks(self, items: Tensor) -> list[Tensor]:
        return [self.items(items)]

    def forward(self, users: Tensor, items: Tensor) -> Tensor:
        if not self.items.is_recording:
            return super().forward(users, items)
        [codes] = self.user_blocks(users)
        scores = self.items.read(items).mul_(codes).sum(dim=1).requires_grad_()
        self.items.record(items, scores, slopes=codes)
        return scores.clone()
