"""The methods that treat popularity in a log of clicks."""

from dataclasses import replace

import numpy as np
import pytest
import torch
import worlds
from support import fitted, prepared, small_split
from torch.nn.functional import logsigmoid

from recbole_lcdr.bridge.training_data import Batch


def untrained(name, **settings):
    model = prepared(name, use_gpu=False, **settings)[0].model
    torch.manual_seed(0)
    for weight in model.parameters():
        weight.data.normal_(0, 0.4)
    return model


def every_pair(model):
    return torch.cartesian_prod(torch.arange(1, model.n_users), torch.arange(1, model.n_items)).T


@pytest.mark.parametrize(("name", "weight_decay"), [("PDA", 1e-4), ("MACR", 1e-5), ("DICE", 5e-4)])
def test_it_beats_mf_in_its_own_world(name, weight_decay):
    plain, own = np.mean([worlds.beside_mf(name, seed, [weight_decay]) for seed in range(2)], axis=0)
    assert own > plain


@pytest.mark.parametrize("name", ["Rel-MF", "PDA", "MACR", "DICE"])
def test_dislikes_are_ignored(name):
    split = small_split()
    likes = replace(split, train=split.train[split.train.labels > 0])
    (first, _, _, test), second = fitted(name, epochs=1), fitted(name, likes, epochs=1)[0]
    assert torch.equal(first.scores(test), second.scores(test))


def test_over_exposure_rel_mfs_loss_averages_to_the_error_against_relevance():
    model = untrained("Rel-MF")
    model.sampled_share = 1  # Every pair is a row.
    users, items = every_pair(model)
    relevance, exposure = torch.rand(len(users)).round(), model.propensities[items]
    assert exposure.std() > 0.1
    with torch.no_grad():
        clicks = torch.bernoulli((relevance * exposure).expand(200, -1))
        losses = torch.stack([model.loss(Batch.numbered(users, items, labels)) for labels in clicks])
        ideal, naive = (model.errors(Batch.numbered(users, items, y)).mean() for y in (relevance, clicks[0]))
    assert abs(losses.mean() - ideal) < 0.005 < 0.05 < abs(naive - ideal)


def test_pda_explains_likes_with_popularity_and_ranks_with_as_much_as_is_chosen():
    model = untrained("PDA", popularity_exponent=0.3)
    users, items = every_pair(model)
    taste, appeal = (model.users(users) * model.items(items)).sum(dim=1), model.appeal(model.users(users), items)
    counts = torch.bincount(model.data.batch.items, model.data.batch.labels).clamp(min=1).float()
    torch.testing.assert_close(
        appeal, torch.where(taste > 0, taste + 1, taste.exp()) * (counts[items] / counts.max()) ** 0.3
    )
    torch.testing.assert_close(model(users, items), taste + 1)
    model.adjustment.fill_(1)
    torch.testing.assert_close(model(users, items)[taste > 0], appeal[taste > 0])


def test_macr_ranks_by_the_total_effect_less_the_direct_one():
    model = untrained("MACR", item_loss_weight=0, user_loss_weight=0)
    model.adjustment.fill_(2)
    users, items = every_pair(model)
    user_rows, item_rows = model.users(users), model.items(items)
    gates = (model.user_branch(user_rows).sigmoid() * model.item_branch(item_rows).sigmoid())[:, 0]
    total = (user_rows * item_rows).sum(dim=1) * gates
    torch.testing.assert_close(model(users, items), total - 2 * gates)
    torch.testing.assert_close(
        model.loss(Batch.numbered(users, items, torch.ones_like(total))), -logsigmoid(total).mean()
    )


@pytest.mark.parametrize("likes_the_rarer", [True, False])
def test_dice_credits_interest_only_for_a_like_against_the_crowd(likes_the_rarer):
    models = [untrained("DICE", cause_weight=weight, separation_weight=0) for weight in (1, 0)]
    rare, common = 1 + models[0].popularity[1:].argmin(), models[0].popularity.argmax()
    pair = torch.stack([rare, common] if likes_the_rarer else [common, rare])
    batch = Batch.numbered(torch.tensor([1]), pair[None], torch.ones(1))
    with_causes, without = (torch.autograd.grad(model.loss(batch), model.items.weight)[0] for model in models)
    # Whether the causes' losses raise or lower the liked item's interest and conformity for this user.
    interest, conformity = ((without - with_causes)[pair[0]] * models[0].users.weight[1]).view(2, -1).sum(dim=1)
    assert (interest > 1e-3 and conformity < 0) if likes_the_rarer else (abs(interest) < 1e-6 and conformity > 0)


def test_validation_chooses_the_adjustment_and_a_refit_keeps_it():
    model, refit = untrained("MACR"), untrained("MACR")
    model.calibrate(lambda: -abs(float(model.adjustment) - 5))
    refit.carry_over(model, model.data)
    assert refit.adjustment == model.adjustment == 4


def test_each_like_meets_every_item_sampled_against_it():
    model = untrained("PDA", train_neg_sample_args={"sample_num": 3})
    users, liked, unseen = model.triples(model.epoch_rows().draw())
    likes = set(model.likes.rows.pairs())
    assert len(users) == 3 * len(likes) and set((users << 32 | liked).tolist()) == likes
    assert not likes & set((users << 32 | unseen).tolist())
