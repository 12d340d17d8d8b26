import pytest
import torch

from recbole_lcdr.nn.autoencoders import ExposureModel, ExposureSpec, Users, kl_divergence
from recbole_lcdr.nn.prior_start import explained_share, prior_start
from recbole_lcdr.nn.sparse import Bags
from recbole_lcdr.nn.spectral import fit_linear_model, signal_strengths, start_autoencoders


def planted(seed, n_users=1000, n_items=60):
    """Exposure driven by two traits, the first of which the first proxy tells. The second proxy is noise."""
    torch.manual_seed(seed)
    traits = torch.randn(n_users, 2)
    dense = torch.bernoulli(torch.sigmoid(traits @ torch.randn(2, n_items) - 1))
    proxies = torch.stack([1 + (traits[:, 0] > 0), torch.randint(3, 8, (n_users,))], dim=1)
    return Users(Bags.from_pairs(*dense.nonzero().T, n_users, n_items), proxies), dense


@pytest.mark.parametrize("seed", range(3))
def test_the_linear_model_has_the_directions_of_a_dense_svd(seed):
    users, dense = planted(seed)
    linear = fit_linear_model(users, torch.ones(len(users), 1), size=6)
    standardised = (dense - dense.mean(0)) / dense.std(0)
    expected = torch.linalg.svd(standardised, full_matrices=False).U[:, :2]
    codes = (dense @ linear.encoding + linear.offset)[:, :2]
    assert (torch.cosine_similarity(codes, expected, dim=0).abs() > 0.99).all()
    assert (linear.strengths > 1).tolist() == [True, True, False, False, False, False]


def test_signal_strengths_invert_the_spiked_model_and_are_zero_for_noise():
    signals = torch.tensor([0.6, 2.0, 30.0])
    torch.testing.assert_close(signal_strengths((1 + signals) * (1 + 0.25 / signals), 0.25), signals)
    assert not signal_strengths(torch.tensor([0.0, 1.0, 2.2]), 0.25).any()


@pytest.mark.parametrize("seed", range(3))
def test_both_autoencoders_start_on_the_same_axes_and_spare_ones_cost_no_kl(seed):
    users, _ = planted(seed)
    model = ExposureModel(ExposureSpec("constrained", 60, 8, 6, 16, False, True, 1.0))
    start_autoencoders(model.autoencoders, users)
    plain, anchor, prior = model.main.posterior(users), model.anchor.posterior(users), model.anchor.prior(users.proxies)
    torch.testing.assert_close(plain.mean[:, :2], anchor.mean[:, :2])
    assert plain.mean[:, 0].std() > 0.8 and plain.mean[:, -1].std() < 0.01 and anchor.mean[:, -1].std() > 0.8
    last = [type(prior)(*(part[:, -1:] for part in gaussian)) for gaussian in (anchor, prior)]
    assert kl_divergence(*last).mean() < 0.01


@pytest.mark.parametrize(
    ("n_users", "n_items", "latent", "hidden"), [(1, 1, 4, 8), (2, 3, 16, 32), (5, 40, 32, 7), (9, 9, 3, 1)]
)
@pytest.mark.parametrize("density", [0.0, 0.5, 1.0])
@pytest.mark.parametrize("n_proxies", [0, 2])
def test_any_shape_starts_finite(n_users, n_items, latent, hidden, density, n_proxies):
    torch.manual_seed(0)
    pairs = (torch.rand(n_users, n_items) < density).nonzero().T
    users = Users(Bags.from_pairs(*pairs, n_users, n_items), torch.randint(3, (n_users, n_proxies)))
    model = ExposureModel(ExposureSpec("constrained", n_items, 3, latent, hidden, False, True, 1.0))
    start_autoencoders(model.autoencoders, users)
    assert all(weight.isfinite().all() for weight in model.parameters())


def test_proxies_get_room_by_what_they_explain():
    torch.manual_seed(0)
    classes, noise, unique = torch.randint(1, 3, (2000,)), torch.randint(3, 50, (2000,)), torch.arange(1, 2001)
    trait = (2 * classes[:, None] - 3) * 0.6 + 0.8 * torch.randn(2000, 1)
    assert explained_share(classes, trait) == pytest.approx(0.36, abs=0.04)
    rooms = [prior_start(proxy[:, None], 2001, trait, size=4).room for proxy in (classes, noise, unique)]
    assert rooms[0] > 0.7 and max(rooms[1:]) < 0.15


def test_a_small_tight_community_does_not_blow_up_the_start():
    torch.manual_seed(0)
    dense = (torch.rand(3000, 400) < 0.01).float()
    dense[:, :30] = 0
    dense[:40, :30] = (torch.rand(40, 30) < 0.5).float()
    users = Users(Bags.from_pairs(*dense.nonzero().T, 3000, 400), torch.zeros(3000, 0, dtype=torch.long))
    autoencoder = ExposureModel(ExposureSpec("vae", 400, 1, 4, 8, False)).main
    start_autoencoders([autoencoder], users)
    logits = autoencoder.decode(autoencoder.posterior(users).mean) @ autoencoder.item_output.T
    assert logits[:40, :30].mean() > logits[40:, :30].mean() + 1 and logits.max() < 2
