import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from support import EXAMPLE, ROOT, SMALL, fitted, quick, small_split

from recbole_lcdr import LCDRError, load, recommend, train
from recbole_lcdr.errors import SavedModelError
from recbole_lcdr.experiments.export import export_model, to_recommender
from recbole_lcdr.serving import store

RELEASED = ROOT / "tests/released/stored"
NEW_USERS = {"history": EXAMPLE / "new_ratings.csv", "users": EXAMPLE / "new_customers.csv"}


@pytest.fixture
def copy(shop_run):
    return Path(shutil.copytree(shop_run("LCDR"), "out"))


def edit_index(folder, change):
    path = folder / "model/model.json"
    index = json.loads(path.read_text())
    change(index)
    path.write_text(json.dumps(index))


def test_a_copy_stands_alone_and_gives_the_same_lists(run):
    model = load(run)
    model.save("elsewhere")
    assert_frame_equal(recommend("elsewhere"), model.recommend())
    assert_frame_equal(recommend("elsewhere", **NEW_USERS), model.recommend(**NEW_USERS))
    assert sorted(path.suffix for path in Path("elsewhere").glob("[!.]*")) == [".json", ".safetensors"]


def test_a_model_in_memory_is_the_saved_one_and_outlives_further_training():
    trainer, *_ = fitted("LCDR")
    in_memory = to_recommender(trainer.model, small_split())
    assert not list(Path().iterdir())
    export_model(trainer.model, small_split(), Path("model"))
    for weights in trainer.model.parameters():
        weights.data.zero_()
    request = {"history": EXAMPLE / "new_ratings.csv", "user_ids": ["1", "c401"]}
    assert_frame_equal(in_memory.recommend(**request), load("model").recommend(**request))


def test_confounders_are_the_posterior_means_by_user_id(shop_run):
    trainer, *_ = fitted("LCDR")
    confounders = to_recommender(trainer.model, small_split()).confounders()
    assert confounders.index.name == "user_id" and list(confounders.index) == list(small_split().catalog.user_ids)
    np.testing.assert_array_equal(confounders, trainer.model.posteriors[0].mean)
    with pytest.raises(SavedModelError, match="learnt no confounder"):
        load(shop_run("MF")).confounders()


def test_load_gives_what_was_saved_even_in_a_run_folder_or_at_home(copy, shop_run, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(Path("home").resolve()))
    for folder in (copy, "~/m"):
        load(shop_run("MF")).save(folder)
        assert load(folder).name == "MF"
    assert Path("home/m/model.json").is_file() and not Path("~").exists()


def test_a_loaded_model_outlives_its_folder(copy, shop_run):
    model, before = load(copy), recommend(copy, **NEW_USERS)
    [weights] = copy.glob("model/*.safetensors")
    weights.write_bytes(bytes(weights.stat().st_size))
    shutil.rmtree(copy)
    assert_frame_equal(model.recommend(**NEW_USERS), before)


def test_loading_while_another_process_saves_gives_the_new_model(copy, shop_run, monkeypatch):
    pending, read_json = [load(shop_run("MF"))], store.read_json

    def read_then_replace(path):
        index = read_json(path)
        while pending:
            pending.pop().save(copy)
        return index

    monkeypatch.setattr(store, "read_json", read_then_replace)
    assert load(copy).name == "MF"


def test_saving_changes_no_file_of_the_users(shop_run):
    model = load(shop_run("MF"))
    Path("weights-best.safetensors").write_text("mine")
    model.save(".")
    Path("other").mkdir()
    Path("other/model.json").write_text("{}")
    with pytest.raises(LCDRError, match="will not replace"):
        model.save("other")
    assert (Path("weights-best.safetensors").read_text(), Path("other/model.json").read_text()) == ("mine", "{}")


def test_a_failed_save_leaves_the_old_model(copy, shop_run, monkeypatch):
    before, other = recommend(copy), load(shop_run("MF"))

    def disk_full(*_):
        raise OSError("no space left")

    with monkeypatch.context() as patch:
        patch.setattr(store, "write_json", disk_full)
        with pytest.raises(OSError, match="no space"):
            other.save(copy)
    assert_frame_equal(recommend(copy), before)
    other.save(copy)
    assert load(copy).name == "MF" and len(list(copy.glob("model/[!.]*"))) == 2


@pytest.mark.parametrize("pattern", ["*.safetensors", "model.json"])
def test_a_truncated_file_is_a_clear_error(copy, pattern):
    [file] = (copy / "model").glob(pattern)
    file.write_bytes(file.read_bytes()[:-40])
    with pytest.raises(SavedModelError, match="damaged"):
        load(copy)


@pytest.mark.parametrize(
    "change",
    [
        lambda index: index["facts"]["item_ids"].reverse(),
        lambda index: index["facts"].update(positive_threshold=2.0),
        lambda index: index.pop("facts_sha256"),
        lambda index: index.update(format=1),
        lambda index: index.update(format="two"),
    ],
)
def test_an_edited_index_is_a_clear_error(copy, change):
    edit_index(copy, lambda index: None)  # Another layout is no edit.
    load(copy)
    edit_index(copy, change)
    with pytest.raises(SavedModelError, match="damaged"):
        load(copy)


def test_a_newer_model_is_a_clear_error(copy):
    edit_index(copy, lambda index: index.update(format=99))
    with pytest.raises(SavedModelError, match="newer"):
        load(copy)


def test_a_recbole_model_trains_but_says_that_it_cannot_serve():
    result = train(**SMALL, **quick("BPR"))
    with pytest.raises(SavedModelError, match="BPR is a plain RecBole model"):
        load(result.output_dir)


def test_format_one_follows_the_rules_that_it_can_and_names_what_it_lacks():
    model = load(RELEASED / "LCDRPlus")
    everything = model.recommend("c001", k=80, exclude_seen=False)
    assert len(everything) == 80 and len(model.similar("SKU-01")) == 10
    np.testing.assert_allclose(model.score("c001", everything["item_id"]), everything["score"], atol=1e-5)
    for request in (
        model.confounders,
        lambda: model.recommend(exclude_seen="liked"),
        lambda: model.recommend(items=EXAMPLE / "products.csv"),
    ):
        with pytest.raises(SavedModelError, match=r"release 0\.1\.0.*Retrain"):
            request()
