"""The default protocol without randomised rows, and the refit."""

import numpy as np
import pandas as pd
import pytest
from support import SMALL, quick, read_example

from recbole_lcdr import convert, train
from recbole_lcdr.errors import DataError
from recbole_lcdr.protocols import hold_out
from recbole_lcdr.protocols.choice import load_split
from recbole_lcdr.settings.resolve import resolve_data


def load(**settings):
    return load_split(resolve_data({"dataset": "mine"} | settings))


def timed_log(seed):
    rng = np.random.default_rng(seed)
    columns = {"user": rng.integers(60, size=1500), "item": rng.integers(80, size=1500)}
    return pd.DataFrame(columns | {"rating": rng.integers(1, 6, 1500), "timestamp": 1.6e9 + rng.permutation(1500)})


def frame_of(rows):
    return pd.DataFrame({"user": rows.users, "item": rows.items, "time": rows.times})


@pytest.mark.parametrize("seed", range(5))
def test_each_users_latest_fifth_is_held_out_with_all_rows_of_its_pairs(seed):
    convert("mine", interactions=timed_log(seed))
    split = load()
    kept, held = (frame_of(rows).groupby(["user", "item"])["time"].min() for rows in (split.train, split.held_out))
    assert len(split.log) == 1500 and not split.held_out.is_among(split.train).any()
    assert (kept.groupby("user").max() < held.groupby("user").min()).all()
    n_held = held.groupby("user").size()
    assert (n_held == (n_held + kept.groupby("user").size()) // 5).all()
    assert not set(split.valid.users) & set(split.test.users)
    assert split.protocol.candidates == "catalogue"


def test_unused_times_order_the_split_but_reach_no_model():
    convert("mine", interactions=timed_log(0))
    split = load(unused_col={"inter": ["timestamp"]})
    assert split.log.times is None and np.array_equal(split.test.pairs(), load().test.pairs())


def test_the_split_ignores_the_order_of_the_file():
    log = timed_log(0).drop(columns="timestamp")
    convert("mine", interactions=log)
    convert("other", interactions=log.sample(frac=1, random_state=0))
    assert np.array_equal(load().test.pairs(), load(dataset="other").test.pairs())


def test_test_share_and_the_limit_on_users(monkeypatch):
    convert("mine", interactions=timed_log(0))
    monkeypatch.setattr(hold_out, "MOST_USERS", 40)
    split = load(test_share=0.25)
    assert (len(set(split.valid.users)), len(set(split.test.users))) == (30, 10)
    assert len(set(load_split(resolve_data(SMALL | {"test_share": 0.9})).test.users)) == 180


def test_the_figures_are_those_of_recommends_own_lists():
    convert("mine", interactions=read_example("ratings"))
    split = load()
    result = train(dataset="mine", **quick("MF", refit=False))
    ids = split.catalog.user_ids, split.catalog.item_ids
    users, items = result.model.user_vectors().loc[ids[0]], result.model.item_vectors().loc[ids[1]]
    scores = users.to_numpy() @ items.to_numpy().T
    scores[split.train.users - 1, split.train.items - 1] = -np.inf
    likes = split.test[split.test.labels > 0]
    in_top_five = (scores[likes.users - 1] > scores[likes.users - 1, likes.items - 1, None]).sum(axis=1) < 5
    assert result.test["recall@5"] == pytest.approx(pd.Series(in_top_five).groupby(likes.users).mean().mean())


def test_the_saved_model_learns_from_the_held_out_rows_and_the_figures_do_not():
    convert("mine", interactions=read_example("ratings"))
    split = load()
    refitted, plain = (train(dataset="mine", model="Popularity", refit=refit) for refit in (True, False))
    assert refitted.test == plain.test == refitted.details["reference"]
    for result, rows in ((refitted, split.log), (plain, split.train)):
        likes = result.model.item_vectors().loc[split.catalog.item_ids].to_numpy()[:, 0]
        assert np.array_equal(likes, np.bincount(rows.items, rows.labels)[1:])


def test_filters_apply_to_the_default_protocol_too():
    log = timed_log(0)
    convert("mine", interactions=log)
    split = load(val_interval={"rating": "[3,5]"}, rm_dup_inter="last", user_inter_num_interval="[12,inf)")
    last = log.sort_values("timestamp").drop_duplicates(["user", "item"], keep="last").query("rating >= 3")
    assert len(split.log) == (last.groupby("user")["item"].transform("size") >= 12).sum()
    with pytest.raises(DataError, match="no row is left"):
        load(user_inter_num_interval="[1000,inf)")
    with pytest.raises(DataError, match="val_interval names 'ratng'"):
        load(val_interval={"ratng": "[3,5]"})


def test_with_eval_args_seed_draws_the_split_unless_split_seed_is_given():
    convert("mine", interactions=timed_log(0))

    def test_pairs(**seeds):
        return train(dataset="mine", model="Popularity", eval_args={}, **seeds).output_dir / "scores.csv"

    first, second, pinned = (test_pairs(**s).read_bytes() for s in ({"seed": 1}, {"seed": 2}, {"split_seed": 1}))
    assert first == pinned != second


def test_mode_labeled_ranks_shown_items_and_time_order_needs_times():
    convert("mine", interactions=read_example("ratings"))
    split = load(eval_args={"mode": "labeled"})
    assert split.protocol.candidates == "shown" and 0 < split.test.labels.mean() < 1
    with pytest.raises(DataError, match="has no times"):
        load(eval_args={"order": "TO"})


def test_test_unseen_leaves_out_exactly_the_pairs_of_the_log():
    log, randomized = read_example("ratings"), read_example("randomized")
    convert("mine", interactions=log, randomized=randomized)
    result = train(dataset="mine", **quick("MF", metrics="AUC"))
    scores = pd.read_csv(result.output_dir / "scores.csv")
    is_unseen = ~(scores["user_id"] + scores["item_id"]).isin(log["customer"] + log["sku"])
    assert 0 < is_unseen.mean() < 1 and result.details["audit"]["test_rows_in_train"] == (~is_unseen).sum()
    ranks = scores[is_unseen].groupby("label")["score"].apply(np.array)
    assert result.test_unseen["auc"] == pytest.approx((ranks[1][:, None] > ranks[0]).mean())
    assert result.test_unseen["auc"] != pytest.approx(result.test["auc"])
