"""What release 0.1.0 stored still opens, resumes and repeats. ``make.py`` made ``stored/``."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from support import EXAMPLE

from recbole_lcdr import compare, load, train, tune
from recbole_lcdr.errors import ConfigError
from recbole_lcdr.ownership import OutputError, is_ours
from recbole_lcdr.settings.catalog import find_model
from recbole_lcdr.settings.identity import Identity
from recbole_lcdr.settings.plans import plan
from recbole_lcdr.settings.properties import properties
from recbole_lcdr.settings.resolve import resolve

STORED = Path(__file__).parent / "stored"
SMALL = {"embedding_size": 4, "epochs": 3, "show_progress": False}
SEARCH = {"params_file": "space.yaml", "scheduler": "fifo", "seeds": 1, "workers": 1}


@pytest.fixture(autouse=True)
def stored(isolated):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)


def stored_json(name):
    return json.loads((STORED / name).read_text())


def versions(pattern):
    return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in Path().glob(pattern)}


def lists_of(model):
    newcomers = {"history": EXAMPLE / "new_ratings.csv", "users": EXAMPLE / "new_customers.csv"}
    new = model.recommend(["c401", "c402", "c999"], k=5, **newcomers)
    return pd.concat([model.recommend(model.user_ids[::20], k=5), new], ignore_index=True)


@pytest.mark.parametrize("name", ["LCDR", "LCDRPlus"])
def test_a_model_gives_the_same_lists_to_known_and_new_users_and_so_does_its_copy(name):
    expected = pd.read_csv(f"{name}-lists.csv")
    assert set(expected["source"]) == {"trained", "history", "features", "popular"}
    load(name).save("copy")
    for folder in (name, "copy"):
        pd.testing.assert_frame_equal(lists_of(load(folder)), expected, check_dtype=False, atol=1e-4, rtol=1e-4)


def test_every_stored_file_is_known_to_be_ours():
    assert [path for path in Path().glob("*/**/*.*") if not is_ours(path)] == []


def test_a_users_table_beside_a_study_is_not():
    Path("study/ablation.csv").write_text("Method,NDCG@5\nMine,0.123456\n")
    assert not is_ours(Path("study/ablation.csv"))


def test_converted_data_and_a_config_file_repeat_the_run():
    before = versions("dataset/shop/*")
    result = train(config_files="MF/config.yaml", output_dir="MF")
    assert stored_json("MF/result.json")["test"] == pytest.approx(result.test, abs=1e-4)
    assert versions("dataset/shop/*") == before


@pytest.mark.parametrize("file", ["LCDR/config.yaml", "LCDRPlus/config.yaml", "search/best.yaml"])
def test_other_config_files_still_run(file):
    assert train(config_files=file).test["ndcg@5"] > 0.5


@pytest.mark.parametrize("name", properties("first_release")["unchanged_models"])
def test_a_model_whose_old_runs_may_be_added_to_scores_as_it_did(name):
    briefly = {"epochs": 3} if "epochs" in find_model(name).defaults else {}
    figure = train(dataset="shop", model=name, **briefly).test["ndcg@5"]
    assert figure == pytest.approx(stored_json("figures.json")[name], abs=5e-4), "unlist it in first_release.yaml"


def test_no_change_of_a_default_is_taken_for_the_users():
    changes = set()
    for stored in map(json.loads, Path("defaults.jsonl").read_text().splitlines()):
        today = Identity(resolve({"model": stored["model"], "dataset": stored["dataset"]}), "digest")
        changes.update(today.difference_from(stored).changes)
    assert not changes, "add the old values to former_defaults in first_release.yaml"


def test_a_killed_run_resumes():
    result = train(dataset="shop", model="MF", output_dir="killed", **SMALL)
    assert stored_json("MF/result.json")["test"] == pytest.approx(result.test, abs=1e-4)
    assert not Path("killed/checkpoints").exists()


def test_a_study_is_extended_without_redoing_its_runs():
    before = versions("study/runs/*")
    report = compare(dataset="shop", models=["IPS"], seeds=3, workers=1, output_dir="study", **SMALL)
    assert before.items() < versions("study/runs/*").items()
    assert report.runs["model"].value_counts()[["MF", "IPS"]].tolist() == [3, 3]


def test_a_finished_search_opens_without_redoing_anything():
    before = versions("search/*/*.json")
    found = tune(dataset="shop", model="MF", output_dir="search", **SEARCH, **SMALL)
    expected = stored_json("search/result.json")
    assert found.best == expected["best"] and found.test == pytest.approx(expected["test"])
    assert versions("search/*/*.json") == before


def test_a_run_of_another_model_is_not_replaced_unasked():
    with pytest.raises(OutputError, match="earlier run of LCDR on shop"):
        train(dataset="shop", model="MF", output_dir="LCDR", **SMALL)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"epochs": 4}, "epochs was 3, is now 4"),
        ({"learner": "sgd"}, "learner was adam"),
        ({"test_share": 0.5}, "test_share"),
    ],
)
def test_a_study_is_not_mixed_with_other_settings(change, message):
    with pytest.raises(ConfigError, match=message):
        compare(dataset="shop", models=["IPS"], seeds=2, workers=1, output_dir="study", **SMALL | change)


def test_a_study_whose_split_is_now_drawn_otherwise_is_refused_until_overwritten():
    settings = {"dataset": "log", "models": ["MF"], "seeds": 1, "workers": 1, "output_dir": "log-study"} | SMALL
    with pytest.raises(ConfigError, match=r"their split.*--overwrite"):
        compare(**settings)
    assert not compare(**settings, overwrite=True).failures


def test_the_finished_runs_of_a_method_that_has_changed_open_but_take_no_new_seed(caplog):
    settings = {"dataset": "shop", "models": ["LCDR", "LCDRPlus"], "workers": 1, "output_dir": "plus-study"}
    before = versions("plus-study/runs/*")
    assert not compare(**settings, seeds=1).failures and "release 0.1.0" in caplog.text
    with pytest.raises(ConfigError, match=r"release 0\.1\.0, when LCDR.*--overwrite"):
        compare(**settings, seeds=2)
    assert versions("plus-study/runs/*") == before


@pytest.mark.parametrize("as_written_today", [False, True])
def test_a_winner_applies_to_its_own_model_only(as_written_today):
    if as_written_today:
        tune(dataset="shop", model="MF", output_dir="search", **SEARCH, **SMALL)
    planned = plan("compare", {"config_files": "search/best.yaml", "models": ["IPS"]})
    rates = {settings.model.name: settings.method.learning_rate for settings in planned.settings}
    assert rates["MF"] == 0.03 and rates["IPS"] == plan("train", {"model": "IPS"}).settings[0].method.learning_rate
