import numpy as np
import pytest
from scipy import stats

from recbole_lcdr.evaluation.pooled import PooledAUC, is_thin, pooled_correlation


def measured(table, users, items, labels):
    return PooledAUC(users, labels, table.shape[1] - 1).per_user(table[users, items], lambda u, i: table[u, i])


def bucket(rng, n_users=300, rows_each=2):
    table = rng.normal(size=(n_users, 41))
    users, items = np.arange(n_users).repeat(rows_each), rng.integers(1, 41, n_users * rows_each)
    return table, users, items, (table[users, items] + rng.normal(size=n_users)[users] > 0.5).astype(float)


def test_it_is_the_auc_of_each_rows_rank_for_its_user():
    table, users, items, labels = bucket(np.random.default_rng(0))
    ranks = stats.rankdata(table[:, 1:], axis=1)[users, items - 1]
    wins = stats.mannwhitneyu(ranks[labels > 0], ranks[labels == 0]).statistic
    assert measured(table, users, items, labels).mean() == pytest.approx(wins / labels.sum() / (1 - labels).sum())


def test_knowing_which_users_are_generous_gains_nothing():
    table, users, items, labels = bucket(np.random.default_rng(0))
    generosity = 10 * np.bincount(users, labels)[:, None]
    assert measured(table + generosity, users, items, labels) == pytest.approx(measured(table, users, items, labels))
    assert measured(0 * table + generosity, users, items, labels).mean() == pytest.approx(0.5)


def test_the_users_values_give_its_standard_error():
    rng = np.random.default_rng(0)
    values = np.array([measured(*bucket(rng, rows_each=3)) for _ in range(200)])
    assert stats.sem(values, axis=1).mean() == pytest.approx(values.mean(axis=1).std(), rel=0.15)


def test_the_correlation_uses_the_order_of_ratings_and_is_never_nan():
    scores = np.array([0.1, 0.2, 0.3, 0.4])
    assert pooled_correlation(scores, np.array([1, 2, 3, 1000])) == pytest.approx(1)
    assert pooled_correlation(0 * scores, scores) == pooled_correlation(scores, 0 * scores) == 0


def test_a_bucket_is_thin_if_most_rows_have_few_companions():
    assert [is_thin(np.arange(50).repeat(each)) for each in (1, 3, 5, 16)] == [True, True, False, False]
    assert is_thin(np.r_[np.arange(100), [100] * 30]) and not is_thin(np.r_[np.arange(100), [100, 101] * 60])
