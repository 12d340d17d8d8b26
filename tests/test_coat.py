"""The real Coat data."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import ndcg_score
from support import RAW_PATH

from recbole_lcdr import train
from recbole_lcdr.protocols.audit import audit
from recbole_lcdr.protocols.choice import load_split
from recbole_lcdr.settings.resolve import resolve_data

pytestmark = pytest.mark.coat


def test_the_split_is_the_reference_split():
    split = load_split(resolve_data({"dataset": "coat", "raw_path": RAW_PATH}))
    valid_users = split.catalog.user_ids[np.unique(split.valid.users) - 1].astype(int).sort_values()
    assert (len(valid_users), list(valid_users[:6])) == (87, [0, 3, 4, 10, 14, 16])
    assert (len(split.train), len(split.test), split.test.labels.sum()) == (6960, 3248, 627)
    assert audit(split)["matches_paper"]


def test_lcdr_is_far_above_popularity_when_rescored_by_another_library():
    result = train(dataset="coat", raw_path=RAW_PATH)
    users = [rows for _, rows in pd.read_csv(result.output_dir / "scores.csv").groupby("user_id") if rows.label.any()]
    assert len(users) == 167
    assert np.mean([ndcg_score([rows.label], [rows.score], k=5) for rows in users]) == pytest.approx(
        result.test["ndcg@5"]
    )
    assert result.test["ndcg@5"] > train(dataset="coat", model="Popularity").test["ndcg@5"] + 0.08
    assert "paper       ndcg@5 0.5973" in str(result)
