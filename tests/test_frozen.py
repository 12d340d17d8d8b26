"""Serving's NumPy algebra, against torch and against dense formulas."""

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array

from recbole_lcdr.frozen import FrozenAutoencoder
from recbole_lcdr.nn.autoencoders import Autoencoder, ExposureSpec, Users
from recbole_lcdr.nn.sparse import Bags
from recbole_lcdr.principal import PrincipalFeatures, one_hot
from recbole_lcdr.ridge import solve_ridges


@pytest.mark.parametrize("identifiable", [False, True])
@torch.no_grad()
def test_a_frozen_autoencoder_computes_what_the_trained_one_does(identifiable):
    torch.manual_seed(0)
    trained = Autoencoder(ExposureSpec("ivae", 30, 7, 3, 8, liked_only=False, learn_prior_mean=True), identifiable)
    is_shown, proxies = torch.rand(200, 30) < torch.linspace(0, 1, 200)[:, None] ** 9, torch.randint(7, (200, 2))
    exposure = Bags.from_pairs(*is_shown.nonzero().T, 200, 30)
    trained.start_from(exposure)
    for parameter in trained.parameters():
        parameter.add_(0.1 * torch.randn_like(parameter))
    frozen = FrozenAutoencoder({name: tensor.numpy() for name, tensor in trained.state_dict().items()})
    codes = trained.eval().posterior(Users(exposure, proxies)).mean
    np.testing.assert_allclose(frozen.codes(csr_array(is_shown.numpy()), proxies.numpy()), codes, atol=1e-5)
    np.testing.assert_allclose(frozen.decoded(codes.numpy()), trained.decode(codes)[:, :-1], atol=1e-5)
    if identifiable:
        np.testing.assert_allclose(frozen.prior_mean(proxies.numpy()), trained.prior(proxies).mean, atol=1e-5)


@pytest.mark.parametrize("seed", range(10))
def test_batched_ridges_match_one_solve_per_user(seed):
    rng = np.random.default_rng(seed)
    design, users = rng.normal(size=(20, 6)), (30 * rng.random(300) ** 3).astype(int)
    items, targets = rng.integers(20, size=300), rng.normal(size=300)
    for user, solved in enumerate(solve_ridges(design, users, items, targets, 32)):
        inputs = design[items[users == user]]
        expected = np.linalg.solve(inputs.T @ inputs + np.eye(6), inputs.T @ targets[users == user])
        np.testing.assert_allclose(solved, expected, atol=1e-9)


def test_principal_features_keep_the_distances_between_rows():
    codes = np.random.default_rng(0).integers([1, 5], [5, 12], (100, 2))
    dense = one_hot(codes, 12).toarray()
    centred, features = dense - dense.mean(axis=0), PrincipalFeatures.fit(codes, 12, width=20)
    np.testing.assert_allclose(features.project(codes) @ features.project(codes).T, centred @ centred.T, atol=1e-4)
    assert not features.project(np.zeros((1, 2), int)).any()
