"""What is particular to each method."""

from dataclasses import replace

import pandas as pd
import pytest
import torch
from support import fitted, prepared, small_split

from recbole_lcdr import convert, train
from recbole_lcdr.bridge.dataset import Batch
from recbole_lcdr.data.features import Features
from recbole_lcdr.errors import DataError
from recbole_lcdr.evaluation.recovery import mean_correlation
from recbole_lcdr.nn.instruments import InstrumentedFactors
from recbole_lcdr.nn.optimizer import Adam
from recbole_lcdr.nn.propensity import multifactorial_weights, naive_bayes_weights
from recbole_lcdr.protocols.choice import load_split
from recbole_lcdr.settings.resolve import resolve_data


def ready(name, **settings):
    """A model at the start of phase two, and all training rows."""
    trainer, rows, valid, _ = prepared(name, use_gpu=False, **settings)
    trainer.start(rows, valid)
    return trainer.model.eval(), rows.batch


def scores_of(name, split=None, **settings):
    trainer, _, _, test = fitted(name, split, **settings)
    return trainer.scores(test)


def take_step(step, batch, times=1):
    adam = Adam(step.parts, step.learning_rate, step.weight_decay, len(batch))
    for _ in range(times):
        adam.step(lambda: step.loss(batch))
        if step.after:
            step.after()


def moved_by(model, step, batch):
    before = {name: weight.clone() for name, weight in model.state_dict().items()}
    take_step(step, batch)
    return {name for name, weight in model.named_parameters() if not torch.equal(weight, before[name])}


def gradient(loss, model):
    return torch.autograd.grad(loss, list(model.factors.parameters()))


def test_mf_fits_a_low_rank_matrix():
    cells = [(user, item, int(user % 2 == item % 2)) for user in range(4) for item in range(4)]
    convert("tiny", interactions=pd.DataFrame(cells, columns=["user", "item", "click"]))
    result = train(dataset="tiny", model="MF", learning_rate=0.02, epochs=300)
    assert result.details["phases"]["phase two"]["losses"][-1] < 1e-4


@pytest.mark.parametrize("name", ["MF-WF", "DDCF-MF", "iDCF", "VAE-iVAE", "LCDR"])
def test_with_its_last_item_table_at_zero_a_term_vanishes(name):
    model, rows = ready(name)
    full = model(rows.users, rows.items)
    model.terms[-1].items.weight.data.zero_()
    rest = sum(term(rows.users, rows.items) for term in model.terms[:-1])
    torch.testing.assert_close(model(rows.users, rows.items), rest)
    assert not torch.equal(full, rest)


def test_feature_tables_are_trained():
    model, rows = ready("MF-WF")
    assert {"terms.1.values.weight", "terms.1.items.weight"} <= moved_by(model, model.sweeps()[0].steps[0], rows)


def test_naive_bayes_weights():
    log, sample = (torch.arange(total) < likes for likes, total in ((1905, 6960), (34, 231)))
    weights = naive_bayes_weights(log, sample, 0.08)
    assert weights.tolist() == pytest.approx([14.678, 6.722], abs=1e-3)
    assert float(weights[log.long()].mean()) == pytest.approx(1 / 0.08)
    assert naive_bayes_weights(log, log, 0.08).tolist() == pytest.approx([12.5, 12.5])
    with pytest.raises(DataError, match="has no likes"):
        naive_bayes_weights(log, torch.zeros(5), 0.08)


def test_ips_with_unit_weights_is_mf_and_its_sample_leaves_validation():
    trainer, rows, valid, _ = fitted("IPS")
    assert len(trainer.validate().judge.task.rows) == len(valid) - round(0.166 * len(valid))
    trainer.model.label_weights.fill_(1)
    assert trainer.model.loss(rows.batch) == trainer.model.errors(rows.batch).mean()


@pytest.mark.parametrize(("robust", "plain"), [("RD-IPS", "IPS"), ("RD-DR", "DR-JL")])
def test_an_adversary_without_room_changes_nothing(robust, plain):
    torch.testing.assert_close(scores_of(robust, sensitivity=1, adversary_interval=1), scores_of(plain))
    assert not torch.equal(scores_of(robust, sensitivity=4, adversary_interval=1), scores_of(plain))


@pytest.mark.parametrize("name", ["RD-IPS", "RD-DR"])
def test_an_ascent_moves_only_the_adversary_upwards_and_within_bounds(name):
    model, rows = ready(name, adversary_learning_rate=1.0, sensitivity=2)
    for sweep in model.sweeps()[:-1]:
        [step] = sweep.steps
        before = step.loss(rows)
        assert moved_by(model, step, rows) == {"adversary.table.weight"}
        take_step(step, rows, times=20)
        assert step.loss(rows) <= before
    excess = (model.adversary.table.weight - 1) / (model.label_weights - 1)
    assert excess.min() >= 0.5 - 1e-6 and excess.max().item() == pytest.approx(2)


def test_without_imputation_the_doubly_robust_gradient_is_that_of_ips():
    model, rows = ready("DR-JL")
    for weight in model.imputation.parameters():
        weight.data.zero_()
    torch.testing.assert_close(
        gradient(model.loss(rows), model), gradient((model.weights(rows) * model.errors(rows)).mean(), model)
    )


def test_with_perfect_imputation_any_weights_give_the_true_mean_error():
    model, rows = ready("DR-JL")
    truth = (torch.rand(model.n_users, model.n_items) < 0.4).float()
    users, items = torch.cartesian_prod(torch.arange(1, model.n_users), torch.arange(1, model.n_items)).T
    model.imputation.forward = lambda u, i: truth[u, i] - model(u, i)
    model.uniform_pairs = lambda batch: (users, items)
    model.label_weights.copy_(torch.tensor([123.0, 0.5]))
    loss = model.loss(Batch(rows.users, rows.items, truth[rows.users, rows.items], rows.rows))
    torch.testing.assert_close(model.density * loss, (model(users, items) - truth[users, items]).square().mean())


def test_multifactorial_weights():
    torch.manual_seed(0)
    log, sample = torch.randint(0, 30, (6, 5)), torch.randint(0, 5, (6, 5))
    weights = multifactorial_weights(log, sample, 0.05, (1, 3), 1)
    propensity = (
        0.05 * (log[2] + 1) / (log.sum() + 30) / (sample.sum(0) / sample.sum() * (sample[2] + 3) / (sample.sum(0) + 18))
    )
    torch.testing.assert_close(weights[2], (1 / propensity) / (1 / propensity).sum())
    torch.testing.assert_close(weights.sum(1), torch.ones(6))
    assert multifactorial_weights(log, sample, 0.05, (1e7, 1e7), 1).std(0).max() < 1e-4


def test_mulfact_updates_one_side_at_a_time():
    model, rows = ready("Mulfact-IPS")
    assert float(model.weights(rows).mean()) == pytest.approx(1)
    moved = [moved_by(model, sweep.steps[0], rows) for sweep in model.sweeps()]
    assert moved == [{"terms.0.users.weight"}, {"terms.0.items.weight"}]


def test_kernel_balancing():
    model, rows = ready("AKBDR-Gau", balance_weight=0, balance_weight_decay=0)
    shares = model.shares(rows)
    assert (shares > 0).all() and shares.sum().item() == pytest.approx(1)
    take_step(model.sweeps()[0].steps[0], rows, times=30)
    assert model.shares(rows).std() < shares.std()
    for weight in model.weight_model.parameters():
        weight.data.zero_()
    plain = model.label_weights[rows.labels.long()]
    torch.testing.assert_close(model.weights(rows), plain / plain.mean() / model.density)
    assert model.imbalances(rows, shares).abs().max() > 1e-3
    model.uniform_pairs = lambda batch: (rows.users, rows.items)
    assert model.imbalances(rows, torch.full_like(shares, 1 / len(rows))).abs().max() < 1e-5


def test_invpref_ranks_by_the_invariant_part_and_reassigns_downhill():
    model, rows = ready("InvPref")
    scores = model(rows.users, rows.items)
    for weight in [*model.variant.parameters(), model.environment_table.weight]:
        weight.data.normal_()
    assert torch.equal(model(rows.users, rows.items), scores)
    errors = (model.preferences(rows)[2] - rows.labels[:, None]).square()
    model.end_epoch(2, rows)
    torch.testing.assert_close(errors[rows.rows, model.environments], errors.min(1).values)


def test_invpref_reverses_the_classifiers_gradient():
    model, rows = ready("InvPref", invariant_weight=0, environment_weight=0)
    plain = torch.nn.functional.cross_entropy(model.classifier(model.preferences(rows)[1]), model.environments)
    torch.testing.assert_close(gradient(model.loss(rows), model), gradient(-plain, model), atol=1e-10, rtol=1e-4)


def test_iv4r_follows_its_formula():
    torch.manual_seed(0)
    # The first feature has three values, so its instruments span three dimensions. Item 0 has no rows.
    instruments = torch.stack([torch.rand(20, 3) @ torch.randn(3, 8), torch.randn(20, 8)], dim=2)
    instruments[0] = 0
    factors, users, items = InstrumentedFactors(5, instruments), torch.randint(5, (60,)), torch.arange(60) % 20
    factors.items.weight.data.normal_()
    vectors = factors.items.weight[:, 1:].tanh()
    fitted_part = (instruments @ torch.linalg.pinv(instruments) @ vectors[:, :, None])[:, :, 0]
    hidden = factors.gate_inputs(torch.cat([vectors, instruments.mT.flatten(1)], dim=1)).tanh().chunk(2, dim=1)
    first, second = (gate[1](half).sigmoid() for gate, half in zip(factors.gates, hidden, strict=True))
    rebuilt = first * fitted_part + second * (vectors - fitted_part)
    assert factors.coordinates.shape[1] == 3 + 8
    torch.testing.assert_close(factors.item_blocks(items)[0][:, 1:], rebuilt[items])
    torch.testing.assert_close(factors(users, items), factors.products(users, items).sum(dim=1))


@pytest.mark.parametrize(
    ("name", "settings", "proxies_matter"),
    [("DDCF-MF", {}, False), ("LCDR", {"alignment_weight": 0}, False), ("LCDR", {}, True), ("iDCF", {}, True)],
)
def test_proxies_reach_the_code_only_through_the_ivae(name, settings, proxies_matter):
    codes = [
        ready(name, shuffle_proxies=shuffled, confounder_scale=1, **settings)[0].confounder.mean
        for shuffled in (False, True)
    ]
    assert torch.equal(*codes) != proxies_matter


def test_phase_two_draws_the_confounder_but_leaves_its_posterior_alone():
    trainer, rows, _, _ = fitted("iDCF", confounder_scale=1)
    confounder, users = trainer.model.confounder, rows.batch.users[:1]
    assert torch.equal(confounder.mean[1:], trainer.method.posteriors[0].mean)
    assert torch.equal(confounder.eval().user_blocks(users)[0], confounder.mean[users])
    spread = torch.cat([confounder.train().user_blocks(users)[0] for _ in range(6000)]).std(0)
    torch.testing.assert_close(spread, confounder.spread[users[0]] / 10**0.5, rtol=0.05, atol=0)


def test_vae_ivae_joins_a_vaes_code_to_idcfs():
    joined, alone = (ready(name, latent_size=3, confounder_scale=1)[0].confounder.mean for name in ("VAE-iVAE", "iDCF"))
    assert joined.shape[1] == 6 and torch.equal(joined[:, 3:], alone)


def test_without_proxies_lcdr_trains_and_says_so_and_idcf_refuses(caplog):
    split = small_split()
    bare = replace(split, catalog=replace(split.catalog, user_features=Features.of(None, split.catalog.user_ids)))
    assert scores_of("LCDR", bare).isfinite().all() and "no user features" in caplog.text
    with pytest.raises(DataError, match="iDCF needs user features"):
        prepared("iDCF", bare)


def test_proxies_let_the_ivae_recover_more_of_the_confounder():
    split = load_split(resolve_data({"sim_preset": "idcf"}))
    shared = {"sim_preset": "idcf", "epochs": 1, "vae_epochs": 150, "latent_size": 16}
    plain, identifiable = (
        mean_correlation(split.confounder, fitted(name, split, **shared)[0].method.posteriors[0].mean.cpu().numpy())
        for name in ("DDCF-MF", "iDCF")
    )
    assert identifiable > plain + 0.15
