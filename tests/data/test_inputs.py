"""The tables and ids that come with a request."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from conversions import file_options, refusal, remedy, write
from support import ROOT

from recbole_lcdr.data import inputs
from recbole_lcdr.data.features import Feature, FeatureEncoder
from recbole_lcdr.data.inputs import Known, Scale

KNOWN = Known(pd.Index(["501", "502"]), pd.Index(["x", "y"]), {"user": "who", "item": "sku", "rating": "stars"})
STARS, CLICKS = Scale(4, 1, 5), Scale(1, 0, 1)


def history(scale, options=(), **columns):
    frame = pd.DataFrame({"who": "new", "sku": ["x", "y"], **columns})
    return inputs.read_history(frame, file_options(**dict(options)), KNOWN, scale)


@pytest.mark.parametrize(
    ("values", "known", "ids"),
    [
        (501.0, ["501"], ["501"]),
        (["501.0", 501, " 7 ", "9.0"], ["501"], ["501", "501", "7", "9"]),
        (np.full(200, 501.0), ["501"], ["501"] * 200),
        ([501, "501.0"], ["501.0", "502.0"], ["501.0", "501.0"]),
        (["1.0", "1"], ["1.0", "1.1", "1"], ["1.0", "1"]),
        ("501.0", ["501", "guest"], ["501.0"]),
        ([], ["501"], []),
    ],
)
def test_ids_in_a_request(values, known, ids):
    assert inputs.as_ids(values, pd.Index(known)).tolist() == ids


def test_empty_and_rounded_ids_are_refused():
    assert "empty" in refusal(inputs.as_ids, ["a", None])
    assert "rounded" in refusal(inputs.as_ids, 1234567890123456789.0, KNOWN.user_ids)


@pytest.mark.parametrize(
    ("columns", "ratings"),
    [
        ({"stars": [1, 1]}, [1, 1]),
        ({"liked": [True, False]}, [4, 1]),
        ({"stars": ["yes", "no"]}, [4, 1]),
        ({"clicked": [1, 0]}, [4, 1]),
        ({"date": ["2024-01-01", "2024-01-02"]}, [4, 4]),
    ],
)
def test_a_history_is_put_on_the_models_scale(columns, ratings):
    rows = history(STARS, **columns)
    assert rows["rating"].tolist() == ratings and ("time" in rows) == ("date" in columns)


@pytest.mark.parametrize(("scale", "ratings"), [(STARS, [2, 10]), (STARS, [0, 1]), (CLICKS, [1, 5])])
def test_a_history_on_another_scale_is_refused(scale, ratings):
    options = remedy(refusal(history, scale, rating=ratings), "rating_column")
    assert history(scale, options, rating=ratings)["rating"].tolist() == [scale.threshold] * 2


def test_a_history_of_events_need_not_hold_every_kind():
    rows = history(CLICKS, {"positive_values": "cart,purchase"}, event=["view", "cart"])
    assert rows["rating"].tolist() == [0, 1]


def test_new_users_get_the_codes_that_the_model_knows(caplog):
    features = [Feature("age", edges=[30.0]), Feature("city", ["Bonn"]), Feature("likes", ["a", "b", "c_d"], slots=2)]
    text = 'who,likes,city,age,more\nn1,b|a,bonn,41,x\nTotal,,,61,\nn2,c d,Rome,NA,x\nn3,a b,,20,x\nn4,"z, b",,,x\n'
    table = inputs.read_features(write("new.csv", text), "user", features, file_options(), KNOWN)
    assert table.index.tolist() == ["n1", "n2", "n3", "n4"] and "1 of totals" in caplog.text
    assert FeatureEncoder(features).encode(table).tolist() == [[3, 5, 8, 7], [1, 0, 9, 0], [2, 4, 7, 8], [1, 4, 8, 0]]


def test_candidates_for_everyone_or_for_each_user():
    for text in ("item_id\nx\nNew York\n", "id,price\nx,1\nNew York,2\n"):
        candidates = inputs.read_candidates(write("c.csv", text), file_options(), KNOWN)
        assert candidates.astype(str).to_dict("list") == {"item_id": ["x", "New York"]}
    assert inputs.read_candidates(write("c.csv", "sku\nx;\ny\n"), file_options(), KNOWN)["item_id"][0] == "x;"
    candidates = inputs.read_candidates(write("c.csv", "item_id,user_id\nx,501.0\n"), file_options(), KNOWN)
    assert candidates.astype(str).to_dict("list") == {"user_id": ["501"], "item_id": ["x"]}


def test_lists_come_best_first():
    def lists(text):
        return inputs.read_lists(write("l.csv", text), file_options(), KNOWN).to_numpy().tolist()

    ranked = "user_id,rank,item_id,score\n501,10,x,.1\n502,0,x,.2\n501,2,'=1+1,.3\n"
    assert lists(ranked) == [["501", 1, "=1+1"], ["501", 2, "x"], ["502", 1, "x"]]
    assert lists("user_id,item_id\n501,y\n501,x\n") == [["501", 1, "y"], ["501", 2, "x"]]
    assert "already has" in refusal(lists, ranked + "501,3,x,0\n")
    assert "already has" in refusal(lists, ranked + "501,2,y,0\n")


def test_randomised_rows_get_labels():
    def labels(threshold, options=(), **columns):
        frame = pd.DataFrame({"user": "a", "item": ["x", "y"], **columns})
        return inputs.read_randomized(frame, file_options(**dict(options)), Known(), threshold)["label"].tolist()

    assert labels(None, stars=[3, 5]) == labels(7, rating=[5, 8]) == labels(4, liked=[False, True]) == [0, 1]
    assert "--positive_threshold" in refusal(labels, None, rating=[5, 8])
    assert labels(Scale(3, 1, 5), stars=[2, 3]) == labels(STARS, click=[0, 1]) == [0, 1]
    assert "--positive_threshold" in refusal(labels, STARS, rating=[5, 8])
    assert "need a rating" in refusal(labels, None)
    assert "needs one column 'p'" in refusal(labels, None, {"propensity_column": "p"}, click=[0, 1])


def test_reading_needs_no_torch():
    code = "import sys, recbole_lcdr.data.inputs; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=False).returncode == 0
