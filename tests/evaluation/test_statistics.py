import numpy as np
import pytest
from scipy import stats

from recbole_lcdr.evaluation.recovery import active_dimensions, mean_correlation
from recbole_lcdr.evaluation.statistics import Gaps, judge, judge_all, t_test
from recbole_lcdr.reports.wording import advice
from recbole_lcdr.settings.study import BEST


def compared(method, baseline, level=0.05):
    return judge([Gaps(method - baseline, np.arange(method.shape[1]))], level)


def among(tables, baseline):
    return judge_all(list(tables), baseline, lambda a, b, level: compared(tables[a], tables[b], level), 0.05)


def test_a_clear_gain_wins_and_equal_methods_do_not_differ():
    rng = np.random.default_rng(0)
    baseline = rng.random((10, 167))
    method = baseline + 0.02 + rng.normal(0, 0.01, baseline.shape)
    assert (compared(method, baseline).outcome, compared(baseline, method).outcome) == ("better", "worse")
    same = compared(baseline, baseline)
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
            compared(method(), baseline, 0.05 / n_comparisons).outcome != "inconclusive" for _ in range(n_comparisons)
        )

    assert sum(any_claim() for _ in range(400)) <= stats.binom.ppf(0.95, 400, 0.05)


def test_with_one_seed_the_interval_is_the_paired_t_interval():
    method, baseline = np.random.default_rng(0).random((2, 1, 200))
    verdict, expected = compared(method, baseline), stats.ttest_rel(method[0], baseline[0]).confidence_interval()
    assert (verdict.low, verdict.high) == pytest.approx(tuple(expected), abs=1e-12)


def test_the_users_said_to_be_needed_usually_settle_it():
    rng = np.random.default_rng(0)
    noise = rng.normal(0, 0.2, (1, 100))
    needed = round(100 * compared(noise - noise.mean() + 0.025, 0 * noise).users_factor)
    settled = [
        compared(rng.normal(0.025, noise.std(), (1, needed)), np.zeros((1, needed))).outcome == "better"
        for _ in range(100)
    ]
    assert 0.68 < np.mean(settled) < 0.92


def test_the_advice_names_what_limits_the_interval():
    by_user = np.random.default_rng(0).normal(0, 0.2, 2000)
    by_user -= by_user.mean()
    two_unlike_seeds = compared(by_user + np.array([[0.0], [0.024]]), 0)
    assert two_unlike_seeds.high - two_unlike_seeds.difference > 0.15
    assert "more seeds" in advice(two_unlike_seeds, 2000, "users") and "users" not in advice(
        two_unlike_seeds, 2000, "users"
    )
    assert "users would settle" in advice(compared(by_user + np.array([[0.005], [0.0051]]), 0), 2000, "users")


def test_the_best_of_equal_methods_wins_no_more_often_than_stated():
    rng, corrected, naive = np.random.default_rng(0), 0, 0
    for _ in range(150):
        tables = dict(zip("abcde", rng.normal(0, 0.2, (5, 1, 60)), strict=True))
        corrected += any(verdict.outcome != "inconclusive" for verdict in among(tables, BEST).values())
        best = max(tables, key=lambda name: tables[name].mean())
        naive += any(compared(table, tables[best]).outcome == "worse" for table in tables.values())
    assert corrected <= stats.binom.ppf(0.95, 150, 0.05) < naive


def test_against_the_best_a_method_must_beat_every_rival():
    noise = np.random.default_rng(0).normal(0, 0.05, (3, 1, 400))
    verdicts = among({"weak": noise[0], "fair": noise[1] + 0.05, "strong": noise[2] + 0.1}, BEST)
    assert {name: (verdict.outcome, verdict.baseline) for name, verdict in verdicts.items()} == {
        "weak": ("worse", "strong"),
        "fair": ("worse", "strong"),
        "strong": ("better", "fair"),
    }


@pytest.mark.parametrize(("n_splits", "by_split"), [(10, 0.0), (10, 0.05), (3, 0.01)])
def test_splits_that_share_users_are_not_counted_as_new_evidence(n_splits, by_split):
    rng, claims, naive = np.random.default_rng(0), 0, 0
    for _ in range(300):
        by_user = rng.normal(0, 0.2, 100)
        tested = [rng.permutation(100)[:70] for _ in range(n_splits)]
        splits = [Gaps(by_user[users] + rng.normal(rng.normal(0, by_split), 0.05, (1, 70)), users) for users in tested]
        claims += judge(splits, 0.05).outcome != "inconclusive"
        naive += stats.ttest_1samp([split.values.mean() for split in splits], 0).pvalue < 0.05
    assert claims <= stats.binom.ppf(0.95, 300, 0.05) < naive


def test_the_t_test_matches_scipy():
    first, second = np.random.default_rng(0).random((2, 10))
    assert t_test(first, second) == pytest.approx(stats.ttest_ind(first, second, equal_var=False).pvalue)


def test_recovery_ignores_order_sign_and_scale_but_not_mixing():
    truth = np.random.default_rng(0).normal(size=(5000, 2))
    assert mean_correlation(truth, np.c_[-3 * truth[:, 1], np.zeros(5000), truth[:, 0] + 7]) == pytest.approx(1)
    assert mean_correlation(truth, truth @ [[1, 1], [1, -1]]) == pytest.approx(0.5**0.5, abs=0.02)
    assert active_dimensions(np.c_[truth, truth[:, 0], np.ones(5000)]) == 2
