"""Each signal against a dense formula that shares no code with it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from planted import clubs, histories, random_histories
from scipy.sparse import csr_array

from recbole_lcdr.principal import PrincipalFeatures
from recbole_lcdr.signals import least_squares, links
from recbole_lcdr.signals.blocks import item_blocks
from recbole_lcdr.signals.factors import FactorSettings, ImplicitFactors
from recbole_lcdr.signals.least_squares import Background, Fixed, solve_rows
from recbole_lcdr.signals.log import Log
from recbole_lcdr.signals.ratings import RatingFits, RidgeFit, RidgeSettings, Sides
from recbole_lcdr.signals.roles import in_role
from recbole_lcdr.signals.simple import FeatureAffinity, ItemStatistics, SimilarUsers
from recbole_lcdr.signals.spectrum import Communities, leading_directions

seeds = pytest.mark.parametrize("seed", range(5))


def random_log(seed):
    return Log.of(random_histories(seed), 20)


def dense(log, values=1.0):
    table = np.zeros((log.n_users, log.n_items))
    table[log.users, log.items] = values
    return table


@seeds
def test_a_log_merges_pairs_and_dates_them_as_pandas_does(seed):
    rows, log = random_histories(seed), random_log(seed)
    frame = pd.DataFrame({"user": rows.users, "item": rows.items, "rating": rows.ratings, "time": rows.times})
    pairs = frame.groupby(["user", "item"]).agg(rating=("rating", "mean"), n=("time", "size"), time=("time", "max"))
    ranks = pairs.groupby("user")["time"].rank(ascending=False)
    assert list(zip(log.users, log.items, strict=True)) == pairs.index.tolist()
    assert_allclose(np.c_[log.ratings, log.repeats, log.times], pairs, rtol=1e-6)
    assert_allclose(log.ages, ranks - ranks.groupby("user").transform("min"))
    assert_allclose(log.of_users(np.array([4, 29, 4, 0])).shown.toarray(), dense(log)[[4, 29, 4, 0]])


def test_roles_by_hand():
    log = Log.of(histories([0, 0, 0, 0], [0, 1, 2, 2], [5, 1, 3, 3], times=[3, 1, 2, 0]), 4)
    expected = {
        "shown": [1, 1, 1],
        "liked": [1, 0, 0],
        "rated": np.array([2, -2, 0]) / np.sqrt(8 / 3),
        "repeated": [0, 0, np.log(2)],
        "latest": np.exp(-np.array([0, 2, 1]) / 2),
        "recently liked": [1, 0, 0],
    }
    for role, weights in expected.items():
        shrunk = weights / np.sqrt(np.sum(np.square(weights)) + 3)
        assert_allclose(in_role(log, role).toarray()[0], [*shrunk, 0], rtol=1e-5, err_msg=role)


@seeds
@pytest.mark.parametrize("dense_share", [0.0, 0.3, 1.0])
def test_ease_is_each_items_ridge_regression_on_the_others(seed, dense_share, monkeypatch):
    monkeypatch.setattr(links, "_DENSE_SHARE", dense_share)
    log, penalties = random_log(seed), np.linspace(1, 9, 20)
    table, expected = dense(log), np.zeros((20, 20))
    for item in range(20):
        others = np.arange(20) != item
        inputs = table[:, others]
        gram = inputs.T @ inputs + np.diag(penalties[others])
        expected[others, item] = np.linalg.solve(gram, inputs.T @ table[:, item])
    blocks = item_blocks(log.shown, 20)
    assert_allclose(links.ease_links(log.shown, penalties, blocks, 20).toarray(), expected, atol=1e-5)
    is_strong = np.abs(expected) >= np.sort(np.abs(expected), axis=0)[-5]
    assert_allclose(links.ease_links(log.shown, penalties, blocks, 5).toarray(), expected * is_strong, atol=1e-5)


@seeds
def test_blocks_cover_every_item_once_and_lose_nothing_between_separate_clubs(seed):
    log, penalties = Log.of(clubs(seed), 120), np.full(120, 5.0)
    blocks = item_blocks(log.shown, 80)
    assert sorted(np.concatenate([block.items[: block.n_core] for block in blocks])) == list(range(120))
    assert len(blocks) > 2 and all(len(set(block.items)) == 80 for block in blocks)
    exact = links.ease_links(log.shown, penalties, item_blocks(log.shown, 120), 120).toarray()
    approximate = links.ease_links(log.shown, penalties, blocks, 30).toarray()
    assert np.linalg.norm(approximate - exact) < 0.1 * np.linalg.norm(exact)


@seeds
def test_shared_users_is_the_normalised_filter(seed, monkeypatch):
    monkeypatch.setattr(links, "_ITEMS_PER_TASK", 7)
    log = random_log(seed)
    table = dense(log)
    counts = table.sum(axis=0) + 1
    expected = (table.T / (table.sum(axis=1) + 1)) @ table * np.outer(counts**-0.6, counts**-0.75)
    np.fill_diagonal(expected, 0)
    assert_allclose(links.shared_user_links(log, 20).toarray(), expected, atol=1e-6)
    is_strong = expected > np.sort(expected, axis=0)[-5] * (1 + 1e-6)
    assert_allclose(links.shared_user_links(log, 4).toarray(), expected * is_strong, atol=1e-6)


def test_next_items_by_hand():
    log = Log.of(histories([0, 0, 0, 1, 1], [2, 0, 1, 3, 2], times=[1, 2, 3, 7, 7]), 4)
    counts = np.zeros((4, 4))
    counts[2, 0] = counts[0, 1] = np.exp(-1)
    counts[2, 1] = np.exp(-2)
    counts[2, 3] = counts[3, 2] = np.exp(-1) / 2
    popularity = np.array([1, 1, 2, 1]) + 5
    expected = counts / np.sqrt(np.outer(popularity, popularity))
    assert_allclose(links.next_item_links(log, 3, 4).toarray(), expected, rtol=1e-5)


@seeds
@pytest.mark.parametrize("width", [3, 12])
def test_a_solve_is_weighted_least_squares_over_all_pairs(seed, width, monkeypatch):
    monkeypatch.setattr(least_squares, "_ENTRIES_PER_TASK", 40)
    log, rng = random_log(seed), np.random.default_rng(seed)
    design, *fixed = (rng.standard_normal(shape, np.float32) for shape in ((20, width), (30, 2), (20, 2)))
    penalties, values = rng.uniform(0.5, 3, width), log.ratings - 3  # Some targets are zero.
    targets = csr_array((values, log.shown.indices, log.shown.indptr), (30, 20))
    solved = solve_rows(targets, design, penalties, Background(0.3, -0.7), Fixed(*fixed))
    for user, offsets in enumerate(fixed[0] @ fixed[1].T):
        items = log.items[log.users == user]
        inputs = np.r_[design[items], 0.3**0.5 * design, np.diag(penalties**0.5)]
        outputs = np.r_[values[log.users == user] - offsets[items], 0.3**0.5 * (-0.7 - offsets), np.zeros(width)]
        assert_allclose(solved[user], np.linalg.lstsq(inputs, outputs, rcond=None)[0], atol=1e-4)


@seeds
def test_implicit_factors_reach_a_point_where_the_gradient_vanishes(seed):
    log = random_log(seed)
    signal = ImplicitFactors.fit(log, FactorSettings(liked_only=True, width=4, background=0.4, penalty=2, sweeps=150))
    users, items, liked = signal.views(log)["fit"], signal.vectors, dense(log, log.labels > 0)
    slopes = liked * (users @ items.T - 1) + 0.4 * users @ items.T
    assert np.abs(items).max() > 0.3
    assert_allclose(slopes @ items + 0.8 * users, 0, atol=1e-3)
    assert_allclose(slopes.T @ users + 0.8 * items, 0, atol=1e-2)


@seeds
def test_a_rating_fit_reaches_a_point_where_the_gradient_vanishes(seed):
    log, rng = random_log(seed), np.random.default_rng(seed)
    sides = Sides.of(log, Communities.fit(leading_directions(log.shown, 3)), rng.standard_normal((20, 2)))
    settings = RidgeSettings(2, 3, 4, 5, 6, background=0.5, level=-0.4, graded=0.7)
    fit = RidgeFit.fit(log, sides, settings, rng.standard_normal((20, 2), np.float32), sweeps=200)
    signal = RatingFits(sides, [fit])
    users = signal.views(log)["fit"]
    labels, ratings = ((column - column.mean()) / column.std() for column in (log.labels, log.ratings))
    scores = users @ signal.vectors.T
    slopes = dense(log) * scores - dense(log, 0.3 * labels + 0.7 * ratings) + 0.5 * log.density * (scores + 0.4)
    assert_allclose(slopes @ signal.vectors[:, :5] + users[:, :5] * [2, 2, 3, 5, 5], 0, atol=1e-3)
    assert_allclose(slopes.T @ users[:, :2] + 2 * fit.factors, 0, atol=2e-2)
    assert_allclose(slopes.T @ users[:, 5:] + fit.loadings * [4, 6, 6], 0, atol=2e-2)

    other = replace(fit, factors=-2 * fit.factors, loadings=fit.loadings + 1)
    both, second = RatingFits(sides, [fit, other]), RatingFits(sides, [other])
    mean = (scores + second.views(log)["fit"] @ second.vectors.T) / 2
    assert_allclose(both.views(log)["fit"] @ both.vectors.T, mean, atol=1e-4)


@seeds
def test_leading_directions_are_singular_vectors(seed):
    log = random_log(seed)
    table = dense(log)
    normalised = table / np.sqrt(np.outer(table.sum(axis=1) + 1, table.sum(axis=0) + 5))
    expected, found = np.linalg.svd(normalised)[2][:3], leading_directions(log.shown, 8, steps=60)[:, :3]
    assert_allclose(np.abs(expected @ found), np.eye(3), atol=1e-2)


@seeds
def test_the_simple_signals(seed):
    log, features = random_log(seed), np.random.default_rng(seed).standard_normal((20, 3), np.float32)
    shown, liked = dense(log), dense(log, log.labels > 0)
    assert_allclose(ItemStatistics.popularity(log).vectors[:, :2], np.log1p([liked.sum(0), shown.sum(0)]).T, rtol=1e-5)

    means = dense(log, (log.ratings - log.ratings.mean()) / log.ratings.std()).sum(0) / (shown.sum(0) + 5)
    assert_allclose(ItemStatistics.mean_ratings(log, 1.0, features).vectors[:, 0], means, atol=1e-5)

    affinity = FeatureAffinity(features, ("shown",))
    view, scores = affinity.views(log)["shown"], shown @ features @ features.T / (shown.sum(1, keepdims=True) + 3)
    assert_allclose(view @ features.T, scores, atol=1e-4)
    assert_allclose(
        np.c_[affinity.means(view), affinity.spreads(view)], np.c_[scores.mean(1), scores.std(1)], atol=1e-4
    )

    similar = SimilarUsers.fit(log, PrincipalFeatures.fit(log.proxies, 4, 3))
    groups = np.eye(4)[log.proxies[:, 0]]
    groups -= groups.mean(axis=0)
    lifts = groups @ np.linalg.solve(groups.T @ groups + 50 * np.eye(4), groups.T @ liked) / np.sqrt(liked.sum(0) + 5)
    assert_allclose(similar.views(log)["fit"] @ similar.vectors.T, lifts, atol=1e-5)
