"""What every model must do. A model joins by having a YAML in properties/model."""

import gc
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from recbole.data.interaction import Interaction
from recbole.model.abstract_recommender import GeneralRecommender
from recbole.utils.case_study import full_sort_topk
from support import SMALL, fitted, prepared, quick_for_stock, small_split, stock_data, stock_trainer

from recbole_lcdr import convert, load, register
from recbole_lcdr.data.rows import Rows
from recbole_lcdr.evaluation.ranking import RowRanker
from recbole_lcdr.experiments.export import export_model
from recbole_lcdr.settings.catalog import builtin_names, find_model
from recbole_lcdr.training.phase_one import forget_fits

STOCK = ["BPR", "ItemKNN", "MultiVAE", "LightGCN"]
every_model = pytest.mark.parametrize("name", builtin_names() + STOCK)
our_models = pytest.mark.parametrize("name", builtin_names())


def rows_within(root):
    """Every ``Rows`` that can be reached from an object's attributes."""
    waiting, met = [root], set()
    while waiting:
        value = waiting.pop()
        if id(value) in met or isinstance(value, type | type(sys) | type(rows_within) | pd.Index):
            continue
        met.add(id(value))
        if isinstance(value, Rows):
            yield value
        else:
            waiting += gc.get_referents(value)


@every_model
def test_it_beats_chance(name):
    trainer, _, _, test = fitted(name, **({"epochs": 8} if "epochs" in find_model(name).defaults else {}))
    chance = RowRanker(test.rows, 5).rank(np.zeros(len(test))).per_user("ndcg@5").mean()
    assert trainer.evaluate(test)["ndcg@5"] > chance + 0.05


@every_model
def test_a_seed_repeats_and_test_labels_change_no_score(name):
    split = small_split()
    order = np.random.default_rng(0).permutation(len(split.test))
    shuffled = replace(split.test, labels=split.test.labels[order], ratings=split.test.ratings[order])
    first, _, _, test = fitted(name)
    forget_fits()
    assert torch.equal(first.scores(test), fitted(name, replace(split, test=shuffled))[0].scores(test))


@every_model
@pytest.mark.filterwarnings("ignore::UserWarning:recbole")
def test_pairs_score_as_in_a_full_sort_and_no_test_row_is_within_reach(name):
    trainer, train, _, test = fitted(name)
    assert isinstance(trainer.model, GeneralRecommender)
    users = torch.tensor([3, 1, 77], device=trainer.config["device"])
    pairs = torch.cartesian_prod(users, torch.arange(1, train.item_num, device=users.device))
    by_pair = trainer.model.predict(Interaction({"user_id": pairs[:, 0], "item_id": pairs[:, 1]}))
    in_full = trainer.model.full_sort_predict(Interaction({"user_id": users})).view(3, -1)[:, 1:]
    torch.testing.assert_close(by_pair, in_full.flatten(), check_device=False, atol=1e-5, rtol=1e-4)
    reachable, unseen = list(rows_within(trainer.method)), test.rows[small_split().test_is_unseen]
    assert reachable and not any(unseen.is_among(rows).any() for rows in reachable)


def test_the_search_for_test_rows_finds_them_in_a_model_that_keeps_the_whole_split():
    trainer, _, _, test = prepared("MF")
    trainer.model.kept = {"deep inside": [small_split()]}
    assert any(test.rows.is_among(rows).all() for rows in rows_within(trainer.method))


@pytest.mark.parametrize("name", [name for name in builtin_names() if "learning_rate" in find_model(name).defaults])
def test_a_plain_torch_optimiser_lowers_calculate_loss(name):
    trainer, train, _, _ = fitted(name, epochs=1)
    model, interaction = trainer.model, train[:64].to(trainer.config["device"])
    optimizer, losses = torch.optim.SGD(model.parameters(), lr=1e-3), []
    for _ in range(3):
        torch.manual_seed(0)  # Some losses draw pairs of their own.
        losses.append(model.calculate_loss(interaction))
        optimizer.zero_grad()
        losses[-1].backward()
        optimizer.step()
    assert losses[-1] < losses[0]


@our_models
def test_it_passes_recboles_own_pipeline(name, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["script.py"])
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    register()
    convert("synthetic", **SMALL)
    settings = quick_for_stock(name)
    _, train, valid, test = stock_data(name, "synthetic", **settings)
    trainer = stock_trainer(name, "synthetic", train, **settings)
    trainer.fit(train, valid, saved=True)
    figures = trainer.evaluate(test, load_best_model=True)
    assert 0 < figures["ndcg@10"] < 1
    scores, items = full_sort_topk([1, 2], trainer.model, test, k=5)
    assert scores.isfinite().all() and (items > 0).all()
    loaded = stock_trainer(name, "synthetic", train, **settings)
    if name == "EASE":  # That name is RecBole's own model there.
        loaded.eval_collector.data_collect(train)
    assert loaded.evaluate(test, model_file=trainer.saved_model_file) == figures


@our_models
def test_a_saved_model_scores_as_the_trained_one_and_serves_new_users(name, tmp_path):
    trainer, train, _, test = fitted(name)
    export_model(trainer.model, small_split(), tmp_path / "model")
    served, catalog = load(tmp_path / "model"), train.catalog
    scores = served.score(catalog.user_ids[test.rows.users - 1], catalog.item_ids[test.rows.items - 1])
    np.testing.assert_allclose(scores, trainer.scores(test), atol=1e-5, rtol=1e-4)
    history = pd.DataFrame({"user": "a", "item": ["1", "2", "3"], "rating": [5, 1, 4]})
    lines = served.recommend(["a", "b", "c"], 2, history, pd.DataFrame({"user": ["b"], "segment": [1]}))
    assert lines["source"][::2].tolist() == [
        "history",
        "features" if trainer.model.uses_proxies else "popular",
        "popular",
    ]
    assert np.isfinite(lines["score"]).all()
