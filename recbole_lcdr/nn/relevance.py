"""Whether users' codes say anything about which items they like."""

import torch
from torch import Tensor

# A larger log is judged on a share of its items, because each row takes a copy of its user's code.
_MOST_ROWS = 500_000


def reliability(codes: Tensor, users: Tensor, items: Tensor, labels: Tensor) -> float:
    """The share of the labels' covariance with the codes, within items, that chance does not explain.

    It is near 0 if the codes are unrelated to the labels, and near 1 if each item's rows measure their effect well.

    Args:
        codes: [users, dimensions].
        users: Each row's user, as a position in ``codes``.
        items: Each row's item.
        labels: Each row's label.
    """
    residuals = _centred(labels[:, None], users)
    is_kept = (items - items[0]) % (1 + len(items) // _MOST_ROWS) == 0
    users, items = users[is_kept], items[is_kept]
    residuals = _centred(residuals[is_kept], items)
    row_codes = _centred(codes[users], items)
    found = _sums(residuals * row_codes, items).square().sum()
    # What `found` would be on average if each item's residuals were shuffled among its rows.
    label_squares, code_squares = (_sums(part.square().sum(1, keepdim=True), items) for part in (residuals, row_codes))
    by_chance = (label_squares * code_squares / (_counts(items) - 1).clamp(min=1)).sum()
    return float(1 - by_chance / found) if found > by_chance else 0.0


def _centred(values: Tensor, groups: Tensor) -> Tensor:
    return values - (_sums(values, groups) / _counts(groups).clamp(min=1))[groups]


def _sums(values: Tensor, groups: Tensor) -> Tensor:
    return values.new_zeros(int(groups.max()) + 1, values.shape[1]).index_add_(0, groups, values)


def _counts(groups: Tensor) -> Tensor:
    return torch.bincount(groups)[:, None]
