"""What a verdict may rest on."""

import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from support import RAW_PATH, SMALL, fitted

from recbole_lcdr import compare, convert, train
from recbole_lcdr.evaluation.ranking import RowRanker
from recbole_lcdr.protocols.choice import load_split
from recbole_lcdr.settings.resolve import resolve_data

REMEMBERS = """
import torch
from recbole_lcdr import MF

class Remembers(MF):
    def forward(self, users, items):
        log, table = self.data.batch, torch.zeros(self.n_users, self.n_items)
        table[log.users, log.items] = 2 * log.labels - 1
        return super().forward(users, items) + 10 * table[users, items]
"""


def noise(rng, n_users, rows_each, n_items=60):
    items = rng.permuted(np.tile(np.arange(n_items), (n_users, 1)), axis=1)[:, :rows_each].ravel()
    users = np.arange(n_users).repeat(rows_each)
    return pd.DataFrame({"user": users, "item": items, "rating": rng.integers(2, size=len(users))})


@pytest.mark.parametrize("rows_each", [2, 15])
def test_remembered_rows_win_no_verdict(rows_each, tmp_path):
    rng = np.random.default_rng(0)
    randomized = noise(rng, 300, rows_each)
    log = pd.concat([randomized.sample(frac=0.6, random_state=0), noise(rng, 300, 10)])
    convert("noise", interactions=log.drop_duplicates(["user", "item"]), randomized=randomized)
    (tmp_path / "my.py").write_text(REMEMBERS)
    report = compare(dataset="noise", models="my.py:Remembers", epochs=2, seeds=3, workers=1, output_dir="out")
    on_all_pairs = report.runs.groupby("model")["test_ndcg@5" if rows_each > 5 else "test_pooled_auc"].mean()
    assert on_all_pairs["Remembers"] > on_all_pairs["MF"] + 0.15
    assert report.verdicts["Remembers"].outcome != "better"
    assert "better" not in str(report) + (tmp_path / "out/verdicts.csv").read_text()


def test_one_row_per_user_stops_and_judges_by_the_pooled_measure():
    thin = SMALL | {"sim_users": 1000, "sim_random_items": 1, "epochs": 30, "learning_rate": 0.003}
    result = train(**thin, model="MF")
    assert result.details["stopping_measure"] == "pooled_correlation" and "go by pooled_auc" in str(result)
    assert result.details["phases"]["phase two"]["best_epoch"] > 1
    assert result.test["pooled_auc"] > 0.55 and "pooled_auc" in result.details["reference"]
    report = compare(**thin, models="Random", seeds=4, workers=1)
    assert "Random is worse than MF: Pooled AUC" in str(report)


def test_a_pooled_phase_can_be_checkpointed():
    trainer, *_ = fitted("MF", load_split(resolve_data(SMALL | {"sim_random_items": 1})))
    assert trainer.stopping.name == "pooled_correlation"
    assert json.loads(json.dumps(asdict(trainer.method.phase_logs["phase two"])))["finished"]


def test_a_handful_of_random_rows_never_keeps_an_untrained_model():
    rng = np.random.default_rng(0)
    log = noise(rng, 100, 20)
    for number in range(5):
        convert(f"few{number}", interactions=log, randomized=noise(rng, 60, 1))
        assert train(dataset=f"few{number}", model="MF", epochs=15).details["phases"]["phase two"]["best_epoch"] > 3


@pytest.mark.coat
def test_on_coat_one_random_row_per_user_is_no_worse_than_none():
    coat = load_split(resolve_data({"dataset": "coat", "raw_path": RAW_PATH}))

    def frame(rows):
        return pd.DataFrame({"user": rows.users, "item": rows.items, "rating": rows.ratings})

    def ndcg(name, **bucket):
        convert(name, interactions=frame(coat.train), **bucket)
        scores = train(dataset=name, model="LCDR").model.score(coat.test.users, coat.test.items)
        return RowRanker(coat.test, 5).rank(scores).per_user("ndcg@5").mean()

    thin = frame(coat.randomized).groupby("user").sample(1, random_state=0)
    # Seeds alone move the figure by 0.01. Keeping the first epoch would give 0.43.
    assert ndcg("thin", randomized=thin) >= max(0.52, ndcg("none") - 0.01)


def test_a_run_says_when_it_is_no_better_than_popularity():
    result = train(**SMALL, model="Popularity")
    assert result.test == result.details["reference"]
    assert "Popularity is no better than the popularity list" in str(result)
    assert "no better" not in str(train(**SMALL, model="LCDRPlus"))
