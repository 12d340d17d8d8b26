import bz2
import gzip
import io
import lzma
import os
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import EXAMPLE, flags, quick, read_example, run_command

from recbole_lcdr import convert, train
from recbole_lcdr.data import delimited
from recbole_lcdr.errors import DataError
from recbole_lcdr.protocols.choice import load_split
from recbole_lcdr.settings.resolve import resolve_data

CLEAN = "customer,sku,stars\n" + "".join(f"u{n % 7},i{n % 5},{1 + n % 9 / 2}\n" for n in range(30))


def converted(content, file="log.csv", **options):
    Path(file).write_bytes(content if isinstance(content, bytes) else content.encode())
    convert("mine", interactions=file, **options)
    return Path("dataset/mine/mine.inter").read_bytes()


def load(name="mine"):
    return load_split(resolve_data({"dataset": name}))


def zipped(content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("log.csv", content)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\n\n,,\n  \n"),
        "Ratings, by customer\n\n" + CLEAN,
        "Export,,\nmade on,Monday,\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("customer,sku,stars", "Customer ID,SKU,STARS"),
        "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
        "".join('"' + line.replace(",", '", "') + '"\n' for line in CLEAN.splitlines()),
        CLEAN.replace("\n", ",\n"),
        CLEAN.rstrip(),
    ],
    ids=range(15),
)
def test_a_file_as_people_save_it_gives_the_clean_result(text):
    assert converted(text) == converted(CLEAN)


@pytest.mark.parametrize(
    ("ending", "compress"), [("gz", gzip.compress), ("bz2", bz2.compress), ("xz", lzma.compress), ("zip", zipped)]
)
def test_compressed_files(ending, compress):
    assert converted(compress(CLEAN.encode()), f"log.csv.{ending}") == converted(CLEAN)


def test_parquet():
    assert converted(pd.read_csv(io.StringIO(CLEAN)).to_parquet(), "log.parquet") == converted(CLEAN)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_one_flag_and_the_error_says_so(encoding):
    text = CLEAN.replace("u1", "café")
    with pytest.raises(DataError, match="--encoding="):
        converted(text.encode(encoding))
    assert converted(text.encode(encoding), encoding=encoding) == converted(text)


def test_files_and_data_frames_give_the_same_model():
    names = {"interactions": "ratings", "randomized": "randomized", "users": "customers", "items": "products"}
    convert("files", **{role: EXAMPLE / f"{name}.csv" for role, name in names.items()})
    convert("frames", **{role: read_example(name) for role, name in names.items()})
    assert train(dataset="files", **quick()).test == train(dataset="frames", **quick()).test


def test_ids_come_back_as_typed_under_any_locale():
    ids = ["用户1", "café", "007", "7", "NA", "null", "[PAD]", 'say "hi", ok', "a\tb"]
    log = pd.DataFrame([(user, f"é{(n + k) % 9}", 1 + 4 * k) for n, user in enumerate(ids) for k in (0, 1)])
    converted(log.to_csv(index=False, header=["user", "item", "rating"], lineterminator="\r\n").encode("utf-8-sig"))
    ascii_locale = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert run_command("--dataset=mine", "--output_dir=out", *flags(quick()), env=ascii_locale).returncode == 0
    for words, wanted in (([], ids), (["--user_ids=用户1,007"], ["用户1", "007"])):
        printed = run_command("recommend", "--model_dir=out", "--k=1", *words, env=ascii_locale).stdout
        lines = pd.read_csv(io.StringIO(printed), dtype=str, keep_default_na=False)
        assert sorted(lines["user_id"]) == sorted(wanted) and set(lines["source"]) == {"trained"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "user,item,stars\na,x,5\n\nb,x,n/a\nc,x,\n",
            r"2 empty or non-numeric values in 'stars' \(first: 'n/a', row 4\)",
        ),
        ("user,item,stars\na,x,5\n,y,1\n", "1 empty ids in 'user'.*row 3"),
        ("user,item,stars\na,x,5\nb,y,1\nb,x,4,5\nc,y,2\n", "row 4: 4 cells where the header has 3"),
        ("user;item;score\na;x;1,234\nb;x;7\n", "ambiguous numbers"),
        ("user,item,rating\na,x,7\nb,x,10\n", "--positive_threshold"),
        ("user,item,grade\na,x,5\n", "--rating_column"),
        ("user,item,rating,click\na,x,5,1\n", "'rating' and 'click' could each be"),
        ("who,what,rating\na,x,5\n", "--user_column"),
        ("user,item\na,x\nuser,item\nb,y\n", "repeats of the header"),
        ("user,item,rating\n", "no rows"),
        ("", "is empty"),
    ],
)
def test_bad_files_are_refused_and_nothing_is_written(text, message):
    with pytest.raises(DataError, match=message):
        converted(text)
    assert not Path("dataset/mine").exists()


def test_any_column_names_can_be_given():
    text = CLEAN.replace("customer,sku,stars", "Who,What,Grade")
    assert converted(text, user_column="who", item_column="what", rating_column="grade") == converted(CLEAN)


def test_every_rating_is_exposure_and_the_rule_is_printed():
    log = pd.DataFrame({"user": "a", "item": list("wxyz"), "rating": [1, 3, 4, 5]})
    assert "label = rating >= 4" in str(convert("mine", interactions=log, positive_threshold=4))
    assert load().train.labels.tolist() == [0, 0, 1, 1]
    assert train(dataset="mine", **quick()).model.recommend("a").empty


def test_a_repeated_pair_is_one_exposure_with_its_mean_label():
    log = pd.DataFrame({"user": "a", "item": list("xxxy"), "click": [1, 1, 0, 0]})
    assert "2 rows repeat an earlier pair" in str(convert("mine", interactions=log))
    result = train(dataset="mine", model="MF", epochs=300, learning_rate=0.01)
    assert result.model.score(["a"], ["x"]) == pytest.approx(2 / 3, abs=0.01)


def test_gaps_in_features_are_values_of_their_own():
    Path("users.csv").write_text("id,age,country\nu0,30,NA\nu1,,\nu2,NA,DE\nu3,41.5,DE\nstranger,1,FR\n")
    converted(CLEAN, users="users.csv")
    features = load().catalog.user_features
    age, country = features.encoder.features
    assert (age.edges, country.values) == ([35.75], ["DE", "NA"])
    assert features.codes[2].tolist() == features.codes[5].tolist() != features.codes[1].tolist()
    assert np.isfinite(train(dataset="mine", **quick("iDCF")).model.user_vectors()).all(axis=None)


def test_a_category_is_the_same_however_it_is_typed():
    cities = ["Köln", "KÖLN", "Ko\u0308ln.", "Bonn"]
    converted(CLEAN, users=pd.DataFrame({"user": ["u0", "u1", "u2", "u3"], "city": cities}))
    assert load().catalog.user_features.encoder.features[0].values == ["Bonn", "Köln"]
    model = train(dataset="mine", **quick("iDCF")).model
    newcomers = pd.DataFrame({"user": ["a", "b", "c"], "city": ["Bonn", "bonn", "Köln"]})
    exact, retyped, other = model.score(["a", "b", "c"], [model.item_vectors().index[0]] * 3, users=newcomers)
    assert exact == retyped != other


@pytest.mark.parametrize(
    ("users", "message"),
    [
        ({"user": [f"u{n}" for n in range(30)], "spent": [f"${n}.50" for n in range(30)]}, "numbers with units"),
        ({"user": ["u0", "u0"], "age": [1, 2]}, "repeated ids"),
        ({"user": ["U0"], "age": [1]}, "Ids are compared as text"),
        ({"user": [f"u{n}" for n in range(30)], "age": [*range(29), "3o"]}, "non-numeric values in 'age'"),
    ],
)
def test_bad_feature_tables_are_refused(users, message):
    with pytest.raises(DataError, match=message):
        converted(CLEAN, users=pd.DataFrame(users))


def test_a_feature_with_a_value_per_user_is_refused_until_it_is_skipped():
    users = pd.DataFrame({"user": range(1500), "email": [f"{n}@example.org" for n in range(1500)]})
    log = pd.DataFrame({"user": range(1500), "item": 1})
    with pytest.raises(DataError, match=r"'email' has 1,500 values.*--skip_columns"):
        convert("mine", interactions=log, users=users)
    assert convert("mine", interactions=log, users=users, skip_columns="Email").audit["user_features"] == []


def test_too_many_rows_are_refused(monkeypatch):
    monkeypatch.setattr(delimited, "MAX_ROWS", 10)
    with pytest.raises(DataError, match="limit of 10 rows"):
        converted(CLEAN)


def test_randomised_rows_of_strangers_are_left_out_and_counted():
    strangers = pd.DataFrame({"customer": ["nobody", "c001"], "sku": ["SKU-01", "nothing"], "stars": 5})
    randomized = pd.concat([strangers, read_example("randomized")])
    facts = convert("mine", interactions=read_example("ratings"), randomized=randomized).audit
    assert (facts["randomized_rows_left_out"], facts["valid_rows"] + facts["test_rows"]) == (2, len(randomized) - 2)


def test_without_randomised_rows_no_figure_is_called_unbiased():
    convert("mine", interactions=EXAMPLE / "ratings.csv")
    result = train(dataset="mine", **quick(output_dir="out"))
    assert "figures are biased" in str(result) and "unbiased" not in str(result)
    recommended = result.model.recommend(k=80).rename(columns={"user_id": "customer", "item_id": "sku"})
    assert recommended.merge(read_example("ratings")).empty
    with pytest.raises(DataError, match="--randomized"):
        train(dataset="mine", model="IPS")


@pytest.mark.parametrize("model", ["MF", "LCDR", "LCDRPlus", "InvPref"])
def test_a_log_of_likes_only_learns_who_likes_what(model):
    rng = np.random.default_rng(0)
    pairs = [(user, 20 * (user % 3) + item) for user in range(150) for item in rng.choice(20, 8, replace=False)]
    assert "likes only" in str(convert("mine", interactions=pd.DataFrame(pairs, columns=["user", "item"])))
    served = train(dataset="mine", **quick(model, epochs=4 if model == "LCDRPlus" else 30)).model
    lines = served.recommend(k=5)
    assert (lines["user_id"].astype(int) % 3 == lines["item_id"].astype(int) // 20).mean() > 0.9
    newcomer = served.recommend(history=pd.DataFrame({"user": "new", "item": range(20, 28)}), k=5)
    assert set(newcomer["item_id"].astype(int) // 20) == {1}


def test_a_source_that_changed_after_conversion_is_reported(caplog):
    converted(CLEAN)
    Path("log.csv").write_text(CLEAN + "u9,i1,5\n")
    load()
    assert "has changed since" in caplog.text
