import numpy as np
import pytest
from scipy import stats

from recbole_lcdr.evaluation.recovery import active_dimensions, mean_correlation
from recbole_lcdr.evaluation.statistics import judge, t_test


def test_a_clear_gain_wins_and_equal_methods_do_not_differ():
    rng = np.random.default_rng(0)
    baseline = rng.random((10, 167))
    method = baseline + 0.02 + rng.normal(0, 0.01, baseline.shape)
    assert (judge(method, baseline).outcome, judge(baseline, method).outcome) == ("better", "worse")
    same = judge(baseline, baseline)
    assert (same.outcome, same.low, same.high) == ("no difference", 0, 0)
    assert t_test(np.full(3, 0.5), np.full(3, 0.5)) == 1


@pytest.mark.parametrize(
    ("n_users", "n_seeds", "by_user", "by_seed", "n_comparisons"),
    [(100, 10, 0.2, 0.0, 1), (300, 3, 0.0, 0.05, 1), (12, 2, 0.2, 0.02, 1), (50, 5, 0.2, 0.0, 4)],
)
def test_equal_methods_are_told_apart_no_more_often_than_stated(n_users, n_seeds, by_user, by_seed, n_comparisons):
    rng = np.random.default_rng(0)

    def method():
        return (
            rng.normal(0, by_user, n_users)
            + rng.normal(0, by_seed, (n_seeds, 1))
            + rng.normal(0, 0.1, (n_seeds, n_users))
        )

    def any_claim():
        baseline = method()
        return any(
            judge(method(), baseline, 0.05, n_comparisons).outcome != "inconclusive" for _ in range(n_comparisons)
        )

    assert sum(any_claim() for _ in range(400)) <= stats.binom.ppf(0.95, 400, 0.05)


def test_with_one_seed_the_interval_is_the_paired_t_interval():
    method, baseline = np.random.default_rng(0).random((2, 1, 200))
    verdict, expected = judge(method, baseline), stats.ttest_rel(method[0], baseline[0]).confidence_interval()
    assert (verdict.low, verdict.high) == pytest.approx(tuple(expected), abs=0.003)


def test_the_users_said_to_be_needed_usually_settle_it():
    rng = np.random.default_rng(0)
    noise = rng.normal(0, 0.2, (1, 100))
    needed = judge(noise - noise.mean() + 0.025, 0 * noise).users_needed
    settled = [
        judge(rng.normal(0.025, noise.std(), (1, needed)), np.zeros((1, needed))).outcome == "better"
        for _ in range(100)
    ]
    assert 0.68 < np.mean(settled) < 0.92


def test_the_t_test_matches_scipy():
    first, second = np.random.default_rng(0).random((2, 10))
    assert t_test(first, second) == pytest.approx(stats.ttest_ind(first, second, equal_var=False).pvalue)


def test_recovery_ignores_order_sign_and_scale_but_not_mixing():
    truth = np.random.default_rng(0).normal(size=(5000, 2))
    assert mean_correlation(truth, np.c_[-3 * truth[:, 1], np.zeros(5000), truth[:, 0] + 7]) == pytest.approx(1)
    assert mean_correlation(truth, truth @ [[1, 1], [1, -1]]) == pytest.approx(0.5**0.5, abs=0.02)
    assert active_dimensions(np.c_[truth, truth[:, 0], np.ones(5000)]) == 2
