"""The folder that ``convert`` writes: what replaces it, and what is done about damage."""

import json
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
from conversions import CLEAN, converted, refusal, remedy, tables, write
from support import EXAMPLE, read_example

from recbole_lcdr import convert

FOLDER = Path("dataset/mine")
SHOP = {"interactions": "ratings.csv", "randomized": "randomized.csv", "users": "customers.csv"}


@pytest.fixture
def shop():
    for name in SHOP.values():
        shutil.copy(EXAMPLE / name, name)
    convert("mine", **SHOP, skip_columns="age", positive_threshold=3)
    return tables()


def contents():
    return {path.name: path.read_bytes() for path in FOLDER.glob("[!.]*")}


def append(file, text):
    with open(file, "a") as stream:
        stream.write(text)


def test_converting_fewer_tables_needs_overwrite(shop):
    write(FOLDER / "notes.txt", "mine")
    before = contents()
    message = refusal(convert, "mine", interactions="ratings.csv")
    assert "--randomized and --users" in message and contents() == before
    convert("mine", interactions="ratings.csv", **remedy(message, "overwrite"))
    assert set(contents()) == {"manifest.json", "mine.inter", "notes.txt"}


@pytest.mark.parametrize("name", ["mine.inter", "mine.train.inter", "mine.user", "manifest.json"])
def test_a_users_own_file_is_never_replaced(name):
    write(FOLDER / name, "mine")
    refusal(converted, CLEAN, users=pd.DataFrame({"user": ["u1"], "age": 1}))
    assert contents() == {name: b"mine"}


def test_a_changed_source_is_converted_again_with_the_same_options(shop, monkeypatch, tmp_path):
    append("ratings.csv", "c999,SKU-01,3\n")
    monkeypatch.chdir(FOLDER)
    again = tables(data_path=tmp_path / "dataset")
    assert (len(again.log), again.threshold, list(again.users)) == (len(shop.log) + 1, 3, ["region"])
    written = os.stat("mine.inter").st_mtime_ns
    tables(data_path=tmp_path / "dataset")
    assert os.stat("mine.inter").st_mtime_ns == written


def test_a_new_part_counts_as_a_change():
    convert("mine", interactions=write("logs/a.csv", CLEAN).parent)
    write("logs/b.csv", CLEAN)
    assert len(tables().log) == 60


@pytest.mark.parametrize("gone", [["ratings.csv"], ["randomized.csv", "customers.csv"], list(SHOP.values())])
def test_the_snapshot_serves_for_sources_that_are_gone(shop, gone):
    append("ratings.csv", "c001,SKU-01,3\n")
    append("randomized.csv", "c001,SKU-01,3\n")
    for name in gone:
        os.remove(name)
    again = tables()
    assert len(again.log) == len(shop.log) + ("ratings.csv" not in gone)
    assert len(again.randomized) == len(shop.randomized) + ("randomized.csv" not in gone)
    assert again.users.equals(shop.users) and again.threshold == 3


def test_the_snapshot_serves_for_a_data_frame():
    convert("mine", interactions=read_example("ratings"), users=write("users.csv", "id,age\nc001,3\n"))
    append("users.csv", "c002,4\n")
    assert len(tables().users) == 2


def test_a_source_that_broke_stops_the_run_and_keeps_the_snapshot(shop):
    before = contents()
    append("ratings.csv", "c001,SKU-01\n")
    assert "have changed and cannot be converted" in refusal(tables) and contents() == before


def test_a_file_cut_at_a_line_end_is_refused(shop):
    def cut():
        path = FOLDER / "mine.inter"
        path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:-1]))
        return refusal(tables)

    convert("mine", **SHOP, **remedy(cut(), "overwrite"))
    assert len(tables().log) == len(shop.log)
    os.remove(cut().split("delete ")[1].removesuffix("."))
    assert len(tables().log) == len(shop.log) - 1


def test_a_missing_file_and_a_damaged_manifest_have_remedies_that_work(shop):
    os.remove(FOLDER / "mine.user")
    assert "mine.user is missing" in refusal(tables)
    convert("mine", **SHOP)
    write(FOLDER / "manifest.json", "{")
    assert "Move it away" in refusal(tables)
    os.remove(FOLDER / "manifest.json")
    assert len(tables().log) == len(shop.log)
    convert("mine", **SHOP, overwrite=True)


def test_format_1_opens_as_it_is_and_can_be_replaced(caplog):
    source = write("log.csv", CLEAN).resolve()
    write(FOLDER / "mine.inter", "user_id:token\titem_id:token\trating:float\n501.0\tx\t7\n")
    write(FOLDER / "mine.user", "user_id:token\tname:token\n" + "".join(f"{n}.0\tn{n}\n" for n in range(490, 520)))
    manifest = {"format": 1, "name": "mine", "files": ["mine.inter", "mine.user"], "positive_threshold": 7.0}
    origin = {"files": {str(source): [1, 1]}}
    write(FOLDER / "manifest.json", json.dumps(manifest | {"columns": {"rating": "stars"}, "origin": origin}))
    old = tables()
    assert (old.log.iloc[0].tolist(), old.threshold, list(old.users)) == (["501.0", "x", 7], 7, ["name"])
    assert "has changed since" in caplog.text
    assert "--users" in refusal(convert, "mine", interactions=source)
    converted(CLEAN)
    assert set(contents()) == {"manifest.json", "mine.inter"}


def test_a_newer_format_is_refused():
    write(FOLDER / "manifest.json", '{"format": 3}')
    assert "newer" in refusal(tables)
