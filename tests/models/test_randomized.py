"""The methods that learn from randomised validation rows."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
import worlds
from support import fitted, prepared, small_split

from recbole_lcdr.bridge.training_data import Batch
from recbole_lcdr.errors import DataError

LEARNERS = ["MF-Combined", "CausE", "AutoDebias"]


def started(name, split=None, **settings):
    trainer, train, valid, _ = prepared(name, split, use_gpu=False, **settings)
    trainer.start(train, valid)
    return trainer


def smoothed_means(rows, n_items, smoothing=10):
    totals = pd.Series(rows.labels).groupby(rows.items).agg(["sum", "size"]).reindex(range(n_items), fill_value=0)
    return ((totals["sum"] + smoothing * rows.labels.mean()) / (totals["size"] + smoothing)).to_numpy()


@pytest.mark.parametrize("name", ["ItemMean", *LEARNERS])
def test_it_beats_mf_where_items_are_rated_selectively(name):
    plain, own = worlds.beside_mf(name, seed=0, weight_decays=[1e-4])
    assert own > plain + 0.02


def test_item_mean_scores_by_all_validation_rows_but_validates_each_user_without_their_own():
    model, valid = started("ItemMean").model, small_split().valid
    np.testing.assert_allclose(model.means, smoothed_means(valid, model.n_items), rtol=1e-5)
    for user in np.unique(valid.users)[:5]:
        is_own = valid.users == user
        expected = smoothed_means(valid[~is_own], model.n_items)[valid.items[is_own]]
        np.testing.assert_allclose(model.validation_scores()[is_own], expected, rtol=1e-5)


def test_without_randomised_rows_item_mean_takes_the_log():
    split = small_split()
    model = started("ItemMean", replace(split, protocol=replace(split.protocol, kind="held_out"))).model
    np.testing.assert_allclose(model.means, smoothed_means(split.train, model.n_items), rtol=1e-5)
    assert model.validation_scores() is None


def test_on_a_log_of_likes_item_mean_follows_their_number():
    split = worlds.without_randomized_rows(worlds.promoted())
    means, counts = started("ItemMean", split).model.means.numpy(), np.bincount(split.train.items)
    assert (np.diff(means[np.argsort(counts)]) >= 0).all() and means.std() > 0.01


@pytest.mark.parametrize("name", LEARNERS)
def test_the_rows_that_are_scored_are_not_learnt_from(name):
    split = small_split()
    trainer, _, _, test = fitted(name, epochs=1)
    is_learnt = np.isin(split.valid.users, trainer.model.randomized.rows.users)
    assert is_learnt.sum() == len(trainer.model.randomized) == 0.75 * len(split.valid)
    assert len(trainer.validate().row_scores) == (~is_learnt).sum()
    for flipped, matters in ((is_learnt, True), (~is_learnt, False)):
        valid = replace(split.valid, labels=np.where(flipped, 1 - split.valid.labels, split.valid.labels))
        other = fitted(name, replace(split, valid=valid), epochs=1)[0]
        assert torch.equal(other.scores(test), trainer.scores(test)) != matters


def test_the_only_validation_user_with_a_like_is_kept_for_stopping():
    split = small_split()
    for user in np.unique(split.valid.users[split.valid.labels > 0])[:4]:
        valid = replace(split.valid, labels=split.valid.labels * (split.valid.users == user))
        assert user not in started("MF-Combined", replace(split, valid=valid)).model.randomized.rows.users


@pytest.mark.parametrize("name", LEARNERS)
def test_rows_that_are_not_randomised_are_refused_or_named(name, caplog):
    split = small_split()
    with pytest.raises(DataError, match=f"{name} learns from randomised rows"):
        prepared(name, replace(split, protocol=replace(split.protocol, kind="held_out")))
    fitted(name, replace(split, protocol=replace(split.protocol, kind="recbole")), epochs=1)
    assert "not randomised" in caplog.text
    fitted(name, worlds.without_randomized_rows(split, "recbole"), epochs=1)
    assert "no validation rows to learn from" in caplog.text


def test_cause_fits_each_kind_of_row_with_its_own_vector_and_charges_each_item_once():
    model = started("CausE", discrepancy_weight=3, train_neg_sample_args={"sample_num": 1}).model
    model.shifts.weight.data.normal_()
    rows, randomized = model.epoch_rows().draw(), model.randomized.batch
    scores = model.factors(rows.users, rows.items)
    scores[len(model.data) : len(model.data) + len(randomized)] = model(randomized.users, randomized.items)
    penalty = model.shifts.weight[randomized.items.unique()].square().sum()
    torch.testing.assert_close(len(rows) * model.loss(rows), (scores - rows.labels).square().sum() + 3 * penalty)


def test_autodebias_follows_the_gradient_through_a_real_step():
    model = started("AutoDebias").model.double()
    torch.manual_seed(0)
    for weight in model.parameters():
        weight.data.normal_(0, 0.3)
    batch, sample = (
        Batch.numbered(rows.users[::9], rows.items[::9], rows.labels[::9].double())
        for rows in (model.data.batch, model.randomized.batch)
    )
    uniform = model.uniform_rows(batch)
    model.uniform_rows, model.randomized_sample = lambda _: uniform, lambda _: sample

    def errors(users, items, rows):
        user_rows, item_rows = users[rows.users], items[rows.items]
        scores = (user_rows[:, :-1] * item_rows[:, 1:]).sum(dim=1) + user_rows[:, -1] + item_rows[:, 0]
        return (scores - rows.labels).square() / 2

    (rows, weights), tables, rate = model.debiased_rows(batch), list(model.factors.parameters()), 1e-9
    gradients = torch.autograd.grad((weights * errors(*tables, rows)).sum(), tables, create_graph=True)
    stepped = [table - rate * gradient for table, gradient in zip(tables, gradients, strict=True)]
    learnt = list(model.debiaser.parameters())
    expected = torch.autograd.grad(errors(*stepped, sample).sum() / rate, learnt)
    assert all(gradient.any() for gradient in expected)
    torch.testing.assert_close(torch.autograd.grad(model.meta_loss(batch), learnt), expected, rtol=1e-4, atol=1e-5)
