import io
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from pandas.testing import assert_frame_equal
from support import EXAMPLE, SMALL, quick, read_example

from recbole_lcdr import convert, load, recommend, train
from recbole_lcdr.cli import main
from recbole_lcdr.errors import ConfigError, DataError, SavedModelError
from recbole_lcdr.nn.sparse import Bags
from recbole_lcdr.serving import recommender, store, top_k


@pytest.fixture
def model():
    files = {"interactions": "ratings", "randomized": "randomized", "users": "customers"}
    convert("shop", **{role: EXAMPLE / f"{name}.csv" for role, name in files.items()})
    return train(dataset="shop", **quick(output_dir="out")).model


@pytest.mark.parametrize("seed", range(20))
def test_top_k_matches_a_full_sort(seed, monkeypatch):
    monkeypatch.setattr(top_k, "_SCORES_PER_BLOCK", 1)
    torch.manual_seed(seed)
    n_items, k = int(torch.randint(1, 400, ())), [1, 3, 10, 1000][seed % 4]
    users, items, seen = (
        torch.randn(40, 5),
        torch.randn(n_items, 5),
        torch.rand(40, n_items) < torch.linspace(0, 1, 40)[:, None],
    )
    blocks = list(top_k.top_unseen(users, items, Bags.from_pairs(*seen.nonzero().T, 40, n_items), k))
    scores, chosen = (torch.cat([block[part] for block in blocks]) for part in (1, 2))
    expected = (users @ items.T).masked_fill(seen, -torch.inf).sort(descending=True)
    torch.testing.assert_close(scores, expected.values[:, :k])
    assert torch.equal(chosen[scores.isfinite()], expected.indices[:, :k][scores.isfinite()])


def test_a_model_stands_alone(model):
    before = model.recommend()
    shutil.move("out/model", "elsewhere")
    for folder in ("dataset", "out"):
        shutil.rmtree(folder)
    assert_frame_equal(recommend("elsewhere"), before)
    assert sorted(path.suffix for path in Path("elsewhere").iterdir()) == [".json", ".safetensors"]


def test_lists_hold_exactly_the_unseen_items_best_first(model):
    seen = set(read_example("ratings").query("customer == 'c400'")["sku"])  # This user has no randomised rows.
    lines = model.recommend("c400", k=10**6)
    assert set(lines["item_id"]) == set(model.item_ids) - seen and lines["score"].is_monotonic_decreasing
    assert lines["rank"].tolist() == list(range(1, len(lines) + 1))
    products = model.item_vectors().loc[lines["item_id"]] @ model.user_vectors().loc["c400"]
    np.testing.assert_allclose(products, lines["score"], atol=1e-6)
    assert model.recommend([]).empty


def test_streaming_in_small_chunks_changes_nothing(model, monkeypatch, capsys):
    whole = model.recommend()
    monkeypatch.setattr(top_k, "_SCORES_PER_BLOCK", 1)
    monkeypatch.setattr(recommender, "_LINES_PER_CHUNK", 500)
    assert max(map(len, model.stream())) < 700
    assert main(["recommend", "--model_dir=out"]) == 0
    assert_frame_equal(pd.read_csv(io.StringIO(capsys.readouterr().out)), whole, check_dtype=False, atol=1e-5)


def test_each_kind_of_user_gets_a_list(model, caplog):
    best = model.recommend("c001", k=2)["item_id"]
    history = pd.DataFrame(
        {"customer": ["c001", "new", "new", "lost"], "sku": [best[0], "SKU-01", "SKU-02", "gone"], "stars": 5}
    )
    users = pd.DataFrame({"customer": ["profile"], "region": ["moon"], "age": [None]})
    lines = model.recommend(["c001", "new", "profile", "lost", "nobody"], 80, history, users)
    first = lines.groupby("user_id", sort=False).first()
    assert first["source"].tolist() == ["trained", "history", "features", "popular", "popular"]
    assert first.loc["c001", "item_id"] == best[1]
    assert not {"SKU-01", "SKU-02"} & set(lines.query("user_id == 'new'")["item_id"])
    assert "1 history rows are ignored" in caplog.text
    assert set(model.recommend(history=history, users=users)["user_id"]) == {"c001", "new", "lost", "profile"}


@pytest.mark.parametrize("name", ["MF", "LCDR", "LCDRPlus"])
def test_a_trained_user_served_as_new_is_nearer_their_own_scores_than_the_average_user_is(name):
    convert("synthetic", **SMALL)
    served = train(**SMALL, **quick(name, epochs=3 if name == "LCDRPlus" else 30)).model
    log = pd.read_csv("dataset/synthetic/synthetic.inter", sep="\t", dtype=str)
    log["user_id:token"] = "new " + log["user_id:token"]
    pairs = pd.MultiIndex.from_product([served.user_ids, served.item_ids]).to_frame(False, ["user", "item"])
    own, average = (served.score(users, pairs["item"]) for users in (pairs["user"], ["nobody"] * len(pairs)))
    as_new = served.score("new " + pairs["user"], pairs["item"], history=log)
    # Only the order of a user's unseen items is ever served.
    is_unseen = ~("new " + pairs["user"] + " " + pairs["item"]).isin(log["user_id:token"] + " " + log["item_id:token"])
    errors = pd.DataFrame({"as new": as_new - own, "average": average - own})[is_unseen].groupby(pairs["user"]).var()
    assert errors["as new"].mean() < 0.6 * errors["average"].mean()


def test_bad_requests_are_refused(model):
    with pytest.raises(DataError, match="not in the model"):
        model.score(["c001"], ["nothing"])
    with pytest.raises(DataError, match="needs one column 'age'"):
        model.recommend(users=pd.DataFrame({"customer": ["x"], "region": ["north"]}))
    with pytest.raises(ConfigError, match="k is 0"):
        model.recommend(k=0)


@pytest.mark.parametrize("pattern", ["*.safetensors", "model.json"])
def test_a_truncated_file_is_a_clear_error(model, pattern):
    [file] = Path("out/model").glob(pattern)
    file.write_bytes(file.read_bytes()[:-40])
    with pytest.raises(SavedModelError, match="damaged"):
        load("out")


def test_a_newer_model_is_a_clear_error(model):
    index = Path("out/model/model.json")
    index.write_text(json.dumps(json.loads(index.read_text()) | {"format": 99}))
    with pytest.raises(SavedModelError, match="newer"):
        load("out")


def test_a_failed_save_leaves_the_old_model(model, monkeypatch):
    other = train(dataset="shop", **quick("MF")).model

    def disk_full(*_):
        raise OSError("no space left")

    with monkeypatch.context() as patch:
        patch.setattr(store, "write_json", disk_full)
        with pytest.raises(OSError, match="no space"):
            other.save("out/model")
    assert_frame_equal(load("out").recommend(), model.recommend())
    other.save("out/model")
    assert load("out").name == "MF" and len(list(Path("out/model").iterdir())) == 2


def test_formulas_stay_text_in_csv_output(capsys):
    ids = ["=1+1", "+x", "-2+3", "@a", "-5"]
    convert("odd", interactions=pd.DataFrame({"user": ids, "item": ids, "click": [1, 0, 1, 0, 1]}))
    assert set(train(dataset="odd", **quick("MF", output_dir="out")).model.recommend()["item_id"]) == set(ids)
    for extra, expected in (([], {"'=1+1", "'+x", "'-2+3", "'@a", "-5"}), (["--spreadsheet_safe=false"], set(ids))):
        main(["recommend", "--model_dir=out", *extra])
        lines = pd.read_csv(io.StringIO(capsys.readouterr().out), dtype=str)
        assert set(lines["user_id"]) == set(lines["item_id"]) == expected


def test_a_recbole_model_trains_but_says_that_it_cannot_serve():
    result = train(**SMALL, **quick("BPR"))
    with pytest.raises(SavedModelError, match="plain RecBole model"):
        load(result.output_dir)
