"""Every row of a log is accounted for, and only what is certain is guessed."""

import io
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conversions import BODY, CLEAN, HEADER, converted, refusal, remedy, summary, tables, write
from support import EXAMPLE, flags, quick, read_example, run_command

from recbole_lcdr import convert, train
from recbole_lcdr.errors import DataError

GRID = pd.DataFrame([(f"u{user}", f"i{item}") for user in range(12) for item in range(6)], columns=["user", "item"])


def grid(**columns):
    """Seventy-two rows, whose further columns repeat the given values."""
    return GRID.assign(**{name: np.resize(np.array(values, object), len(GRID)) for name, values in columns.items()})


def reviews(n_rows, separator=",", **odd):
    rows = [
        f"u{n},i{n % 9},{1 + n % 5},".replace(",", separator) + odd.get(f"line{n + 2}", "ok") for n in range(n_rows)
    ]
    return "\n".join(["user,item,rating,review".replace(",", separator), *rows, ""])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "user,item,stars\na,x,5\n\nb,x,n/a\nc,x,\n",
            r"2 empty or non-numeric values in 'stars' \(first: 'n/a', row 4\)",
        ),
        ("user,item,stars\na,x,5\n,y,1\n", "1 empty ids in 'user'.*row 3"),
        ("user,item,stars,note\na,x,5,\n,,,sold out\n", "1 empty ids in 'user'.*row 3"),
        ('user,item,stars,note\na,x,5,"two\nlines"\nb,x,bad,\n', "'bad', row 4"),
        ("user,item,stars\na,x,5\nb,y,1\nb,x,4,5\nc,y,2\n", "row 4: 4 cells where the header has 3"),
        (HEADER + BODY.replace(".", ","), "row 2: 4 cells where the header has 3"),
        (HEADER + "".join(f"{n},{n},{n},1\n" for n in range(9)), "row 2: 4 cells where the header has 3"),
        (CLEAN + "u1,i\n", "row 32: 2 cells where the header has 3"),
        (CLEAN + "\0\0\0", "line 32 holds a NUL"),
        ("user;item;score\na;x;1,234\nb;x;7\n", "ambiguous numbers"),
        ("user;item;score\na;x;1.234\nb;x;7,5\n", "ambiguous numbers"),
        ("user,item,rating,rating\na,x,5,1\n", "more than one column called 'rating'"),
        ("user,item\na,x\nuser,item\nb,y\n", "repeats of the header"),
        ("\ufeffuser,item\na,x\n\ufeffuser,item\nb,y\n", "repeats of the header"),
        ('{"user": {"0": "a", "1": "b"}, "item": {"0": "x", "1": "y"}}', "lists in place of ids"),
        ("user,item,rating\n", "no rows"),
        ("", "is empty"),
    ],
    ids=range(17),
)
def test_bad_files_are_refused_and_nothing_is_written(text, message):
    with pytest.raises(DataError, match=message):
        converted(text)
    assert not Path("dataset/mine").exists()


@pytest.mark.parametrize(
    ("n_rows", "odd"),
    [
        (50, {}),
        (300_000, {}),
        (50, {"line8": '12"'}),
        (50, {"line40": 'a 12" disc'}),
        (50, {"line8": '"fine"'}),
        (3000, {"line2900": '12"'}),
    ],
)
def test_a_stray_quote_loses_no_row(n_rows, odd):
    assert "line 7: a quote" in refusal(converted, reviews(n_rows, line7='"Best ever', **odd))
    assert f"{n_rows:,} rows read" in summary(reviews(n_rows, "\t", line7='"Best ever', **odd))


def test_a_stray_quote_in_the_header_is_refused():
    assert "quote" in refusal(converted, reviews(50, line8='12"').replace("review", '"review'))


@pytest.mark.parametrize("column", range(4))
def test_a_real_review_of_several_lines_reads(column):
    log = grid(rating=[1, 5, 3])
    texts = [
        'Good.\n\nCheap, fast, 10 out of 10, "wow"\none,two,three,four\nbye',
        "Soft,\nwarm, 100% wool, red, 2 kg",
        "ok",
    ]
    log.insert(column, "review", np.resize(texts, len(log)))
    assert converted(log.to_csv(index=False)) == converted(log.drop(columns="review").to_csv(index=False))


def test_the_summary_accounts_for_rows_and_columns():
    text = "Till export\nday,customer,sku,till\n1,a,x,3\n1,,y,3\n2,b,,3\n2,b,x,4\nTotal,,,13\n"
    options = remedy(refusal(summary, text), "rating_column") | {"rating_column": "absent"}
    options |= remedy(refusal(summary, text, **options), "skip_incomplete_rows")
    assert summary(text, **options).splitlines()[:3] == [
        "interactions: 5 rows read, 3 dropped (1 of totals, first in row 7; 2 without an id); "
        "user = 'customer', item = 'sku', time = 'day'; every row is a like",
        "  lines above the header, not read: 1 (first: 'Till export')",
        "  ignored columns: till",
    ]


def test_a_total_is_no_user_but_an_id_may_be_that_word():
    assert "1 dropped" in summary("user,item\n1,10\n2,20\nTOTAL,30\n")
    assert "0 dropped" in summary("user,item\nann,10\ntotal,20\nbob,30\n")
    assert "0 dropped" in summary("user,item\nann,Cheerios\nbob,Total\n")


@pytest.mark.parametrize(
    ("header", "flag", "value"),
    [
        ("who,sku,stars", "user_column", "who"),
        ("customer,what,stars", "item_column", "what"),
        ("customer,sku,Grade", "rating_column", "grade"),
    ],
)
def test_an_unusual_name_is_asked_for(header, flag, value):
    assert remedy(refusal(converted, f"{header}\n{BODY}"), flag)
    assert converted(f"{header}\n{BODY}", **{flag: value}) == converted(CLEAN)
    assert "Did you mean" in refusal(converted, f"{header}\n{BODY}", **{flag: f"{value}s"})


def test_two_candidates_are_asked_about():
    text = CLEAN.replace("\n", ",1\n").replace("stars,1", "stars,click")
    assert converted(text, **remedy(refusal(converted, text), "rating_column")) == converted(CLEAN)


@pytest.mark.parametrize(
    ("name", "values", "threshold"),
    [
        ("stars", [1, 3, 5], 4),
        ("rating", [0, 2.5, 5], 4),
        ("grade", [1, 3, 5], 4),
        ("clicks", [0, 1], 1),
        ("feedback", [-1, 1], 1),
        ("liked", [True, False], 1),
        ("liked", ["Yes", "no"], 1),
        ("clicks", [0, 1, 4], None),
        ("clicks", [1, 2, 5], None),
        ("watch_ratio", [0.2, 1.3, 4.6], None),
        ("score", [0.2, 1.3, 4.6], None),
        ("rating", [1, 2, 3, 4], None),
        ("rating", [2, 7, 10], None),
    ],
)
def test_a_scale_is_assumed_only_where_it_is_certain(name, values, threshold):
    options = {"interactions": grid(**{name: values}), "rating_column": name}
    if threshold is None:
        assert "--positive_threshold" in refusal(convert, "mine", **options)
        threshold = options["positive_threshold"] = values[-1]
    convert("mine", **options)
    assert tables().threshold == threshold


@pytest.mark.parametrize("threshold", [None, 4])
@pytest.mark.parametrize("values", [[2, 6, 10], [0, 1]])
def test_unlike_scales_are_refused(values, threshold):
    options = {"interactions": grid(rating=[1, 3, 5]), "randomized": grid(rating=values)}
    message = refusal(convert, "mine", positive_threshold=threshold, **options)
    assert "run from 1 to 5" in message
    convert("mine", positive_threshold=values[-1], **options, **remedy(message, "rating_column"))


def test_randomised_stars_beside_a_log_of_another_scale_are_refused():
    for log, threshold in ((grid(rating=[2, 6, 10]), 5), (grid(click=[0, 1]), None)):
        options = {"interactions": log, "randomized": grid(stars=[1, 3, 5]), "positive_threshold": threshold}
        assert "one scale" in refusal(convert, "mine", **options)


def test_true_is_a_like_beside_stars():
    convert("mine", interactions=grid(stars=[1, 3, 5]), randomized=grid(liked=[True, False]))
    assert tables().randomized["rating"].tolist()[:2] == [4, 1]


@pytest.mark.parametrize("options", [{}, {"rating_column": "absent"}])
def test_purchases_go_with_rated_randomised_rows(options):
    convert("mine", interactions=grid(quantity=[1, 2, 5]), randomized=grid(stars=[1, 5]), **options)
    found = tables()
    assert (found.has_ratings, found.threshold, set(found.log["rating"])) == (False, 4, {4})
    assert set(found.randomized["rating"]) == {1, 5}


def test_returns_are_not_taken_for_likes():
    log = grid(Qty=[2, -1, 1])
    message = refusal(convert, "mine", interactions=log)
    convert("mine", interactions=log, **remedy(message, "rating_column"), **remedy(message, "positive_threshold"))
    assert (tables().log["rating"] >= tables().threshold).tolist()[:3] == [True, False, True]


def test_each_table_may_have_its_own_unusual_names():
    options = {"interactions": grid(weight=[1, 2]), "randomized": grid(grade=[1, 5]).rename(columns={"user": "who"})}
    for flag, column in (("rating_column", "absent"), ("user_column", "who"), ("rating_column", "grade")):
        message = refusal(convert, "mine", **options)
        options[flag] = column if column == "absent" else remedy(message, flag)[flag].replace("NAME", column)
    assert convert("mine", **options).audit["evaluation"] == "randomized"


def test_event_types_become_likes():
    log = grid(event=["view", "Cart", "purchase", "view"])
    convert("mine", interactions=log, **remedy(refusal(convert, "mine", interactions=log), "positive_values"))
    assert tables().log["rating"].tolist()[:4] == [0, 0, 1, 0]
    convert("mine", interactions=log, randomized=grid(click=[0, 1]), positive_values="purchase,cart")
    assert tables().log["rating"].tolist()[:4] == [0, 1, 1, 0]
    assert "Did you mean 'purchase'" in refusal(
        convert, "mine", interactions=log, positive_values="purchse", overwrite=True
    )


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (["501.0", "501", "7.00"], ["501", "501", "7"]),
        (["5.010000000000000000e+02", "007", "7"], ["501", "007", "7"]),
        (["1.0", "1", "1.10", "1.1"], None),
        (["501.0", "501", "guest"], None),
        (["1234567890123456789", "1234567890123456788"], None),
        (["12e45", "1e5"], None),
    ],
)
def test_whole_numbers_are_one_id_and_text_is_never_merged(written, read):
    converted("user,item\n" + "".join(f"{user},x\n" for user in written))
    assert tables().log["user_id"].tolist() == (read or written)


def test_ids_that_differ_only_in_how_they_are_typed_are_pointed_out():
    assert "2 user ids differ" in summary("user,item\nZoë,x\nZoe\u0308,x\nZOË,x\nZoe,x\n")
    assert tables().log["user_id"].nunique() == 4


@pytest.mark.parametrize(
    "ids",
    [
        ["9.78000E+12", "043942089X"],
        ["9,78E+12", "1"],
        ["1.2345678901234568e+18", "1"],
        ["1234567890123456768.0", "1"],
        [1234567890123456789.0, 1.0],
        np.array([123456789, 1], np.float32),
    ],
)
def test_rounded_ids_are_refused(ids):
    assert "1 ids that were rounded" in refusal(convert, "mine", interactions=pd.DataFrame({"user": ids, "item": "x"}))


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
    "times",
    [
        [1706659200, 1706745600],
        ["2024-01-31", "2024-02-01"],
        ["2024-01-31", "2024-02-01 00:00"],
        ["2024-01-31T01:00:00+01:00", "2024-02-01T00:00:00Z"],
        ["31/01/2024", "01/02/2024"],
        ["1/31/24 12:00 AM", "2/1/24 12:00 AM"],
        ["31.01.2024 00:00", "01.02.2024 00:00"],
        ["2024/01/31", "2024/02/01"],
        ["31 Jan 2024", "1 Feb 2024"],
        pd.to_datetime(["2024-01-30 19:00", "2024-01-31 19:00"]).tz_localize("America/New_York"),
    ],
    ids=range(10),
)
def test_times(times):
    convert("mine", interactions=pd.DataFrame({"user": "a", "item": ["x", "y"], "When": times}), time_column="when")
    assert tables().log["time"].tolist() == [1706659200, 1706745600]


@pytest.mark.parametrize(
    ("times", "fault"),
    [(["01/02/2024", "03/02/2024"], "day first"), (["2024-01-31", ""], "not times"), (["Mon", "Tue"], "not times")],
)
def test_doubtful_times_are_refused_if_asked_for_and_else_left_out(times, fault):
    log = pd.DataFrame({"user": "a", "item": ["x", "y"], "date": times})
    assert fault in refusal(convert, "mine", interactions=log, time_column="date")
    assert fault in str(convert("mine", interactions=log))
    assert "time" not in tables().log


def test_the_finest_certain_time_is_taken():
    log = grid(date=[20220425], time=range(72), time_ms=[1650882384975, 1650882384976], click=[0, 1])
    assert "time = 'time_ms'" in str(convert("mine", interactions=log))
    assert tables().log["time"].tolist()[:2] == [1650882384975, 1650882384976]
    convert("mine", interactions=log, time_column="absent")
    assert "time" not in tables().log
    assert "Correct --time_column" in refusal(convert, "mine", interactions=log, time_column="tmie")


def test_propensities_are_chances():
    options = {"interactions": grid(click=[0, 1])}
    convert("mine", **options, randomized=grid(click=[0, 1], p=[0.25, 1]), propensity_column="p")
    assert tables().randomized["propensity"].tolist()[:2] == [0.25, 1] and "propensity" not in tables().log
    for value in (0, 1.5, ""):
        options["randomized"] = grid(click=[0, 1], propensity=[0.5, value])
        convert("mine", **options, **remedy(refusal(convert, "mine", **options), "propensity_column"))
        assert "propensity" not in tables().randomized


def test_every_rating_is_exposure_and_the_rule_is_printed():
    log = pd.DataFrame({"user": "a", "item": list("wxyz"), "rating": [1, 3, 4, 5]})
    conversion = convert("mine", interactions=log, positive_threshold=4)
    assert "label = rating >= 4" in str(conversion) and conversion.audit["train_positives"] == 2
    assert train(dataset="mine", **quick()).model.recommend("a").empty


def test_a_repeated_pair_is_one_exposure_with_its_mean_label():
    log = pd.DataFrame({"user": "a", "item": list("xxxy"), "click": [1, 1, 0, 0]})
    assert "2 rows repeat an earlier pair" in str(convert("mine", interactions=log))
    result = train(dataset="mine", model="MF", epochs=300, learning_rate=0.01)
    assert result.model.score(["a"], ["x"]) == pytest.approx(2 / 3, abs=0.01)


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


def test_a_missing_file_is_named_with_its_nearest_neighbour():
    write("ratings.csv", CLEAN)
    assert "Did you mean 'ratings.csv'" in refusal(convert, "mine", interactions="rating.csv")
