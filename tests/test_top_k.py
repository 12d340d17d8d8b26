import numpy as np
import pytest
from scipy.sparse import csr_array

from recbole_lcdr import scoring, top_k
from recbole_lcdr.scoring import ItemProfiles, UserProfiles, pair_scores


def random_model(rng, n_users, n_items, has_links):
    """Profiles, and their scores by dense float64 algebra. Some items are far longer, so that bounds can prune."""
    lengths = rng.lognormal(0, rng.choice([0, 1]), (n_items, 1))
    users = (rng.normal(size=(n_users, 5)) * rng.lognormal(0, 0.5, (n_users, 1)) + rng.normal(size=5)).astype("f4")
    items = (rng.normal(size=(n_items, 5)) * lengths + rng.normal(size=5)).astype("f4")
    scores = users.astype(float) @ items.T
    if not has_links:
        return UserProfiles(users), ItemProfiles(items), scores
    sources, links = (
        (rng.normal(size=shape) * (rng.random(shape) < 0.3)).astype("f4") for shape in ((n_users, 9), (9, n_items))
    )
    return UserProfiles(users, csr_array(sources)), ItemProfiles(items, csr_array(links)), scores + sources @ links


@pytest.mark.parametrize("seed", range(48))
def test_top_k_matches_a_full_sort(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    if seed % 2:
        for name in ("_CACHED_SCORES", "_SCORES_FOR_THREADS", "_USERS_FOR_PRUNING"):
            monkeypatch.setattr(top_k, name, 1)
        monkeypatch.setattr(top_k, "_USERS_PER_PRODUCT", 33)
    n_users, n_items, k = rng.choice([1, 40, 300]), rng.choice([1, 7, 401, 1999]), rng.choice([1, 3, 10, 5000])
    users, items, scores = random_model(rng, n_users, n_items, has_links=seed % 3 == 0)
    is_hidden = rng.random(scores.shape) < np.linspace(0, 1, n_users)[:, None] ** 4
    scores[is_hidden] = -np.inf
    best = top_k.top_k(users, items, csr_array(is_hidden), k, n_threads=rng.choice([1, 3]).item())
    np.testing.assert_allclose(best.scores, -np.sort(-scores)[:, :k], atol=1e-4)
    is_item = np.isfinite(best.scores)
    np.testing.assert_allclose(np.take_along_axis(scores, best.items, 1)[is_item], best.scores[is_item], atol=1e-4)
    assert all(len(set(row[kept])) == kept.sum() for row, kept in zip(best.items, is_item, strict=True))


@pytest.mark.parametrize("seed", range(10))
def test_bounds_spare_scores_and_lose_no_item(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    users = rng.normal(1, 1, (300, 4)).astype("f4")
    items = (rng.normal(size=(3000, 4)) * rng.lognormal(0, 0.5, (3000, 1))).astype("f4")
    is_hidden, scored = rng.random((300, 3000)) < 0.3, []

    def counted(users, items, out):
        scored.append(out.size)
        return scoring.all_scores(users, items, out)

    monkeypatch.setattr(top_k, "all_scores", counted)
    best = top_k.top_k(UserProfiles(users), ItemProfiles(items), csr_array(is_hidden), 10)
    np.testing.assert_allclose(best.scores, -np.sort(-np.where(is_hidden, -np.inf, users @ items.T))[:, :10], atol=1e-4)
    assert sum(scored) < is_hidden.size / 2


@pytest.mark.parametrize("seed", range(6))
def test_pair_scores_match_the_dense_product(seed, monkeypatch):
    monkeypatch.setattr(scoring, "_SCORES_PER_BLOCK", 20 * seed)
    monkeypatch.setattr(scoring, "_PAIRS_PER_CHUNK", 7)
    rng = np.random.default_rng(seed)
    users, items, scores = random_model(rng, 50, 20, has_links=seed > 0)
    pairs = rng.integers(50, size=60), rng.integers(20, size=60)
    np.testing.assert_allclose(pair_scores(users, items, *pairs), scores[pairs], atol=1e-4)
