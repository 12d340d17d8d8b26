import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from support import EXAMPLE, ROOT, quick, read_example

from recbole_lcdr import convert, load, recommend, train
from recbole_lcdr.cli import main
from recbole_lcdr.errors import ConfigError, DataError
from recbole_lcdr.serving import recommender

NEW_ITEMS = pd.DataFrame({"sku": ["SKU-01", "kite", "ball"], "category": ["toys", "toys", "sport"], "price": 12.0})


def rows_of(*names):
    return pd.concat(map(read_example, names)).rename(columns={"customer": "user_id", "sku": "item_id"})


def pairs(frame):
    return set(zip(frame["user_id"], frame["item_id"], strict=True))


def history_of(user, items, stars=5):
    return pd.DataFrame({"customer": user, "sku": items, "stars": stars})


@pytest.mark.parametrize("seed", range(12))
def test_any_mix_of_rules_gives_what_filtering_and_sorting_all_scores_does(run, seed, monkeypatch):
    monkeypatch.setattr(recommender, "_LINES_PER_CHUNK", 20)
    model, rng = load(run), np.random.default_rng(seed)
    users = [*rng.choice(model.user_ids, 8, replace=False), "new", "nobody"]
    shelf = [*model.item_ids, *(["kite", "ball"] if seed % 2 else [])]
    history = history_of(rng.choice(users[5:-1], 12), rng.choice(shelf, 12), rng.integers(1, 6, 12))
    tables = {"history": history, "items": NEW_ITEMS if seed % 2 else None}
    table = pd.MultiIndex.from_product([users, shelf], names=["user_id", "item_id"]).to_frame(index=False)
    table["score"] = model.score(table["user_id"], table["item_id"], **tables)

    rules = {"exclude_seen": [True, False, "liked"][seed % 3], "k": int(rng.choice([1, 5, 1000]))}
    if rng.random() < 0.5:
        rules["item_ids"] = [*rng.choice(shelf, 50), "gone"]
        table = table[table["item_id"].isin(rules["item_ids"])]
    if (kind := seed // 4) == 1:
        rules["candidates"] = pd.DataFrame({"item_id": rng.choice(shelf, 50)})
        table = table[table["item_id"].isin(rules["candidates"]["item_id"])]
    elif kind == 2:
        rules["candidates"] = pd.DataFrame({"user_id": rng.choice(users[1:], 200), "item_id": rng.choice(shelf, 200)})
        table = table.merge(rules["candidates"].drop_duplicates())
    seen = pd.concat([rows_of("ratings", "randomized"), history.set_axis(["user_id", "item_id", "stars"], axis=1)])
    hidden = pairs(seen[seen["stars"] >= {True: 0, "liked": 4, False: 9}[rules["exclude_seen"]]])
    table = table[[pair not in hidden for pair in zip(table["user_id"], table["item_id"], strict=True)]]
    expected = pd.concat(table[table["user_id"] == user].nlargest(rules["k"], "score") for user in users)

    lines = model.recommend(users, **tables, **rules)
    assert list(lines["user_id"]) == list(expected["user_id"]) and pairs(lines) <= pairs(table)
    np.testing.assert_allclose(lines["score"], expected["score"], atol=1e-4)
    np.testing.assert_allclose(lines.merge(table, on=["user_id", "item_id"])["score_y"], lines["score"], atol=1e-4)
    assert list(lines["rank"]) == list(lines.groupby("user_id").cumcount() + 1)
    streamed = pd.concat(model.stream(users, **tables, **rules), ignore_index=True)
    assert_frame_equal(streamed.astype(lines.dtypes), lines, atol=1e-4)


def test_randomised_rows_are_seen_but_test_rows_stay_in_the_lists_that_are_evaluated(run):
    model, test_rows = load(run), pd.read_csv(run / "scores.csv")
    assert not pairs(model.recommend(k=80)) & pairs(rows_of("ratings", "randomized"))
    learnt = pairs(rows_of("ratings")) | (pairs(rows_of("randomized")) - pairs(test_rows))
    everything = model.recommend(k=80, exclude_seen=False)
    assert pairs(model.recommend_for_evaluation(k=80)) == pairs(everything) - learnt
    assert pairs(everything[model.learnt_from(everything["user_id"], everything["item_id"])]) == learnt
    assert not model.learnt_from(["nobody", "c002"], ["SKU-80", "gone"]).any()


def test_vectors_give_the_scores(shop_run):
    model = load(shop_run("LCDR"))
    lines = model.recommend("c400", k=10**6)
    products = model.item_vectors().loc[lines["item_id"]] @ model.user_vectors().loc["c400"]
    np.testing.assert_allclose(products, lines["score"], atol=1e-5)


def test_requests_that_leave_nothing_give_an_empty_table(run):
    model = load(run)
    own = pd.DataFrame({"user": ["c001"], "item": ["gone"]})
    nobody = {"user_ids": [], "history": history_of("new", ["SKU-01"])}
    for request in ({"user_ids": []}, nobody, {"item_ids": []}, {"item_ids": "gone"}, {"candidates": own}):
        for lines in (model.recommend(**request), *model.stream(**request)):
            assert lines.empty and list(lines) == ["user_id", "rank", "item_id", "score", "source"]
    assert model.similar("gone").empty and not len(model.score("c001", []))


def test_each_kind_of_user_gets_a_list(shop_run, caplog):
    model = load(shop_run("LCDR"))
    history = history_of(["c001", "new", "new", "lost"], ["SKU-03", "SKU-01", "SKU-02", "gone"])
    users = pd.DataFrame({"customer": ["profile", "Total"], "region": ["moon", None], "age": [None, 40]})
    lines = model.recommend(["c001", "new", "profile", "lost", "nobody"], 1, history, users)
    assert lines["source"].tolist() == ["trained", "history", "features", "popular", "popular"]
    assert "1 history rows are ignored" in caplog.text
    assert set(model.recommend(history=history, users=users)["user_id"]) == {"c001", "new", "lost", "profile"}


def test_fresh_rows_move_only_their_users_scores_and_rows_sent_again_move_nothing(run):
    model = load(run)
    unseen = model.recommend("c001", k=80)["item_id"]
    before, fresh = model.score("c001", unseen[4:]), history_of("c001", unseen[:4], [5, 1, 5, 1])
    after = model.score("c001", unseen[4:], fresh)
    assert list(np.argsort(after)) != list(np.argsort(before))
    np.testing.assert_allclose(model.score("c002", unseen, fresh), model.score("c002", unseen), atol=1e-6)
    whole_log = read_example("ratings")
    np.testing.assert_allclose(model.score("c001", unseen[4:], whole_log), before, atol=1e-4)
    np.testing.assert_allclose(model.score("c001", unseen[4:], pd.concat([whole_log, fresh])), after, atol=1e-4)


def test_true_is_a_like_and_another_scale_is_refused(run):
    model, items = load(run), ["SKU-01", "SKU-02", "SKU-03"]
    yes_no = pd.DataFrame({"customer": "new", "sku": items, "liked": [True, True, False]})
    expected = model.recommend(k=80, history=history_of("new", items, [4, 4, 1]), exclude_seen="liked")
    assert_frame_equal(model.recommend(k=80, history=yes_no, exclude_seen="liked"), expected)
    assert set(items) & set(expected["item_id"]) == {"SKU-03"}
    with pytest.raises(DataError, match="from 1 to 5"):
        model.recommend(history=history_of("new", items, [2, 8, 10]))


def test_whole_numbers_are_one_id_however_they_are_written():
    rng = np.random.default_rng(0)
    log = pd.DataFrame({"user": rng.integers(500, 520, 200) * 1.0, "item": rng.integers(1, 40, 200) * 1.0})
    convert("floats", interactions=log)
    model = train(dataset="floats", **quick("MF")).model
    expected = model.recommend("501", item_ids=["7", "8"], exclude_seen=False)
    assert list(expected["source"]) == ["trained"] * 2
    for user, items in ((501, [7, 8]), (501.0, np.array([7.0, 8.0])), ("501.0", ["7.0", "8"])):
        assert_frame_equal(model.recommend(user, item_ids=items, exclude_seen=False), expected)
    assert list(model.recommend(k=1, history=pd.DataFrame({"user": [501.0], "item": [7.0]}))["source"]) == ["trained"]


def test_score_takes_one_user_and_puts_an_unknown_item_last(run, caplog):
    model = load(run)
    scores = model.score("c001", ["SKU-01", "gone", "SKU-02"])
    np.testing.assert_allclose(scores[[0, 2]], model.score(["c001", "c001"], ["SKU-01", "SKU-02"]), atol=1e-6)
    assert scores[1] == -np.inf and "1 items are not in the model (first: 'gone')" in caplog.text


def test_new_items_say_so_and_change_nothing_else(run):
    model = load(run)
    before, after = model.recommend("c001", k=100), model.recommend("c001", k=100, items=NEW_ITEMS)
    assert set(after.query("item_source == 'features'")["item_id"]) == {"kite", "ball"}
    kept = after.query("item_source == 'trained'").reset_index()
    assert_frame_equal(kept[["item_id", "score"]], before[["item_id", "score"]], atol=1e-5)
    assert_frame_equal(model.recommend("c001", k=100, items=EXAMPLE / "products.csv"), before)


def test_bad_requests_are_refused(shop_run, monkeypatch):
    model = load(shop_run("LCDR"))
    for error, message, request in (
        (DataError, "'age'", {"users": pd.DataFrame({"customer": ["x"], "region": ["north"]})}),
        (ConfigError, "k is 0", {"k": 0}),
        (ConfigError, "exclude_seen is 'some'", {"exclude_seen": "some"}),
        (ConfigError, "Did you mean 'candidates'", {"candidate": "a.csv"}),
        (ConfigError, "id is empty", {"user_ids": ["c001", ""]}),
    ):
        with pytest.raises(error, match=message):
            model.recommend(**request)
    with pytest.raises(DataError, match="not 2 and 3"):
        model.score(["a", "b"], ["x", "y", "z"])
    monkeypatch.setattr(recommender, "_MOST_SIMILAR_LINES", 799)
    with pytest.raises(ConfigError, match="800 lines"):
        model.similar()


def test_the_commands_print_what_the_methods_return(shop_run, monkeypatch, capsys):
    run = shop_run("LCDR")
    model = load(run)
    monkeypatch.setattr(recommender, "_LINES_PER_CHUNK", 500)
    assert max(map(len, model.stream())) == 500
    for words, expected in (
        (["recommend"], model.recommend()),
        (
            ["recommend", "--item_ids=SKU-01,SKU-02", "--exclude_seen=false", "--k=1"],
            recommend(run, item_ids=["SKU-01", "SKU-02"], exclude_seen=False, k=1),
        ),
        (["similar", "--item_ids=SKU-02,SKU-01", "--k=3"], model.similar(["SKU-02", "SKU-01"], k=3)),
    ):
        assert main([*words, f"--model_dir={run}"]) == 0
        assert_frame_equal(pd.read_csv(io.StringIO(capsys.readouterr().out)), expected, check_dtype=False, atol=1e-4)


def test_formulas_stay_text_in_csv_output(capsys):
    ids = ["=1+1", "+x", "-2+3", "@a", "-5"]
    convert("odd", interactions=pd.DataFrame({"user": ids, "item": ids, "click": [1, 0, 1, 0, 1]}))
    model = train(dataset="odd", **quick("MF", output_dir="out")).model
    assert set(model.recommend()["item_id"]) == set(ids)
    for command in ("recommend", "similar"):
        for is_safe, expected in ((True, {"'=1+1", "'+x", "'-2+3", "'@a", "-5"}), (False, set(ids))):
            main([command, "--model_dir=out", f"--spreadsheet_safe={is_safe}"])
            lines = pd.read_csv(io.StringIO(capsys.readouterr().out), dtype=str)
            assert set(lines.iloc[:, 0]) == set(lines.iloc[:, 2]) == expected
    with pytest.raises(ConfigError, match="without item features"):
        model.recommend(items=NEW_ITEMS)


def test_serving_imports_neither_torch_nor_recbole(shop_run):
    script = f"""
import sys
from recbole_lcdr.cli import main
for folder in {[str(shop_run(name)) for name in ("LCDR", "LCDRPlus")]}:
    history = {str(EXAMPLE / "new_ratings.csv")!r}
    assert not main(["recommend", "--model_dir", folder, "--user_ids=c001,c401", "--history", history])
    assert not main(["similar", "--model_dir", folder])
assert not {{"torch", "recbole"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, stdout=subprocess.DEVNULL, cwd=ROOT)


def test_threads_can_share_a_model_from_its_first_request(run):
    def answer(model, number):
        user, item = f"c{number + 1:03}", f"SKU-{number + 1:02}"
        requests = ({}, {"history": history_of(user, [item])}, {"items": NEW_ITEMS, "exclude_seen": "liked"})
        return model.similar(item) if number % 4 == 3 else model.recommend(user, **requests[number % 4])

    alone, shared = load(run), load(run)
    with ThreadPoolExecutor(8) as pool:
        for number, lines in enumerate(pool.map(answer, [shared] * 24, range(24))):
            assert_frame_equal(lines, answer(alone, number))
