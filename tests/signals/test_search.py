"""The judges, the search and the scorer, on logs with a planted answer."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from planted import clubs, histories, random_histories, walks
from support import ROOT

from recbole_lcdr.principal import PrincipalFeatures
from recbole_lcdr.scoring import all_scores
from recbole_lcdr.signals import contests
from recbole_lcdr.signals.catalogue_judge import CatalogueJudge
from recbole_lcdr.signals.catalogue_search import CatalogueSearch
from recbole_lcdr.signals.correction import Corrector
from recbole_lcdr.signals.log import Log
from recbole_lcdr.signals.ratings import Scale
from recbole_lcdr.signals.scorer import BlendedScorer
from recbole_lcdr.signals.shown_judge import ShownJudge
from recbole_lcdr.signals.shown_search import ShownSearch
from recbole_lcdr.signals.simple import ItemStatistics, LoggedRatings
from recbole_lcdr.signals.workshop import Materials, Options

pytestmark = pytest.mark.filterwarnings("error")
OPTIONS = Options(4, 2, *[True] * 6)


def materials(log):
    return Materials(log, np.zeros((log.n_items, 0), np.float32), None, None)


def searched(rows, n_items):
    """A finished search that is validated on each user's last two pairs."""
    log = Log.of(rows, n_items)
    search = CatalogueSearch(materials(log.where(log.later >= 2)), OPTIONS, log.where(log.later < 2))
    search.finish()
    return search


def scores_of(scorer, rows):
    return all_scores(scorer.profiles(rows), scorer.items)


def both_scorers(rows, valid, n_items):
    """With every signal that needs no torch."""
    features = np.random.default_rng(0).standard_normal((n_items, 2), np.float32)
    proxies = PrincipalFeatures.fit(rows.proxies, 4, 3) if rows.proxies.size else None
    made = Materials(Log.of(rows, n_items), features, proxies, None)
    for search in CatalogueSearch(made, OPTIONS, Log.of(valid, n_items)), ShownSearch(made, OPTIONS, valid, True, 3, 0):
        search.judge.evidence = lambda studies: float(len(studies))  # Accepts whatever is new.
        search.finish()
        yield search.scorer()


def test_it_finds_what_comes_next():
    scorer = searched(walks(0), 60).scorer()
    forwards, backwards = (histories([0] * 4, [20, 21, 22, 23], times=times) for times in ([1, 2, 3, 4], [4, 3, 2, 1]))
    scores = scores_of(scorer, forwards)[0]
    scores[20:24] = -np.inf
    assert set(np.argsort(-scores)[:2]) == {24, 25}
    assert scores_of(scorer, backwards)[0, 25] < scores[25]


def test_three_items_make_a_list_personal_and_useless_signals_are_dropped():
    rows = clubs(0)
    search = searched(replace(rows, times=np.random.default_rng(0).random(len(rows.users))), 120)
    scores = scores_of(search.scorer(), histories([0, 0, 0, 1, 1, 1], [0, 6, 12, 1, 7, 13]))
    assert (np.argsort(-scores)[:, :10] % 6 == [[0], [1]]).all()
    assert not search.offer("noise", lambda _: two_columns(120))
    assert "noise" not in search.scorer().signals


@pytest.mark.parametrize("seed", range(3))
def test_a_profile_depends_on_the_history_alone_and_survives_saving(seed):
    rows, some = random_histories(seed), np.array([7, 29, 3])
    for scorer in both_scorers(rows, random_histories(seed + 9, n_rows=1000), 20):
        everyone, loaded = scores_of(scorer, rows), BlendedScorer.from_arrays(scorer.arrays())
        theirs = rows.of_users(some)
        shuffled = theirs.of_rows(np.random.default_rng(seed).permutation(len(theirs.users)))
        assert everyone.std(axis=1).min() > 0
        assert_allclose(scores_of(loaded, shuffled), everyone[some], atol=1e-4)
        assert all(array.dtype != object for array in scorer.arrays().values())


def test_a_refit_may_meet_roles_that_the_search_did_not():
    rows = clubs(0)
    search, repeated = searched(rows, 120), rows.of_rows(np.tile(np.arange(len(rows.users)), 2))
    refitted = search.remade(materials(Log.of(repeated, 120)), search.scorer())
    assert "repeated" in refitted.signals["liked links"].roles
    assert (scores_of(refitted, repeated).argmax(axis=1) % 6 == np.arange(240) % 6).all()


@pytest.mark.parametrize("seed", range(40))
def test_any_tiny_log_gives_finite_scores(seed):
    rng = np.random.default_rng(seed)
    n_users, n_items = rng.integers(1, 6, 2)

    def rows(size):
        ratings = rng.integers(*[(1, 6), (5, 6), (1, 2), (4, 6)][seed % 4], size)
        times = None if seed % 3 else rng.choice([0, 1, np.nan], size)
        return histories(rng.integers(n_users, size=size), rng.integers(n_items, size=size), ratings, times, n_users)

    log = rows(rng.integers(1, 15))
    for scorer in both_scorers(log, rows(rng.integers(4)), n_items):
        assert np.isfinite(scores_of(scorer, log)).all() and np.isfinite(scores_of(scorer, rows(0))).all()


def test_loading_and_folding_in_need_no_torch(tmp_path):
    np.savez(tmp_path / "scorer.npz", **searched(walks(0, n_users=50), 60).scorer().arrays())
    script = f"""
import sys; sys.path[:0] = {[str(ROOT), str(ROOT / "tests")]}
import numpy, planted
from recbole_lcdr.signals.scorer import BlendedScorer
BlendedScorer.from_arrays(numpy.load("scorer.npz")).profiles(planted.walks(1))
assert not {{"torch", "recbole"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def two_columns(n_items, seed=0):
    return ItemStatistics(np.random.default_rng(seed).standard_normal((n_items, 2), np.float32), ("a", "b"))


def test_the_softmax_recovers_the_weights_that_chose_the_likes():
    rng, signal, users = np.random.default_rng(0), two_columns(80), np.arange(2000)
    utilities = signal.vectors @ [1.0, -0.5] + rng.gumbel(size=(2000, 80))
    log, likes = histories(users, users * 0), histories(users, 1 + utilities[:, 1:].argmax(axis=1))
    judge = CatalogueJudge(Log.of(log, 80), Log.of(likes, 80))
    studies = [judge.study("planted", signal)]
    judge.renew_candidates(studies)
    assert_allclose(judge.scorer(studies).profiles(log).vectors[0], [1.0, -0.5], atol=0.12)


def test_least_squares_is_chosen_where_it_ranks_better(monkeypatch):
    table = np.random.default_rng(0).standard_normal((2, 300, 40), np.float32)
    wins = (table[0] - 0.5 * table[1] > 1).astype(np.float32)
    contest = contests.Contests(np.arange(300), wins, np.ones(wins.shape, bool), wins)
    monkeypatch.setattr(contests, "softmax_fit", lambda *_: (np.array([0.0, 2.0]), 0.0))
    assert_allclose(contests.best_weights([table], [contest], np.zeros(2)), np.array([2, -1]) / 1.25**0.5, atol=0.06)


def shown_weights(log, valid, signal):
    judge = ShownJudge(Log.of(log, 50), valid, graded=True, are_randomised=True)
    judge.logged = LoggedRatings(50, Scale.of(Log.of(log, 50)), 1.0)
    scorer = judge.scorer([judge.study("planted", signal)])
    return np.array([scorer.blend.weights[f"planted: {name}"].empty for name in "ab"]), scorer


def rated_by(signal, users, items, rng):
    generosity = np.random.default_rng(1).normal(size=3000)[users]
    ratings = 3 + signal.vectors[items] @ [0.8, -0.4] + generosity + rng.normal(size=len(users))
    return histories(users, items, ratings, n_users=3000)


def test_one_row_for_each_user_is_enough_to_weigh_signals():
    rng, signal, users = np.random.default_rng(0), two_columns(50), np.arange(3000)
    log, valid = (rated_by(signal, users, rng.integers(*span, 3000), rng) for span in ((0, 5), (5, 50)))
    weights = shown_weights(log, valid, signal)[0]
    assert weights[0] > 0.2 and weights[1] / weights[0] == pytest.approx(-0.5, abs=0.1)


def test_rows_that_repeat_the_log_change_nothing_for_unseen_pairs():
    rng, signal, users = np.random.default_rng(0), two_columns(50), np.repeat(np.arange(300), 4)
    log, fresh = (rated_by(signal, users, rng.integers(*span, 1200), rng) for span in ((0, 25), (25, 50)))
    log = replace(log, ratings=6 - log.ratings, labels=1 - log.labels)  # Repeats would pull the weights around.
    columns = (np.r_[getattr(fresh, name), getattr(log, name)] for name in ("users", "items", "ratings"))
    weights, scorer = shown_weights(log, histories(*columns, n_users=3000), signal)
    assert_allclose(weights, shown_weights(log, fresh, signal)[0], rtol=0.01)
    assert np.corrcoef(scores_of(scorer, log)[log.users, log.items], log.ratings)[0, 1] > 0.6


@pytest.mark.parametrize("seed", range(3))
def test_the_correction_finds_planted_offsets_and_none_in_noise(seed):
    rng, log = np.random.default_rng(seed), Log.of(random_histories(seed, 200, 40, 2000), 40)
    descriptors, users, items = rng.normal(size=(40, 3)), rng.integers(200, size=8000), rng.integers(39, size=8000)
    corrector, noise = Corrector(log, descriptors, None), rng.normal(size=8000)
    offsets = 0.5 * descriptors[:, 0] + 0.2 * rng.normal(size=40)
    offsets -= offsets.mean()
    found = corrector.pair_scores(corrector.fit(users, items, offsets[items] + noise), np.zeros(40, int), np.arange(40))
    assert np.abs(found - offsets)[:39].mean() < 0.1
    assert found[39] == pytest.approx(0.5 * (descriptors[39, 0] - descriptors[:, 0].mean()), abs=0.25)  # It has no row.
    assert np.abs(corrector.pair_scores(corrector.fit(users, items, noise), users, items)).mean() < 0.03
