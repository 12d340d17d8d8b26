"""What every model must do. A model joins by having a YAML in properties/model."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from recbole.data.interaction import Interaction
from recbole.model.abstract_recommender import GeneralRecommender
from support import fitted, prepared, small_split

from recbole_lcdr import load
from recbole_lcdr.experiments.export import export_model
from recbole_lcdr.settings.catalog import builtin_names
from recbole_lcdr.training.phase_one import forget_fits

STOCK = ["BPR", "ItemKNN", "EASE", "MultiVAE", "LightGCN"]
every_model = pytest.mark.parametrize("name", builtin_names() + STOCK)
our_models = pytest.mark.parametrize("name", builtin_names())


@every_model
def test_it_beats_chance(name):
    trainer, _, _, test = fitted(name, **({} if name in ("Popularity", "ItemKNN", "EASE") else {"epochs": 8}))
    chance = trainer.ranker(test)(torch.zeros(len(test)))["ndcg@5"]
    assert trainer.evaluate(test)["ndcg@5"] > chance + 0.05


@every_model
def test_a_seed_repeats_and_test_labels_change_no_score(name):
    split = small_split()
    order = np.random.default_rng(0).permutation(len(split.test))
    shuffled = replace(
        split, test=replace(split.test, labels=split.test.labels[order], ratings=split.test.ratings[order])
    )
    first, _, _, test = fitted(name)
    forget_fits()
    assert torch.equal(first.scores(test), fitted(name, shuffled)[0].scores(test))


@every_model
@pytest.mark.filterwarnings("ignore::UserWarning:recbole")
def test_pairs_score_as_in_a_full_sort(name):
    trainer, train, _, _ = fitted(name)
    assert isinstance(trainer.model, GeneralRecommender)
    users = torch.tensor([3, 1, 77], device=trainer.config["device"])
    pairs = torch.cartesian_prod(users, torch.arange(train.item_num, device=users.device))
    by_pair = trainer.model.predict(Interaction({"user_id": pairs[:, 0], "item_id": pairs[:, 1]}))
    torch.testing.assert_close(
        by_pair, trainer.model.full_sort_predict(Interaction({"user_id": users})).view(-1), check_device=False
    )


@pytest.mark.parametrize("name", sorted(set(builtin_names()) - {"Popularity"}))
def test_calculate_loss_works_with_a_plain_torch_optimiser(name):
    trainer, train, _, _ = fitted(name)
    trainer.model.train()
    trainer.model.calculate_loss(train[:64].to(trainer.config["device"])).backward()
    gradients = [weight.grad for weight in trainer.model.parameters() if weight.grad is not None]
    assert all(gradient.isfinite().all() and not gradient.is_sparse for gradient in gradients)
    assert any(gradient.any() for gradient in gradients)


@our_models
def test_a_saved_model_scores_as_the_trained_one_and_serves_new_users(name, tmp_path):
    trainer, train, _, test = fitted(name)
    export_model(trainer.model, small_split(), tmp_path / "model")
    served, catalog = load(tmp_path / "model"), train.catalog
    scores = served.score(catalog.user_ids[test.rows.users - 1], catalog.item_ids[test.rows.items - 1])
    np.testing.assert_allclose(scores, trainer.scores(test), atol=1e-5)
    history = pd.DataFrame({"user": "a", "item": ["1", "2", "3"], "rating": [5, 1, 4]})
    lines = served.recommend(["a", "b", "c"], 2, history, pd.DataFrame({"user": ["b"], "segment": [1]}))
    assert lines["source"][::2].tolist() == [
        "history",
        "features" if trainer.model.uses_proxies else "popular",
        "popular",
    ]
    assert np.isfinite(lines["score"]).all()


@every_model
def test_a_model_is_given_no_evaluation_row(name):
    _, train, _, _ = prepared(name)
    assert len(train) == len(small_split().train) and train._split is None
