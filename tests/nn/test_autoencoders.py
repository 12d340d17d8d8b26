import pytest
import torch
from torch.distributions import Bernoulli, Normal, kl

from recbole_lcdr.nn.autoencoders import (
    ExposureModel,
    ExposureSpec,
    Gaussian,
    Users,
    alignment,
    kl_divergence,
    softplus_total,
)
from recbole_lcdr.nn.sparse import Bags
from recbole_lcdr.settings.catalog import find_model
from recbole_lcdr.settings.exposure import LCDRSettings
from recbole_lcdr.training.stages import Stages, UserBatch


def random_case(seed, kind="constrained", weight=0.9):
    torch.manual_seed(seed)
    dense = (torch.rand(9, 13) < 0.3).float()
    dense[0] = 0
    users = Users(Bags.from_pairs(*dense.nonzero().T, 9, 13), torch.randint(1, 5, (9, 2)))
    return ExposureModel(ExposureSpec(kind, 13, 5, 3, 8, False, True, weight)), users, dense


def normal(gaussian):
    return Normal(gaussian.mean, gaussian.spread)


@pytest.mark.parametrize("seed", range(10))
def test_kl_matches_torch_distributions(seed):
    torch.manual_seed(seed)
    posterior, prior = (Gaussian(torch.randn(6, 4), torch.randn(6, 4)) for _ in range(2))
    torch.testing.assert_close(
        kl_divergence(posterior, prior), kl.kl_divergence(normal(posterior), normal(prior)).sum(1)
    )
    assert not kl_divergence(prior, prior).any()


@pytest.mark.parametrize("seed", range(10))
def test_the_losses_match_torch_distributions(seed):
    model, users, dense = random_case(seed)
    stages = Stages(model, users, LCDRSettings.checked(find_model("LCDR").defaults), seed)

    def negative_elbo(part, prior):
        posterior = normal(part.posterior(users))
        codes = posterior.rsample()
        likelihood = Bernoulli(logits=part.decode(codes) @ part.item_output.T).log_prob(dense).sum(1)
        return kl.kl_divergence(posterior, prior).sum(1) - likelihood, codes

    def equation_1():
        return negative_elbo(model.anchor, normal(model.anchor.prior(users.proxies)))[0]

    def equation_6():
        losses, codes = negative_elbo(model.main, Normal(0.0, 1.0))
        anchor = normal(model.anchor.posterior(users)).rsample().detach()
        return losses + 0.9 * (codes - anchor).square().sum(1).sqrt()

    for part, equation in ((model.anchor, equation_1), (model.main, equation_6)):
        torch.manual_seed(seed)
        ours = stages.losses(part, UserBatch(users))
        torch.manual_seed(seed)
        expected = equation()
        torch.testing.assert_close(ours, expected)
        gradients = (
            torch.autograd.grad(losses.mean(), list(model.parameters()), materialize_grads=True)
            for losses in (ours, expected)
        )
        torch.testing.assert_close(*gradients)


def test_alignment_is_not_squared_and_has_a_gradient_at_zero():
    codes = torch.tensor([[3.0, 4.0], [0.0, 0.0]], requires_grad=True)
    distances = alignment(codes, torch.zeros(2, 2))
    distances.sum().backward()
    assert distances.tolist() == [5, 0] and codes.grad.isfinite().all()


@pytest.mark.parametrize("seed", range(5))
def test_sparse_products_match_dense_ones(seed):
    _, users, dense = random_case(seed)
    table, rows = torch.randn(13, 4, requires_grad=True), torch.tensor([4, 0, 4, 8])
    ours, expected = users.exposure.take(rows) @ table, dense[rows] @ table
    torch.testing.assert_close(ours, expected)
    torch.testing.assert_close(*(torch.autograd.grad(product.square().sum(), table) for product in (ours, expected)))


@pytest.mark.parametrize("n_groups", [2, 3, 5])
def test_the_sampled_likelihood_is_unbiased(n_groups):
    torch.manual_seed(0)
    hidden, weights = torch.cat([torch.randn(7, 3), torch.ones(7, 1)], dim=1), torch.randn(23, 4)
    draws = torch.stack([softplus_total(hidden, weights, torch.arange(23), n_groups) for _ in range(2000)])
    exact = torch.nn.functional.softplus(hidden @ weights.T).sum(1)
    assert ((draws.mean(0) - exact).abs() < 4 * draws.std(0) / 2000**0.5).all()
