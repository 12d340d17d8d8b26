"""Serving finds a planted structure: users and items fall into groups, and users keep mostly to their own group."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from support import quick

from recbole_lcdr import convert, similar, train

N_GROUPS, N_USERS, N_ITEMS, N_NEW = 4, 300, 120, 20
ITEMS = pd.DataFrame({"item": range(N_ITEMS + N_NEW)}).assign(shelf=lambda t: "s" + (t["item"] % N_GROUPS).astype(str))


def rows(users, n_rows, rng, groups=None, purity=0.8):
    """Each user's group is their number's remainder, unless ``groups`` says otherwise. So is each item's."""
    groups = np.repeat(users % N_GROUPS if groups is None else groups, n_rows)
    is_own = rng.random(len(groups)) < purity
    items = N_GROUPS * rng.integers(N_ITEMS // N_GROUPS, size=len(groups))
    items += np.where(is_own, groups, rng.integers(N_GROUPS, size=len(groups)))
    stars = np.where(rng.random(len(groups)) < np.where(items % N_GROUPS == groups, 0.85, 0.15), 5, 2)
    return pd.DataFrame({"user": np.repeat(users, n_rows), "item": items, "stars": stars})


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("groups")
    log = rows(np.arange(N_USERS), 14, np.random.default_rng(0))
    convert("stars", interactions=log, items=ITEMS, data_path=folder)
    convert("purchases", interactions=log[["user", "item"]], data_path=folder)

    @cache
    def result(model, dataset):
        settings = quick(model) | ({} if model == "LCDRPlus" else {"epochs": 25, "learning_rate": 0.01})
        return train(dataset=dataset, data_path=folder, output_dir=folder / f"{model}-{dataset}", **settings)

    return result


def in_own_group(lines, owner="user_id", item="item_id"):
    return (lines[owner].astype(int) % N_GROUPS == lines[item].astype(int) % N_GROUPS).mean()


@pytest.mark.parametrize("dataset", ["stars", "purchases"])
@pytest.mark.parametrize("model", ["MF", "LCDR", "LCDRPlus"])
def test_three_rows_make_a_new_users_list_personal(trained, model, dataset):
    history = rows(np.arange(1000, 1100), 3, np.random.default_rng(1), purity=1)
    lines = trained(model, dataset).model.recommend(
        history=history if dataset == "stars" else history[["user", "item"]]
    )
    assert in_own_group(lines) > 0.8  # Chance is a quarter.


def test_items_that_newcomers_meet_first_are_not_taken_for_their_taste():
    """Everyone starts on three of group 0's items, whose few true fans have nothing else."""
    rng, users = np.random.default_rng(0), np.arange(N_USERS)
    groups = np.where(users < 30, 0, 1)
    first = rows(users, 3, rng, groups=0 * users, purity=1).assign(time=0)
    log = pd.concat([first, rows(users, 20, rng, groups, purity=1).assign(time=1)])
    convert("welcome", interactions=log.drop(columns="stars"))
    model = train(dataset="welcome", **quick("MF", epochs=25, learning_rate=0.01)).model
    lines = model.recommend(
        history=rows(np.arange(1000, 1100), 3, rng, groups=np.zeros(100, int), purity=1).iloc[:, :2]
    )
    assert (lines["item_id"].astype(int) % N_GROUPS == 1).mean() > 0.8


@pytest.mark.parametrize("model", ["LCDR", "LCDRPlus"])
def test_a_trained_users_list_follows_their_fresh_rows(trained, model):
    served, users = trained(model, "stars").model, np.arange(100)
    fresh = rows(users, 25, np.random.default_rng(2), groups=(users + 1) % N_GROUPS, purity=1)

    def in_next_group(lines):
        return in_own_group(lines.assign(user_id=lines["user_id"].astype(int) + 1))

    assert in_next_group(served.recommend(users, 5)) < 0.1
    assert in_next_group(served.recommend(users, 5, fresh)) > 0.4


@pytest.mark.parametrize("model", ["LCDR", "LCDRPlus"])
def test_new_items_are_ranked_by_their_features(trained, model):
    lines = trained(model, "stars").model.recommend(k=5, items=ITEMS, item_ids=ITEMS["item"][N_ITEMS:])
    assert set(lines["item_source"]) == {"features"} and in_own_group(lines) > 0.9


def test_similar_items_are_of_the_same_group_with_or_without_features(trained):
    lines = similar(trained("MF", "purchases").output_dir, k=5)
    assert list(lines) == ["item_id", "rank", "similar_id", "score"] and len(lines) == 5 * N_ITEMS
    assert in_own_group(lines, "item_id", "similar_id") > 0.9 and (lines["item_id"] != lines["similar_id"]).all()
    new = trained("MF", "stars").model.similar(ITEMS["item"][N_ITEMS:], items=ITEMS)
    assert len(new) == 10 * N_NEW and in_own_group(new, "item_id", "similar_id") == 1


def test_similarity_is_the_stated_correlation(trained):
    model = trained("MF", "purchases").model
    log = rows(np.arange(N_USERS), 14, np.random.default_rng(0))
    has = pd.crosstab(log["user"], log["item"]).clip(upper=1).to_numpy()
    counts = has.sum(axis=1, keepdims=True)
    weights = counts**-0.25 / np.sqrt((counts**0.5).sum() / counts.sum())
    surplus = weights * (has - counts * has.sum(axis=0) / has.sum())
    surplus /= np.sqrt(np.square(surplus).sum(axis=0) + 5)
    lines = model.similar(k=N_ITEMS)
    expected = (surplus.T @ surplus)[lines["item_id"].astype(int), lines["similar_id"].astype(int)]
    np.testing.assert_allclose(lines["score"], expected, atol=1e-5)
