"""Atomic files as RecBole's users have them."""

import pytest
from conversions import refusal, remedy, tables
from support import write_atomic

INTER = "user_id:token\titem_id:token\trating:float\ttimestamp:float\tshop:token\n" + "b\t2\t5\t20\tx\na\t1\t1\t10\ty\n"
ITEMS = "item_id:token\ttitle:token\tyear:float\n" + "2\t{}\t1995\n1\t{}\t1996\n3\t{}\t\n"


def test_rows_keep_their_order_and_further_columns_are_kept_on_request():
    write_atomic("own", inter=INTER)
    log = tables("own", extra_columns=["shop", "timestamp", "rating", "age"]).log
    assert log.iloc[0].to_dict() == {
        "user_id": "b",
        "item_id": "2",
        "rating": 5,
        "time": 20,
        "shop": "x",
        "timestamp": 20,
    }


@pytest.mark.parametrize(
    ("settings", "log_columns", "features"),
    [
        ({}, {"rating", "time"}, ["title", "year"]),
        ({"load_col": {"inter": ["user_id", "item_id"], "kg": ["head_id"]}}, set(), None),
        ({"load_col": {"inter": "*", "item": ["item_id", "year", "colour"]}}, {"rating", "time"}, ["year"]),
        ({"unload_col": {"inter": ["timestamp"], "item": ["title"]}}, {"rating"}, ["year"]),
    ],
)
def test_load_col_and_unload_col(settings, log_columns, features):
    write_atomic("own", inter=INTER, item=ITEMS.format(*"abc"), kg="not read")
    found = tables("own", **settings)
    assert (found.has_ratings, "time" in found.log) == ("rating" in log_columns, "time" in log_columns)
    assert (None if found.items is None else list(found.items)) == features


def test_an_unexplained_number_is_asked_about_unless_it_is_not_loaded():
    write_atomic("own", inter=INTER.replace("rating", "weight"))
    assert tables("own", **remedy(refusal(tables, "own"), "RATING_FIELD")).log["rating"].tolist() == [5, 1]
    for settings in (
        {"RATING_FIELD": "None"},
        {"load_col": {"inter": ["user_id", "item_id"]}},
        {"unload_col": {"inter": ["weight"]}},
    ):
        assert tables("own", **settings).log["rating"].tolist() == [1, 1]


@pytest.mark.parametrize(
    "titles", [('"Best ever', "Cats", "Dogs"), ('"Best ever', "Cats", '12"'), ('"Best ever', '"Cats" live', '7" x 9"')]
)
def test_titles_may_hold_quotes(titles):
    write_atomic("own", inter=INTER, item=ITEMS.format(*titles))
    assert tables("own").items["title"].to_dict() == dict(zip("213", titles, strict=True))


def test_a_stray_quote_in_the_last_column_loses_no_row():
    write_atomic("own", inter=INTER.replace("x\n", '"Best ever\n') + 'c\t3\t4\t30\t12"\n')
    assert len(tables("own").log) == 3


def test_unusable_features_are_left_out_and_named(caplog):
    rows = "".join(f"{n}\tname{n}\t0.1 0.2\t{n or 'old'}\t{n % 2}\n" for n in range(30))
    write_atomic("own", inter=INTER, item=f"item_id:token\tname:token\tvector:float_seq\tage:float\tkind:token\n{rows}")
    assert list(tables("own").items) == ["kind"]
    assert all(f"'{name}' of own.item is left out" in caplog.text for name in ("name", "vector", "age"))


def test_ml_100k_loads_with_all_its_columns(caplog):
    found = tables("ml-100k", unload_col=None)
    assert len(found.log) == 100_000 and "time" in found.log and "movie_title" in found.items
    assert list(found.users) == ["age", "gender", "occupation"] and "'zip_code'" in caplog.text
