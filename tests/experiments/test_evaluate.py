import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import EXAMPLE, ROOT, read_example

from recbole_lcdr import convert, evaluate, load, train
from recbole_lcdr.errors import ConfigError, DataError

N_USERS, N_ITEMS = 600, 40
RANDOMIZED = str(EXAMPLE / "randomized.csv")


def shown(chances=0.2):
    """Rows of a world in which a lower item number is liked more."""
    rng = np.random.default_rng(0)
    chances = np.broadcast_to(chances, (N_USERS, N_ITEMS))
    users, items = (rng.random(chances.shape) < chances).nonzero()
    liked = rng.random(len(users)) < 0.8 - 0.7 * items / N_ITEMS
    rows = pd.DataFrame({"user_id": users, "item_id": items, "rating": liked.astype(int)})
    return rows.assign(propensity=chances[users, items]) if np.ptp(chances) else rows


def same_for_all(items, users=range(N_USERS)):
    top = pd.DataFrame({"rank": range(1, len(items) + 1), "item_id": items})
    return pd.DataFrame({"user_id": users}).merge(top, how="cross")


def without(rows):
    """Each user's ten lowest item numbers, but for the pairs of ``rows``."""
    places = same_for_all(range(N_ITEMS)).merge(rows, how="left", on=["user_id", "item_id"], indicator=True)
    kept = places.loc[places["_merge"] == "left_only", ["user_id", "item_id"]].groupby("user_id").head(10)
    return kept.assign(rank=kept.groupby("user_id").cumcount() + 1)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """Where the example shop is, and a model that learnt from its randomised validation rows."""
    folder = tmp_path_factory.mktemp("shop")
    data = {"dataset": "shop", "data_path": folder}
    convert(**data, interactions=EXAMPLE / "ratings.csv", randomized=RANDOMIZED, users=EXAMPLE / "customers.csv")
    return data, train(**data, model="LCDRPlus", output_dir=folder / "model-a")


def test_files_are_judged_without_torch():
    rows = shown()
    rows.to_csv("rows.csv", index=False)
    same_for_all(range(10, 30)).to_csv("today.csv", index=False)
    same_for_all(range(20)).sample(frac=1, random_state=0).to_csv("R&D.csv", index=False)
    words = ["evaluate", "--lists=today.csv,R&D.csv", "--randomized=rows.csv", "--output_dir=out"]
    code = f"from recbole_lcdr.cli import main; assert main({words}) == 0; assert 'torch' not in sys.modules"
    prelude = f"import sys; sys.path.insert(0, {str(ROOT)!r}); "
    printed = subprocess.run([sys.executable, "-c", prelude + code], capture_output=True, encoding="utf-8", check=True)
    assert "is better than today" in printed.stdout
    estimates = pd.read_csv("out/estimates.csv")
    assert list(estimates) == ["name", "like_rate", "low", "high", "rows"]
    assert list(estimates["name"]) == ["today", "R&D"]
    listed = rows.loc[rows["item_id"] < 10, "rating"]
    assert tuple(estimates.loc[1, ["like_rate", "rows"]]) == pytest.approx((listed.mean(), len(listed)))
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert "R&amp;D is better than today" in page


def test_lists_are_compared_on_the_users_whom_both_serve():
    rows = shown()
    rows.loc[rows["user_id"] < 200, "rating"] = 1
    lists = {"all": same_for_all(range(10)), "generous": same_for_all(range(10), range(200))}
    assert evaluate(lists=lists, randomized=rows).verdicts["generous"].outcome == "no difference"


def test_a_shorter_list_does_not_win_for_being_short():
    lists = {"long": same_for_all(range(30)), "short": same_for_all(range(3))}
    assert evaluate(lists=lists, randomized=shown()).verdicts["short"].outcome == "no difference"
    assert "stop at rank 3" in str(evaluate(lists=lists, randomized=shown(), k=30))


def test_propensities_undo_the_old_policy_and_lists_that_it_never_showed_get_no_figure():
    chances = np.r_[np.full(5, 0.8), np.full(25, 0.1), np.zeros(10)]
    lists = {"mixed": same_for_all([*range(5), *range(25, 30)]), "unshown": same_for_all(range(25, 35))}
    result = evaluate(lists=lists, randomized=shown(chances), output_dir="out")
    mixed, unshown = pd.read_csv("out/estimates.csv").itertuples()
    assert mixed.low < 0.8 - 0.7 * 14.5 / N_ITEMS < mixed.high < 0.6
    assert result.effective_rows["mixed"] < mixed.rows / 2 and "Effective sample size" in str(result)
    assert np.isnan(unshown.like_rate) and not result.verdicts
    assert "cannot judge unshown: 50% of its places hold items that were never shown" in str(result)


def test_a_log_cannot_judge_items_that_it_showed_only_to_other_users():
    chances = np.where(np.arange(N_USERS)[:, None] % 2 == np.arange(N_ITEMS) // 20, np.linspace(0.2, 0.4, N_ITEMS), 0)
    crossed = pd.concat(
        [same_for_all(range(20, 30), range(0, N_USERS, 2)), same_for_all(range(10), range(1, N_USERS, 2))]
    )
    with pytest.raises(DataError, match="never shown to those users"):
        evaluate(lists=crossed, randomized=shown(chances))


@pytest.mark.parametrize("hidden", [(0, 1), (1,), (0,)])
def test_lists_that_avoid_the_rows_are_refused(hidden):
    rows = shown()
    with pytest.raises(DataError, match=r"avoid the randomised rows.*--model_dir"):
        evaluate(lists=without(rows[rows["rating"].isin(hidden)]), randomized=rows, output_dir="out")
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"lists": None}, ConfigError, "--lists"),
        ({"randomized": None}, ConfigError, "--dataset"),
        ({"dataset": "synthetic"}, ConfigError, "not both"),
        ({"baseline": "mnie"}, ConfigError, "Did you mean 'mine'"),
        ({"lists": "a.csv,a.csv"}, ConfigError, "twice"),
        ({"lists": same_for_all(range(10), ["nobody"])}, DataError, "no list for any user"),
        ({"randomized": shown().assign(rating=1)}, DataError, "like"),
        (
            {"randomized": None, "dataset": "synthetic", "sim_users": 200, "sim_random_items": 0},
            DataError,
            "--randomized",
        ),
    ],
)
def test_what_cannot_be_answered_is_refused(changes, error, message):
    with pytest.raises(error, match=message):
        evaluate(**{"lists": {"mine": same_for_all(range(10))}, "randomized": shown()} | changes)


def test_a_saved_model_gets_the_figure_of_its_run_and_its_validation_rows_do_not_count(shop):
    data, result = shop
    expected = {key: value for key, value in result.details["test_lists"].items() if key != "k"}
    for source in (data, {"randomized": RANDOMIZED}):
        [found] = evaluate(model_dir=result.output_dir, **source).estimates.to_dict("records")
        assert found == pytest.approx({"name": "model-a", **expected})
    with pytest.raises(DataError, match="avoid the randomised rows"):
        evaluate(lists=result.model.recommend(), **data)
    with pytest.raises(DataError, match="learnt from all"):
        evaluate(model_dir=result.output_dir, randomized=read_example("ratings"))


def test_a_model_of_the_first_release_is_judged_only_on_its_test_users():
    stored = ROOT / "tests/released/stored"
    result = evaluate(model_dir=[stored / "MF", stored / "LCDR"], randomized=RANDOMIZED)
    pairs = pd.read_csv(stored / "MF/scores.csv").merge(load(stored / "MF").recommend(), on=["user_id", "item_id"])
    assert tuple(result.estimates.loc[0, ["like_rate", "rows"]]) == pytest.approx((pairs["label"].mean(), len(pairs)))
    assert [caveat.split()[0] for caveat in result.page.caveats if "validation rows" in caveat] == ["LCDR"]


def test_clicks_can_judge_a_model_of_stars(shop):
    rows = read_example("randomized")
    clicks = rows.assign(stars=(rows["stars"] >= 4).astype(int))
    by_stars, by_clicks = (evaluate(model_dir=shop[1].output_dir, randomized=each).estimates for each in (rows, clicks))
    assert by_stars.equals(by_clicks)


def test_ratings_on_another_scale_do_not_get_the_models_threshold(shop):
    doubled = read_example("randomized").assign(stars=lambda rows: 2 * rows["stars"])
    folder = shop[1].output_dir
    with pytest.raises(DataError, match="--positive_threshold"):
        evaluate(model_dir=folder, randomized=doubled)
    asked, plain = (
        evaluate(model_dir=folder, randomized=doubled, positive_threshold=8),
        evaluate(model_dir=folder, randomized=RANDOMIZED),
    )
    assert asked.estimates.equals(plain.estimates)
