"""Where the weighted methods get their propensities when there are no randomised rows."""

import numpy as np
import pytest
import torch
import worlds
from recbole.data.interaction import Interaction
from support import fitted, prepared, small_split

from recbole_lcdr.errors import DataError
from recbole_lcdr.nn.propensity import relative_weights

WEIGHTED = ["IPS", "RD-IPS", "DR-JL", "RD-DR", "AKBDR-Gau", "Mulfact-IPS"]


def logged_only():
    return worlds.without_randomized_rows(worlds.selective(logs_propensities=True))


def item_rates(rows, weights=None):
    weights = np.ones(len(rows)) if weights is None else weights
    return np.bincount(rows.items, rows.labels * weights)[1:] / np.bincount(rows.items, weights)[1:]


@pytest.mark.parametrize("name", WEIGHTED)
def test_logged_propensities_recover_each_items_true_like_rate(name):
    world = worlds.selective(logs_propensities=True)
    truth, misses = item_rates(world.valid + world.test), {}
    for model_name in ("MF", name):
        model = fitted(model_name, logged_only(), epochs=8, learning_rate=0.01, train_batch_size=1024)[0].model
        rates = model.all_scores(torch.arange(1, model.n_users, device=model.device)).mean(dim=0)[1:]
        misses[model_name] = np.abs(rates.detach().cpu().numpy() - truth).mean()
    assert misses[name] < 0.6 * misses["MF"]


@pytest.mark.parametrize("name", WEIGHTED)
def test_sampled_dislikes_join_the_logged_rows(name):
    trainer = fitted(name, logged_only(), epochs=3, train_batch_size=8192, train_neg_sample_args={"sample_num": 1})[0]
    assert trainer.model.all_scores(torch.tensor([1], device=trainer.model.device)).isfinite().all()


def test_a_row_weighs_one_over_its_propensity_and_a_sampled_one_the_mean():
    split = worlds.selective(logs_propensities=True)
    trainer, _, valid, _ = fitted("IPS", split, epochs=1, use_gpu=False, train_neg_sample_args={"sample_num": 2})
    model, inverses = trainer.model, 1 / split.train.propensities
    rows = model.epoch_rows().draw()
    logged, sampled = model.weights(rows).tensor_split([len(inverses)])
    np.testing.assert_allclose(logged * model.density, inverses / inverses.mean(), rtol=1e-5)
    np.testing.assert_allclose(sampled * model.density, np.ones(2 * len(inverses)), rtol=1e-5)
    assert len(trainer.validate().row_scores) == len(valid)  # None is spent on an estimate.

    # RecBole's own batches are shuffled and carry no row numbers.
    some = rows.take(torch.randperm(len(rows))[:500])
    interaction = Interaction({"user_id": some.users, "item_id": some.items, "label": some.labels})
    torch.testing.assert_close(model.calculate_loss(interaction), model.loss(some))


@pytest.mark.parametrize("tiniest", [1e-3, 1e-9, 1e-300])
def test_one_tiny_propensity_cannot_take_over(tiniest):
    propensities = torch.linspace(0.1, 0.5, 1000, dtype=torch.float64)
    propensities[0] = tiniest
    weights = relative_weights(propensities, ceiling=20)
    assert float(weights[0]) == pytest.approx(20, rel=0.01) and float(weights.mean()) == pytest.approx(1)
    torch.testing.assert_close(weights[1:] * propensities[1:], (weights[1] * propensities[1]).expand(999))
    torch.testing.assert_close(relative_weights(propensities / 50, ceiling=20), weights)


@pytest.mark.parametrize("name", WEIGHTED)
def test_only_recboles_protocol_falls_back_on_popularity(name, caplog):
    with pytest.raises(DataError, match="estimates propensities from randomised rows"):
        prepared(name, worlds.without_randomized_rows(small_split(), "held_out"))
    model = prepared(name, worlds.without_randomized_rows(small_split(), "recbole"), use_gpu=False)[0].model
    assert "popularity" in caplog.text
    log = model.data.batch
    likes = log.take(log.labels.nonzero()[:, 0])
    counts = torch.bincount(likes.items)[likes.items]
    scaled = model.times_row_weights(likes, counts.sqrt())
    torch.testing.assert_close(scaled, scaled[0].expand_as(scaled))
    assert model.weights(likes).std() > 0.1 * model.weights(likes).mean()
