import numpy as np
import pandas as pd
import pytest
from conversions import CLEAN, refusal, remedy, summary, tables, write
from support import quick

from recbole_lcdr import convert, train
from recbole_lcdr.data.features import Features

IDS = [f"u{n}" for n in range(400)]
LOG = pd.DataFrame({"customer": IDS, "sku": ["i0", "i1", "i2", "i3"] * 100})


def with_users(users, **options):
    return str(convert("mine", interactions=LOG, users=pd.DataFrame(users), **options))


def test_gaps_in_features_are_values_of_their_own():
    summary(CLEAN, users=write("users.csv", "id,age,country\nu0,30,NA\nu1,,\nu2,NA,DE\nu3,41.5,DE\n"))
    features = Features.of(tables().users, pd.Index(IDS[:7]))
    age, country = features.encoder.features
    assert (age.edges, country.values) == ([35.75], ["DE", "NA"])
    assert features.codes[2].tolist() == features.codes[5].tolist() != features.codes[1].tolist()
    assert np.isfinite(train(dataset="mine", **quick("iDCF")).model.user_vectors()).all(axis=None)


def test_a_category_is_the_same_however_it_is_typed():
    with_users({"user": IDS[:4], "city": ["Köln", "KÖLN", "Ko\u0308ln.", "Bonn"]})
    assert tables().users["city"].tolist() == ["Köln", "Köln", "Köln", "Bonn"]


@pytest.mark.parametrize("header", ["sku,kind,format", "sku,,format", "id,kind,format"])
def test_a_row_of_usual_names_is_not_the_header(header):
    summary(CLEAN, items=write("items.csv", f"{header}\ni0,toy,box\ni1,book,video\ni2,song,product\n"))
    assert tables().items["format"].to_dict() == {"i0": "box", "i1": "video", "i2": "product"}


def test_nor_is_a_title_that_is_a_usual_name():
    summary(CLEAN, items=write("items.csv", "Product\nid;kind\ni0;toy\ni1;book\n"))
    assert tables().items.index.tolist() == ["i0", "i1"]


def test_nor_is_it_under_a_header_of_unusual_names():
    items = write("items.csv", "code,kind,format\ni1,book,video\ni0,toy,box\ni2,toy,box\n")
    message = refusal(summary, CLEAN, items=items)
    assert "['code', 'kind', 'format']" in message
    summary(CLEAN, items=items, item_column=remedy(message, "item_column")["item_column"].replace("NAME", "code"))
    assert len(tables().items) == 3


def test_the_share_of_matching_ids_is_printed_and_a_near_total_miss_refused():
    partly = IDS[:100] + [f"x{n}" for n in range(100)]
    assert "100 of its 200 ids are in the log (50.0%), and cover 25.0%" in with_users({"user": partly, "age": 1})
    message = refusal(with_users, {"user": ["u0", *(user.upper() for user in IDS[1:])], "age": 1})
    assert "1 of its 400 ids" in message and "'U1' where the log has 'u1'" in message


def test_whole_numbers_match_across_tables():
    convert(
        "mine", interactions=pd.DataFrame({"user": [1, 2], "item": 5}), users=write("u.csv", "id,age\n1.0,3\n2.0,4")
    )
    assert tables().users.index.tolist() == ["1", "2"]


def test_an_ambiguous_key_is_asked_about():
    users = {"account_id": IDS, "id": IDS[::-1], "age": range(400)}
    message = refusal(with_users, users)
    assert "'account_id' and 'id' could each be" in message
    for options in (remedy(message, "user_column"), {"skip_columns": "id"}):
        with_users(users, **options)
        assert tables().users["age"]["u1"] == 1


@pytest.mark.parametrize(
    "cells",
    [
        ["Action|Sci Fi", "action", "", "Sci Fi|Drama"],
        ["Action, Sci Fi", "Action", "", "Sci Fi, Drama"],
        ["['Action', 'Sci Fi']", "['Action']", "[]", '["Sci Fi","Drama"]'],
        ["['Action' 'Sci Fi']", "['Action']", "", "['Sci Fi' 'Drama']"],
        [["Action", "Sci Fi"], ["Action"], None, np.array(["Sci Fi", "Drama"])],
    ],
    ids=range(5),
)
@pytest.mark.parametrize("as_parquet", [False, True])
def test_several_values_for_an_item(cells, as_parquet):
    items = pd.DataFrame({"sku": ["i0", "i1", "i2", "i3"], "kind": cells})
    assert "kind (tags)" in summary(CLEAN, items=write("items.parquet", items.to_parquet()) if as_parquet else items)
    assert tables().items["kind"].tolist() == [("Action", "Sci_Fi"), ("Action",), ("",), ("Sci_Fi", "Drama")]


def test_a_comma_separates_numbers_only_in_a_column_of_tags():
    with_users({"user": IDS[:2], "tag": ["39,68", "2"], "height": ["1,68", "2"], "home": ["Paris, TX", "Rome, GA"]})
    assert tables().users.iloc[0].tolist() == [("39", "68"), 1.68, "Paris, TX"]


@pytest.mark.parametrize("cells", [["1,234.5", "2,000", "7"], ["1.234,5", "2.000", "7"], ["1\xa0234,5", "2 000", "7"]])
def test_numbers_may_group_their_thousands(cells):
    with_users({"user": IDS[:3], "spent": cells})
    assert tables().users["spent"].tolist() == [1234.5, 2000, 7]


def test_a_failed_formula_does_not_turn_numbers_into_categories():
    assert "'#DIV/0!', row 2" in refusal(with_users, {"user": IDS[:2], "spent": [1.5, "#DIV/0!"]})


def test_an_id_may_be_spelt_like_its_column():
    summary("user,item\na,id\na,tea\n", items=write("items.csv", "id,city\ntea,6\nid,1\n"))
    assert len(tables().items) == 2


def test_nearly_unique_columns_are_left_out_and_named():
    users = {
        "user": IDS,
        "contact": [f"{n % 3}@example.org" for n in range(400)],
        "name": [f"Name, no. {n % 390}" for n in range(400)],
        "phone": range(5_550_000, 5_550_400),
        "notes": "",
        "spent": np.arange(400.0),
    }
    printed = with_users(users)
    assert all(f"left out '{name}'" in printed for name in ("contact", "name", "phone", "notes"))
    assert list(tables().users) == ["spent"]
    with_users(users, categorical_columns="phone")
    assert list(tables().users) == ["phone", "spent"]


@pytest.mark.parametrize("flag", ["skip_columns", "categorical_columns"])
def test_all_faults_of_a_table_are_reported_at_once(flag):
    users = {"user": IDS, "zip": [*range(399), "K1A"], "spent": [f"${n}.50" for n in range(400)], "age": 3}
    message = refusal(with_users, users)
    assert "non-numeric values in 'zip'" in message and "numbers with units in 'spent'" in message
    with_users(users, **remedy(message, flag))
    assert len(tables().users.columns) == (1 if flag == "skip_columns" else 3)


def test_repeated_ids_must_agree_and_a_total_is_no_user():
    assert "repeated ids" in refusal(with_users, {"user": ["u0", "u0"], "age": [1, 2]})
    printed = with_users({"user": ["u0", "u1", "u0", "Total"], "age": [1, 2, 1, 4]})
    assert "4 rows read, 2 dropped" in printed and tables().users["age"].to_dict() == {"u0": 1, "u1": 2}


def test_a_misspelt_column_is_refused():
    assert "'aeg'" in refusal(with_users, {"user": IDS, "age": 1}, skip_columns="aeg")
