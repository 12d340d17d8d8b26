"""LCDRPlus, iALS and EASE as whole models."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from planted import clubs, walks
from support import SMALL, fitted, prepared, quick, small_split

from recbole_lcdr import convert, train
from recbole_lcdr.models import ease
from recbole_lcdr.protocols.choice import load_split
from recbole_lcdr.settings.resolve import resolve_data
from recbole_lcdr.signals.search import Search
from recbole_lcdr.training.phase_one import forget_fits


def converted(rows, **columns):
    frame = pd.DataFrame({"user": rows.users, "item": rows.items, **columns})
    convert("planted", interactions=frame)
    return {"dataset": "planted", "show_progress": False}


@cache
def world(relation):
    return load_split(resolve_data(SMALL | {"sim_users": 600, "sim_exposure": relation}))


def ndcg_on_test(model, split, **settings):
    trainer, _, _, test = fitted(model, split, **settings)
    return trainer.evaluate(test)["ndcg@5"]


@pytest.mark.parametrize("relation", ["agrees", "ignores", "opposes"])
def test_it_beats_mf_and_lcdr_however_exposure_relates(relation):
    rivals = [ndcg_on_test(name, world(relation), epochs=20) for name in ("MF", "LCDR")]
    assert ndcg_on_test("LCDRPlus", world(relation), epochs=2) > max(rivals)


@pytest.mark.parametrize("relation", ["agrees", "opposes"])
def test_a_thin_bucket_is_no_worse_than_none(relation):
    split = world(relation)
    held_out = replace(split.protocol, kind="held_out", candidates="catalogue", valid_candidates="catalogue")
    trainer, log, _, _ = prepared("LCDRPlus", replace(split, protocol=held_out))
    trainer.fit(log)
    _, _, _, test = prepared("LCDRPlus", split)
    without = trainer.evaluate(test)["ndcg@5"]
    one_row_each = split.valid[np.unique(split.valid.users, return_index=True)[1]]
    for n_rows in (15, 180):
        assert ndcg_on_test("LCDRPlus", replace(split, valid=one_row_each[:n_rows])) > without - 0.005


@pytest.mark.parametrize(
    ("switch", "signals"),
    [
        ("use_popularity", {"popularity"}),
        ("use_item_features", {"features"}),
        ("use_user_features", {"similar users"}),
        ("use_confounder", {"exposure"}),
        ("use_item_correction", {"correction"}),
        ("use_logged_ratings", {"logged"}),
        ("use_item_links", {"liked links", "shared users"}),
        ("use_implicit_factors", {"communities", "shown factors"}),
    ],
)
def test_a_switch_removes_its_signals(switch, signals, monkeypatch):
    monkeypatch.setattr(Search, "offer", Search.keep)
    monkeypatch.setattr("recbole_lcdr.signals.correction._LEAST_EVIDENCE", -np.inf)
    with_it, without = (fitted("LCDRPlus", epochs=1, **{switch: value})[0].model for value in (True, False))
    assert set(with_it.scorer().signals) - set(without.scorer().signals) == signals
    assert bool(without.posteriors) == (switch != "use_confounder")


def test_without_graded_ratings_only_labels_count():
    split = small_split()
    parts = {
        name: replace(rows, ratings=rows.labels) for name, rows in (("train", split.train), ("valid", split.valid))
    }

    def scores(data, use):
        trainer, _, _, test = fitted("LCDRPlus", data, epochs=1, use_graded_ratings=use)
        return trainer.scores(test)

    torch.testing.assert_close(scores(split, False), scores(replace(split, **parts), False))
    assert not torch.allclose(scores(split, True), scores(split, False), atol=0.01)


def test_with_every_switch_off_it_is_matrix_factorisation():
    off = {key: False for key, _ in prepared("LCDRPlus")[0].model.settings if key.startswith("use_")}
    assert set(fitted("LCDRPlus", **off)[0].model.scorer().signals) == {"mean rating", "ratings"}
    assert train(**converted(clubs(0)), **quick("LCDRPlus", **off)).test["ndcg@5"] > 0.1


def test_times_decide_between_what_came_before_and_what_comes_next():
    data = converted(walks(0), time=walks(0).times)
    timed, untimed = (train(**data, **quick("LCDRPlus", use_times=use)).test["ndcg@5"] for use in (True, False))
    assert timed > 0.95 and untimed < 0.85


@pytest.mark.parametrize("model", ["LCDRPlus", "iALS", "EASE"])
def test_a_known_user_served_as_new_gets_the_same_list_and_the_refit_learns_the_held_out_rows(model):
    rows = clubs(0)
    served = train(**converted(rows), **quick(model)).model
    own = served.recommend(["7"])
    as_new = served.recommend(history=pd.DataFrame({"user": "new", "item": rows.items[rows.users == 7]}))
    assert own["item_id"].tolist() == as_new["item_id"].tolist()
    np.testing.assert_allclose(own["score"], as_new["score"], atol=1e-4)
    assert (own["item_id"].astype(int) % 6 == 1).all()


def test_the_first_validation_comes_before_phase_one_and_the_search_ends_itself():
    trainer, log, valid, _ = prepared("LCDRPlus", epochs=10_000, sim_random_items=3)
    has_run = [bool(trainer.model.posteriors) for _ in trainer.epochs(log, valid)]
    assert has_run == [False, False, True, True]


def test_an_interrupted_search_ends_as_the_unbroken_one(monkeypatch):
    settings, advance = SMALL | quick("LCDRPlus"), Search.advance

    def die_on_the_last_step(search):
        if len(search.steps) == 1:
            raise KeyboardInterrupt
        advance(search)

    train(**settings, output_dir="unbroken")
    forget_fits()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Search, "advance", die_on_the_last_step)
        train(**settings, output_dir="broken")
    forget_fits()
    train(**settings, output_dir="broken")
    assert Path("broken/scores.csv").read_bytes() == Path("unbroken/scores.csv").read_bytes()


@pytest.mark.parametrize("model", ["EASE", "iALS"])
def test_a_baseline_tunes_only_what_is_unset(model):
    def outcome(**settings):
        trainer, log, valid, _ = prepared(model, **settings)
        return trainer.fit(log, valid)[0], trainer.model.chosen

    score, chosen = outcome()
    first_guess = {"EASE": 250, "iALS": 25}[model]
    fixed_score, fixed = outcome(reg_weight=first_guess)
    assert fixed["reg_weight"] == first_guess != chosen["reg_weight"] and score > fixed_score
    assert outcome(**{name: value for name, value in chosen.items() if name != "embedding_size"})[0] == score


def test_ease_says_when_it_approximates(monkeypatch, caplog):
    data = converted(clubs(0))
    exact = train(**data, model="EASE", reg_weight=20).test["ndcg@5"]
    assert "approximated" not in caplog.text
    for name, value in (("MOST_EXACT_ITEMS", 100), ("BLOCK_SIZE", 80), ("LINKS_PER_ITEM", 25)):
        monkeypatch.setattr(ease, name, value)
    assert train(**data, model="EASE", reg_weight=20).test["ndcg@5"] == pytest.approx(exact, abs=0.02)
    assert "exact up to 100 items, and there are 120" in caplog.text
