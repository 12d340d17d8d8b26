import pytest
import torch

from recbole_lcdr.nn import relevance


def rows(seed, effect):
    """Codes drive exposure and each user's mean label; ``effect`` says how much they drive tastes."""
    torch.manual_seed(seed)
    codes, loadings = torch.randn(500, 3) + 2, torch.randn(200, 3)
    users, items = torch.bernoulli(0.2 * torch.sigmoid((codes - 2) @ loadings.T)).nonzero().T
    tastes = ((codes[users] - 2) * torch.randn(200, 3)[items]).sum(dim=1)
    return codes, users, items, effect * tastes + codes[users, 0] + torch.randn(len(users))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("most_rows", [10**6, 6000])
def test_reliability_rises_from_zero_with_the_codes_effect(seed, most_rows, monkeypatch):
    monkeypatch.setattr(relevance, "_MOST_ROWS", most_rows)
    none, weak, strong = (relevance.reliability(*rows(seed, effect)) for effect in (0, 0.15, 1))
    assert none < 0.2 < weak < 0.7 and strong > 0.85


def test_labels_that_do_not_vary_give_zero():
    codes, users, items, labels = rows(0, 1)
    assert relevance.reliability(codes, users, items, torch.ones_like(labels)) == 0
