import pytest
from pydantic import ValidationError

from recbole_lcdr.records import RunRecord

STORED = {
    "model": "MF",
    "seed": 1230,
    "valid": {"ndcg@5": 0.44},
    "train_seconds": 0.02,
    "phases": {
        "phase two": {"losses": [0.5, 0.4], "scores": [None, 0.44], "best_epoch": 2, "seconds": 0.01, "finished": True}
    },
    "test": {"ndcg@5": 0.47},
    "test_unseen": {},
    "per_user": {"test": [1.0, 0.7]},
    "label": "MF",
    "identity": {"seed": None, "topk": [5], "learning_rate": 0.001, "shuffle_proxies": False},
}


def test_a_stored_record_is_written_back_unchanged():
    assert RunRecord.model_validate(STORED).as_json() == STORED


def test_changes_are_checked():
    record = RunRecord.model_validate(STORED)
    lists = {"k": 10, "like_rate": 0.5, "low": 0.4, "high": 0.6, "rows": 80}
    assert record.replace(test_lists=lists).test_lists.like_rate == 0.5
    with pytest.raises(ValidationError):
        record.replace(valid={"ndcg@5": float("nan")})
