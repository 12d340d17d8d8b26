import os
import sys
from pathlib import Path

import pytest
from support import ROOT

from recbole_lcdr import Config
from recbole_lcdr.errors import ConfigError
from recbole_lcdr.settings.catalog import builtin_names, find_model
from recbole_lcdr.settings.manual import every_key
from recbole_lcdr.settings.plans import plan
from recbole_lcdr.settings.properties import properties


def settings_of(command="train", **arguments):
    return plan(command, arguments).settings[0].flat()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"lamda": "0.5"}, "Did you mean 'alignment_weight'"),
        ({"learning_rte": "0.1"}, "Did you mean 'learning_rate'"),
        ({"epochs": "ten"}, "epochs is 'ten'.*integer"),
        ({"learning_rate": "nan"}, "finite"),
        ({"embedding_size": "1000000"}, "less than or equal to 2048"),
        ({"model": "MF", "alignment_weight": "0.5"}, "no effect on MF"),
        ({"model": "EASE", "reg_weight": "much"}, "reg_weight is 'much'"),
        ({"eval_args": "{mode: all}"}, "a mode is full, labeled"),
        ({"dataset": "coat", "sim_users": "50"}, "setting of the simulator"),
        ({"seeds": "3"}, "belongs to the command compare"),
        ({"model": "LCDT"}, "Did you mean 'LCDR'"),
        ({"model": "nowhere.py:Model"}, "cannot find the model"),
        ({"metrics": "NDGC"}, "Did you mean 'ndcg'"),
        ({"valid_metric": "NDCG"}, "must look like NDCG@5"),
        ({"dataset": "../up"}, "dataset is"),
        ({"config_files": "absent.yaml"}, "cannot read absent.yaml"),
        ({"encoding": "klingon"}, "unknown encoding"),
    ],
)
def test_mistakes_are_refused(arguments, message):
    with pytest.raises(ConfigError, match=message):
        settings_of(**arguments)


def test_flags_beat_later_files_which_beat_earlier_files_and_defaults():
    Path("a.yaml").write_text(
        "epochs: 7\nseed: 1\nlearning_rate: 1e-2\nthreshold: {stars: 3}\ntrain_neg_sample_args: ~\n"
    )
    Path("b.yaml").write_text("epochs: 8\nseed: 2\n")
    settings = settings_of(config_files="a.yaml b.yaml", seed="3")
    assert (settings["learning_rate"], settings["epochs"], settings["seed"]) == (0.01, 8, 3)
    assert (settings["RATING_FIELD"], settings["positive_threshold"]) == ("stars", 3)


@pytest.mark.parametrize(("dataset", "weight"), [("coat", 0.9), ("yahoo_r3", 0.1), ("KuaiRand", 0.9)])
def test_each_data_set_has_the_papers_lambda(dataset, weight):
    assert settings_of(dataset=dataset)["alignment_weight"] == weight


def test_text_is_never_evaluated():
    assert settings_of(dataset="1-2")["dataset"] == "1-2"
    Path("bad.yaml").write_text("epochs: !!python/object/apply:os.mkdir [made]\n")
    with pytest.raises(ConfigError, match="not valid YAML"):
        settings_of(config_files="bad.yaml")
    assert not Path("made").exists()


def test_a_comparison_gives_each_key_to_the_models_that_honour_it():
    arguments = {"models": "lcdr,ease", "alignment_weight": 0.2, "model_settings": "{mf: {epochs: 3}}"}
    mf, lcdr, ease = (settings.flat() for settings in plan("compare", arguments).settings)
    assert (mf["epochs"], lcdr["epochs"], lcdr["alignment_weight"]) == (3, 100, 0.2)
    assert "alignment_weight" not in mf and "epochs" not in ease


def test_config_leaves_the_process_alone(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["script.py", "--epochs=1"])
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3")
    config = Config("MF", "synthetic", config_dict={"use_gpu": False})
    assert (config["epochs"], config["device"].type, os.environ["CUDA_VISIBLE_DEVICES"]) == (100, "cpu", "3")


@pytest.mark.parametrize("dataset", sorted(path.stem for path in (ROOT / "properties/dataset").glob("*.yaml")))
def test_stored_defaults_are_all_honoured(dataset):
    tailored = properties(f"dataset/{dataset}")
    assert set(tailored) - {"presets"} <= every_key()
    for name in builtin_names():
        settings = settings_of(dataset=dataset, model=name)
        assert find_model(name).defaults.keys() == find_model(name).schema.model_fields.keys()
        assert tailored.get("model_settings", {}).get(name, {}).items() <= settings.items()
