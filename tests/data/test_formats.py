"""Ordinary files get in, and give the same rows."""

import bz2
import gzip
import io
import lzma
import zipfile
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from conversions import BODY, CLEAN, HEADER, converted, inter, refusal, remedy, summary, tables, write
from support import EXAMPLE, read_example

from recbole_lcdr import convert
from recbole_lcdr.data.reading import limits

FRAME = pd.read_csv(io.StringIO(CLEAN))
HALVES = FRAME[:12], FRAME[12:]


def zipped(**members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook(**sheets):
    with pd.ExcelWriter(buffer := io.BytesIO(), engine="openpyxl") as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False, startrow=2)
    return buffer.getvalue()


def from_source(source, **options):
    convert("mine", interactions=source, **options)
    return inter()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", "::"),
        CLEAN.replace(",", " "),
        " " + CLEAN.replace(",", "   ").replace("\n", " \n  "),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", '\n\n,,\n  \n"",""\n'),
        "Ratings, by customer\n\n" + CLEAN,
        "Export,,\nmade on,Monday,\n" + CLEAN,
        "Customer,Acme Ltd,\n" + CLEAN,
        "Who,What,How much\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("customer,sku,stars", "Customer ID,SKU,STARS"),
        "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
        "".join('"' + line.replace(",", '", "') + '"\n' for line in CLEAN.splitlines()),
        CLEAN.replace("\n", ",\n"),
        HEADER + BODY.replace("\n", ",\n"),
        CLEAN.rstrip(),
        HEADER + "---,---,-----\n" + BODY,
        CLEAN + "Total,,88.5\n",
        FRAME[["stars", "sku", "customer"]].assign(note="a, b").to_csv(),
    ],
    ids=range(24),
)
def test_a_file_as_people_save_it_gives_the_clean_result(text):
    assert converted(text) == converted(CLEAN)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("log.csv.gz", gzip.compress(CLEAN.encode())),
        ("log.csv.bz2", bz2.compress(CLEAN.encode())),
        ("LOG.CSV.XZ", lzma.compress(CLEAN.encode())),
        ("log.csv.zst", pa.compress(CLEAN.encode(), "zstd", asbytes=True)),
        ("log.zip", zipped(log=CLEAN)),
        ("log.parquet", FRAME.to_parquet()),
        ("indexed.parquet", FRAME.set_index(["customer", "sku"]).to_parquet()),
        ("log.jsonl", FRAME.to_json(orient="records", lines=True)),
        ("log.json.gz", gzip.compress(FRAME.to_json(orient="records", lines=True).encode())),
        ("log.json", FRAME.to_json(orient="records", indent=1)),
        ("log.xlsx", workbook(notes=pd.DataFrame({"About": ["An export"]}), ratings=FRAME, empty=pd.DataFrame())),
        ("log.txt", CLEAN.encode("utf-16")),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_formats(name, content):
    assert converted(content, name) == converted(CLEAN)


@pytest.mark.parametrize("name", ["log.csv.gz", "log.csv.xz", "log.zip", "log.parquet", "log.jsonl", "log.xlsx"])
def test_a_file_that_is_not_what_its_ending_says_is_refused(name):
    assert "cannot read" in refusal(converted, CLEAN, name)


def test_a_compressed_file_that_is_cut_short_is_refused():
    assert "cannot read" in refusal(converted, gzip.compress(CLEAN.encode())[:-20], "log.csv.gz")


def test_an_index_of_users_and_items_counts_as_columns():
    indexed = FRAME.set_index(["customer", "sku"])
    assert from_source(indexed) == from_source(indexed["stars"]) == converted(CLEAN)
    unnamed = indexed.rename_axis([None, None])
    assert from_source(unnamed, columns="user,item,rating") == converted(CLEAN)


def test_another_encoding_is_one_flag_and_a_byte_order_mark_needs_none():
    text = CLEAN.replace("u1", "café")
    options = remedy(refusal(converted, text.encode("cp1252")), "encoding")
    users = write("users.csv", "customer,city\ncafé,Köln\n".encode("utf-16"))
    assert converted(text.encode("cp1252"), users=users, **options) == converted(text, users=users)
    assert tables().users.loc["café", "city"] == "Köln"
    unmarked = text.encode("utf-16-le").replace(b"\xe9", b"e")
    assert b"cafe" in converted(unmarked, **remedy(refusal(converted, unmarked), "encoding"))


def test_every_part_of_a_table_is_read():
    first, second = HALVES[0].to_csv(index=False), HALVES[1][["sku", "stars", "customer"]].to_csv(index=False, sep=";")
    files = [write("logs [new]/2023.csv", first), write("logs [new]/2024.csv", second)]
    write("logs [new]/README.txt", "Two years")
    write("parts/_SUCCESS", "")
    for number, half in enumerate(HALVES):
        write(f"parts/part-{number}.parquet", half.to_parquet(index=False))
    archive = write("years.zip", zipped(**{"2024.csv": second, "2023.csv": first, "__MACOSX/._2023.csv": "\0"}))
    sheets = write("years.xlsx", workbook(old=HALVES[0], new=HALVES[1]))
    listed = ",".join(map(str, files))
    for source in (archive, "logs [new]", "logs [new]/20*.csv", files, listed, [*files, files[0]], "parts", sheets):
        assert from_source(source) == converted(CLEAN)
    assert "2 parts" in str(convert("mine", interactions=archive))


def test_a_column_in_the_names_of_folders_is_read():
    events = FRAME.assign(event=["view", "buy"] * 15).drop(columns="stars")
    events.to_parquet("parts", partition_cols=["event"])
    convert("mine", interactions="parts", positive_values="buy")
    assert tables().log["rating"].tolist() == [1] * 15 + [0] * 15


@pytest.mark.parametrize("name", ["shop.zip", "shop.xlsx"])
def test_unlike_parts_are_refused_and_one_can_be_named(name):
    products = pd.DataFrame({"sku": ["i1"], "price": [3]})
    content = workbook(a=FRAME, b=products) if "xls" in name else zipped(a=CLEAN, b=products.to_csv(index=False))
    message = refusal(converted, content, name)
    assert "lacks the column 'customer'" in message
    assert from_source(message.split()[-1], items=f"{name}#b") == inter() == converted(CLEAN)


def test_a_fault_in_one_part_names_it():
    write("logs/a.csv", CLEAN)
    write("logs/b.csv", HEADER + "u1,i1,5\nu2,i2,good\n")
    assert f"row 3 of {Path('logs/b.csv').resolve()}" in refusal(from_source, "logs")


@pytest.mark.parametrize("separator", [",", "\t", "::", " ", ";"])
def test_a_file_without_a_header_is_told_so_and_loses_no_row(separator):
    text = BODY.replace("\n", ",978300760\n").replace("u0,i1", "user,book").replace(",", separator)
    for options in ({}, {"user_column": "u0", "item_column": "i0", "rating_column": "1.0"}):
        message = refusal(converted, text, **options)
        assert "has no header" in message
    assert "30 rows read" in summary(text, **remedy(message, "columns"))
    assert tables().log.iloc[0].tolist() == ["u0", "i0", 1, 978300760]


def test_rows_of_plain_words_might_be_a_header_and_the_message_allows_for_both():
    message = refusal(converted, "ann,tea\nbob,milk\nann,milk\n")
    assert "--user_column" in message and "--columns" in message
    assert "3 rows read" in summary("ann,tea\nbob,milk\nann,milk\n", columns="user,item")


def test_given_columns_ignore_other_words_and_leave_a_real_header_alone():
    text = "".join(f"7,{line},2024-01-02\n" for line in BODY.splitlines()).replace(",", "~~")
    options = {"columns": "score,user,item,rating,date", "field_separator": "~~"}
    assert converted(text, **options) == converted(CLEAN) == converted(CLEAN, **options)
    assert "given columns are 2" in refusal(converted, BODY, columns="user,item")


def test_a_first_row_that_looks_like_names_is_kept_where_the_columns_are_given():
    assert "2 rows read" in summary("user,book,5\nann,tea,1\n", columns="user,item,rating")
    summary("user,item\nann,song\nann,tea\n", items=write("items.csv", "song,ok\ntea,ok\n"), items_header="item,state")
    assert len(tables().items) == 2


def test_two_separators_that_fit_the_given_columns_are_asked_about():
    text = '"a b";"x\t1"\n"c";"y\t2"\n'
    assert "--field_separator=tab or --field_separator=';'" in refusal(summary, text, columns="user,item")
    summary(text, columns="user,item", field_separator=";")
    assert tables().log["user_id"].tolist() == ["a b", "c"]


def test_a_blank_line_tells_a_title_from_rows_of_plain_words():
    assert "2 rows read" in summary("Export, by shop\n\nuser,item\nann,tea\nbob,milk\n")
    assert "--columns" in refusal(summary, "ann,tea\nuser,book\nbob,milk\n")


def test_running_out_of_memory_names_the_limit(monkeypatch):
    def exhausted(*arguments):
        raise pa.ArrowMemoryError("malloc failed")

    monkeypatch.setattr("pyarrow.csv.read_csv", exhausted)
    assert "The limit is 100,000,000 rows" in refusal(converted, CLEAN)


def test_a_feature_table_without_a_header():
    users = write("users.dat", "u1::F::25\nu2::M::56\nu3::M::45\n")
    summary(CLEAN, users=users, **remedy(refusal(summary, CLEAN, users=users), "users_header"))
    assert tables().users["feature2"].to_dict() == {"u1": 25, "u2": 56, "u3": 45}


def test_files_and_data_frames_give_the_same_atomic_files():
    names = {"interactions": "ratings", "randomized": "randomized", "users": "customers", "items": "products"}
    files = convert("shop", data_path="a", **{table: EXAMPLE / f"{name}.csv" for table, name in names.items()})
    frames = convert("shop", data_path="b", **{table: read_example(name) for table, name in names.items()})
    for path in files.folder.glob("shop.*"):
        assert path.read_bytes() == (frames.folder / path.name).read_bytes()


@pytest.mark.parametrize(
    ("name", "content"),
    [("log.csv.gz", gzip.compress((CLEAN + "a ragged row\n").encode())), ("log.parquet", FRAME.to_parquet())],
    ids=["text", "parquet"],
)
def test_too_many_rows_are_refused_before_any_is_parsed(name, content, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 29)
    assert "limit of 29 rows" in refusal(converted, content, name)
    monkeypatch.setattr(limits, "MAX_ROWS", 30)
    converted(CLEAN)
    assert "limit of 30 rows" in refusal(from_source, ["log.csv", write("more.csv", CLEAN)])


def test_other_limits(monkeypatch):
    wide = pd.concat([FRAME, pd.DataFrame("a\nb", FRAME.index, [f"c{n}" for n in range(998)])], axis=1)
    assert "the limit is 1,000" in refusal(converted, wide.to_csv(index=False))
    assert converted(wide.iloc[:, :-1].to_csv(index=False)) == converted(CLEAN)
    assert "line over the limit" in refusal(converted, CLEAN + "x" * 2**23)
    monkeypatch.setattr(limits, "MAX_BYTES", 100)
    assert "larger than the limit" in refusal(converted, gzip.compress(CLEAN.encode()), "log.csv.gz")
