import math
from dataclasses import dataclass

import numpy as np
import pytest
import torch
from sklearn.metrics import mean_absolute_error, mean_squared_error, ndcg_score, roc_auc_score

from recbole_lcdr.data.rows import Rows
from recbole_lcdr.errors import DataError
from recbole_lcdr.evaluation.judge import Judge
from recbole_lcdr.protocols.split import Task
from recbole_lcdr.scoring import ItemProfiles, UserProfiles
from recbole_lcdr.settings.resolve import resolve
from recbole_lcdr.settings.run import ITEM_METRICS, RANKING_METRICS


def rows_of(users, labels, items=None):
    labels = np.array(labels, np.float32)
    return Rows(np.array(users), np.arange(1, len(users) + 1) if items is None else items, labels, labels)


@dataclass
class TableScores:
    """Scores from a [users, items] table, with the padding row and column."""

    table: np.ndarray
    has_profiles: bool = False
    predicts_label: bool = True

    def of_pairs(self, users, items):
        return self.table[users, items]

    def of_all_items(self, users):
        return torch.tensor(self.table[users])

    def profiles(self, users):
        identity = np.eye(self.table.shape[1], dtype=np.float32)
        return (UserProfiles(self.table[users]), ItemProfiles(identity[1:])) if self.has_profiles else None


def judge(task, k, n_items):
    return Judge(task, resolve({"topk": k, "valid_metric": f"ndcg@{k}"}).run, np.arange(n_items + 1))


def measured(rows, scores, k, predicts_label=True):
    own_rows = judge(Task(rows, "shown", rows[:0]), k, rows.items.max())
    return own_rows.measure(TableScores(None, predicts_label=predicts_label), np.array(scores, np.float32))


def measure(rows, scores, metrics=("ndcg", "recall"), k=5):
    return measured(rows, scores, k).figures(metrics)


def random_rows(seed):
    rng = np.random.default_rng(seed)
    return rows_of(rng.integers(1, 30, 200), rng.random(200) < 0.3), rng.normal(size=200).astype(np.float32), rng


def test_a_case_worked_by_hand():
    figures = measure(rows_of([1, 1, 1], [0, 1, 1]), [0.9, 0.8, 0.1], k=2)
    assert figures == pytest.approx({"ndcg@2": 0.3869, "recall@2": 0.5}, abs=5e-5)


@pytest.mark.parametrize("seed", range(25))
def test_metrics_match_brute_force(seed):
    rows, scores, rng = random_rows(seed)
    k, expected, popularity = int(rng.integers(1, 8)), {name: [] for name in RANKING_METRICS}, []
    for user in np.unique(rows.users[rows.labels > 0]):
        order = np.argsort(-scores[rows.users == user])
        labels = rows.labels[rows.users == user][order]
        hits, total = [rank for rank, label in enumerate(labels[:k], 1) if label], int(labels.sum())
        ideal = sum(1 / math.log2(rank + 1) for rank in range(1, min(k, total) + 1))
        expected["ndcg"].append(sum(1 / math.log2(rank + 1) for rank in hits) / ideal)
        expected["recall"].append(len(hits) / total)
        expected["precision"].append(len(hits) / k)
        expected["hit"].append(bool(hits))
        expected["mrr"].append(1 / hits[0] if hits else 0)
        expected["map"].append(sum(n / rank for n, rank in enumerate(hits, 1)) / min(k, total))
        if len(labels) >= k:
            popularity.append(rows.items[rows.users == user][order][:k].mean())
    measurement = measured(rows, scores, k)
    figures = measurement.figures(RANKING_METRICS + ITEM_METRICS)
    for name, values in expected.items():
        assert figures[f"{name}@{k}"] == pytest.approx(np.mean(values), abs=1e-12)
        assert measurement.ranking.per_user(f"{name}@{k}") == pytest.approx(np.array(values, float))
    assert figures[f"averagepopularity@{k}"] == pytest.approx(np.mean(popularity))
    assert figures[f"itemcoverage@{k}"] == pytest.approx(k * len(popularity) / 200)


@pytest.mark.parametrize("seed", range(10))
def test_auc_matches_scikit_learn_even_with_ties(seed):
    rows, scores, _ = random_rows(seed)
    scores = scores.round()
    mixed = [own for user in np.unique(rows.users) if np.ptp(rows.labels[own := rows.users == user])]
    per_user = [roc_auc_score(rows.labels[own], scores[own]) for own in mixed]
    gauc = np.average(per_user, weights=[rows.labels[own].sum() for own in mixed])
    assert measure(rows, scores, ["auc", "gauc"]) == pytest.approx(
        {"auc": roc_auc_score(rows.labels, scores), "gauc": gauc}
    )


@pytest.mark.parametrize("seed", range(10))
def test_tied_metrics_ignore_row_order(seed):
    rows, scores, rng = random_rows(seed)
    order = rng.permutation(len(rows))
    assert measure(rows, scores.round()) == measure(rows[order], scores.round()[order])


@pytest.mark.parametrize("repeated_pairs", [False, True])
@pytest.mark.parametrize("labels", [[1, 1] + [0] * 8, [0] * 8 + [1, 1]])
def test_equal_scores_are_at_chance(labels, repeated_pairs):
    items = np.ones(20_000, int) if repeated_pairs else np.tile(np.arange(1, 11), 2000)
    rows = rows_of(np.repeat(np.arange(1, 2001), 10), labels * 2000, items)
    assert measure(rows, np.zeros(len(rows)))["recall@5"] == pytest.approx(0.5, abs=0.025)


def test_users_without_a_positive_are_left_out():
    assert measure(rows_of([1, 1, 2, 2], [1, 0, 0, 0]), [2, 1, 2, 1]) == {"ndcg@5": 1, "recall@5": 1}
    with pytest.raises(DataError, match="no evaluated user has a positive"):
        measure(rows_of([1, 2], [0, 0]), [1, 2])


def test_errors_match_scikit_learn_and_are_left_out_for_a_score_that_is_no_prediction():
    rows, scores, _ = random_rows(0)
    squared, absolute = mean_squared_error(rows.labels, scores), mean_absolute_error(rows.labels, scores)
    expected = {"mse": squared, "mae": absolute, "rmse": squared**0.5}
    assert measure(rows, scores, list(expected)) == pytest.approx(expected)
    assert list(measured(rows, scores, 5, predicts_label=False).figures(["ndcg", "mse"])) == ["ndcg@5"]


@pytest.mark.parametrize("has_profiles", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_the_whole_catalogue_matches_scikit_learn(seed, has_profiles, monkeypatch):
    monkeypatch.setattr("recbole_lcdr.evaluation.catalogue._SCORES_PER_BLOCK", 100)
    rng, n_items, k = np.random.default_rng(seed), 25, [3, 10, 40][seed % 3]
    rows, hidden = (
        rows_of(rng.integers(1, 20, size), rng.random(size) < 0.6, rng.integers(1, n_items + 1, size))
        for size in (80, 150)
    )
    table, ndcgs, aucs, weights = rng.normal(size=(20, n_items + 1)).astype(np.float32), [], [], []
    for user in np.unique(rows.users[rows.labels > 0]):
        liked = set(rows.items[(rows.users == user) & (rows.labels > 0)])
        candidates = sorted(set(range(1, n_items + 1)) - (set(hidden.items[hidden.users == user]) - liked))
        truth, scores = [item in liked for item in candidates], table[user, candidates]
        ndcgs.append(ndcg_score([truth], [scores], k=k))
        aucs.append(roc_auc_score(truth, scores))
        weights.append(len(liked))
    measurement = judge(Task(rows, "catalogue", hidden), k, n_items).measure(TableScores(table, has_profiles))
    assert measurement.ranking.per_user(f"ndcg@{k}") == pytest.approx(ndcgs)
    expected = {f"ndcg@{k}": np.mean(ndcgs), "gauc": np.average(aucs, weights=weights)}
    assert measurement.figures(["ndcg", "gauc"]) == pytest.approx(expected)
