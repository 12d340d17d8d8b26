import numpy as np
import pytest
from scipy import stats

from recbole_lcdr.evaluation.like_rate import LikeRate, Lists, ShownRows, judge_lists
from recbole_lcdr.evaluation.support import Support

N_ITEMS, K = 50, 10
QUALITY = np.linspace(1, -1, N_ITEMS)
DESIGNS = {"uniform": 200, "one row per user": 600, "skewed propensities": 400}  # And their numbers of users.


def chances(rng, n_users, quality=QUALITY):
    """Each user's chance to like each item. Some users like everything, so a user's rows are not independent."""
    return 1 / (1 + np.exp(0.8 - rng.normal(0, 1, (n_users, 1)) - quality))


def top(scores):
    return Lists(np.arange(len(scores)).repeat(K), np.argpartition(-scores, K)[:, :K].ravel())


def world(rng, n_users):
    return chances(rng, n_users), top(QUALITY + rng.normal(size=(n_users, N_ITEMS)))


def show(rng, liking, design):
    if design == "one row per user":
        propensities, is_shown = None, np.arange(N_ITEMS) == rng.integers(N_ITEMS, size=(len(liking), 1))
    elif design == "uniform":
        propensities, is_shown = None, rng.random(liking.shape) < 0.25
    else:
        # The old policy favours what users like, and its chances span two orders of magnitude.
        table = (0.1 * np.exp(rng.normal(size=liking.shape) + 3 * (liking - 0.4))).clip(0.005, 0.9)
        is_shown = rng.random(liking.shape) < table
        propensities = table[is_shown]
    return ShownRows(*is_shown.nonzero(), rng.random(is_shown.sum()) < liking[is_shown], propensities)


def estimate(rows, lists):
    return LikeRate.of(rows.within(lists))


def coverage(design, repeats):
    rng = np.random.default_rng(0)
    liking, lists = world(rng, 10_000)
    truth, covered = liking[lists.users, lists.items].mean(), 0
    for _ in range(repeats):
        users = rng.integers(len(liking), size=DESIGNS[design])
        theirs = Lists(np.arange(len(users)).repeat(K), lists.items.reshape(-1, K)[users].ravel())
        low, high = estimate(show(rng, liking[users], design), theirs).interval()
        covered += low <= truth <= high
    return covered / repeats


def false_verdicts(design, spread, repeats):
    """The share of verdicts on two equally good lists, which differ by ``spread``, that call one better."""
    rng, claims = np.random.default_rng(0), 0
    for _ in range(repeats):
        liking = chances(rng, DESIGNS[design])
        shared, rows = QUALITY + rng.normal(size=liking.shape), show(rng, liking, design)
        first, second = (estimate(rows, top(shared + rng.normal(0, spread, liking.shape))) for _ in range(2))
        claims += judge_lists(first, second, 0.05).outcome in ("better", "worse")
    return claims / repeats


def test_a_case_worked_by_hand():
    users, items, labels = np.array([[0, 0, 1, 1, 2], [1, 2, 1, 3, 3], [1, 0, 1, 0, 0]])
    lists = Lists(np.array([0, 0, 1, 2]), np.array([1, 2, 3, 1]))
    plain = estimate(ShownRows(users, items, labels), lists)
    assert (plain.value, plain.rows, plain.effective_rows) == pytest.approx((1 / 3, 3, 3))
    weighted = estimate(ShownRows(users, items, labels, np.array([0.1, 0.5, 0.2, 0.25, 0.2])), lists)
    assert (weighted.value, weighted.effective_rows) == pytest.approx((10 / 16, 16**2 / 120))
    assert estimate(ShownRows(users, items, labels), Lists(np.array([2]), np.array([1]))) is None


def test_with_one_row_per_user_the_interval_is_wilsons():
    rate = LikeRate.of(ShownRows(np.arange(500), np.zeros(500, int), np.arange(500) < 60))
    assert rate.interval() == pytest.approx(tuple(stats.binomtest(60, 500).proportion_ci(method="wilson")), abs=2e-4)


@pytest.mark.parametrize("design", DESIGNS)
def test_the_interval_covers_the_truth_as_often_as_stated(design):
    assert 0.93 <= coverage(design, 800) <= 0.97


@pytest.mark.parametrize("spread", [0.03, 1])
@pytest.mark.parametrize("design", DESIGNS)
def test_equal_lists_are_called_different_no_more_often_than_stated(design, spread):
    assert 200 * false_verdicts(design, spread, 200) <= stats.binom.ppf(0.95, 200, 0.05)


def test_a_better_list_wins_and_a_copy_does_not_differ():
    rng = np.random.default_rng(0)
    liking, lists = world(rng, 400)
    rows = show(rng, liking, "uniform")
    good, blind = estimate(rows, lists), estimate(rows, top(rng.random(liking.shape)))
    outcomes = [judge_lists(*pair, 0.05).outcome for pair in ((good, blind), (blind, good), (good, good))]
    assert outcomes == ["better", "worse", "no difference"]


def test_a_few_rows_that_all_agree_prove_nothing():
    liked, disliked = (LikeRate.of(ShownRows(np.arange(2), np.zeros(2, int), np.full(2, label))) for label in (1, 0))
    assert liked.interval()[0] < 0.2 and judge_lists(liked, disliked, 0.05).outcome == "inconclusive"


@pytest.mark.parametrize("design", DESIGNS)
def test_lists_that_the_rows_cannot_judge_are_told_from_those_that_they_can(design):
    rng = np.random.default_rng(0)
    liking, lists = world(rng, DESIGNS[design])
    rows = show(rng, liking, design)
    fair = Support.of(rows, lists)
    assert not fair.lacks_items and not fair.falls_below(0.5)
    assert Support.of(rows[rows.items >= 10], lists).lacks_items
    scores = rng.random(liking.shape)
    scores[rows.users, rows.items] = -1
    assert Support.of(rows, top(scores)).falls_below(0.25)


def test_items_that_few_rows_miss_by_chance_do_not_disqualify_a_list():
    rng = np.random.default_rng(0)
    places = rng.integers(5000, size=(2000, K))
    rows = ShownRows(np.arange(2000), places[:, 0], rng.random(2000) < 0.3, np.full(2000, 1 / K))
    support = Support.of(rows, Lists(np.arange(2000).repeat(K), places.ravel()))
    assert support.unshown > 0.5 and not support.lacks_items


def test_the_rows_that_the_guide_asks_for_find_the_gain():
    rng, users, found = np.random.default_rng(0), np.arange(660), 0
    first, second = (Lists(users.repeat(K), np.tile(np.arange(K) + start, len(users))) for start in (0, K))
    for _ in range(200):
        items = rng.integers(2 * K, size=len(users))
        rows = ShownRows(users, items, rng.random(len(users)) < np.where(items < K, 0.35, 0.25))
        found += judge_lists(estimate(rows, first), estimate(rows, second), 0.05).outcome == "better"
    assert 0.72 < found / 200 < 0.88
