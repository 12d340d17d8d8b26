"""RecBole's own pipeline, after ``register``."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from recbole.trainer import Trainer as StockTrainer
from recbole.utils import get_model, get_trainer
from recbole.utils.case_study import full_sort_topk
from support import ROOT, SMALL, quick_for_stock, stock_data, stock_trainer, write_atomic

from recbole_lcdr import MF, Config, Dataset, LCDRError, Trainer, convert, register
from recbole_lcdr.errors import SavedModelError


@pytest.fixture
def small():
    convert("synthetic", **SMALL)
    return quick_for_stock


def test_run_recbole_and_loading_its_checkpoint_in_a_new_process():
    script = """
import glob, torch, recbole_lcdr
recbole_lcdr.register()
from recbole.quick_start import load_data_and_model, run_recbole
from recbole.utils import get_trainer
result = run_recbole(model="LCDR", dataset="ml-100k", config_dict={"epochs": 3, "vae_epochs": 5, "state": "ERROR"})
assert result["test_result"]["ndcg@10"] > 0.1, result
config, model, _, _, _, test = load_data_and_model(*glob.glob("saved/LCDR-*.pth"))
assert model.data.catalog.user_features.names == ["age", "gender", "occupation"]
assert get_trainer(config["MODEL_TYPE"], "LCDR")(config, model).evaluate(test) == result["test_result"]
"""
    subprocess.run([sys.executable, "-c", script], check=True, env=os.environ | {"PYTHONPATH": str(ROOT)})


@pytest.mark.parametrize("name", ["BPR", "EASE", "ItemKNN", "LightGCN"])
def test_stock_models_save_and_load_their_best_epoch(small, name):
    _, train, valid, test = stock_data(name, "synthetic", **small("BPR"))
    trainer = stock_trainer(name, "synthetic", train, **small("BPR"))
    _, best_valid = trainer.fit(train, valid, saved=True)
    again = stock_trainer(name, "synthetic", train, **small("BPR"))
    again.eval_collector.data_collect(train)
    assert again.evaluate(valid, model_file=trainer.saved_model_file) == best_valid
    assert trainer.evaluate(test, load_best_model=True)["ndcg@10"] > 0
    assert full_sort_topk([1, 2], trainer.model, test, k=3)[1].shape == (2, 3)
    again.resume_checkpoint(trainer.saved_model_file)


def test_safe_loading_stays_on(small):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, ("made",)

    torch.save({"state_dict": MakesAFolder()}, "other.pth")
    with pytest.raises(pickle.UnpicklingError):
        torch.load("other.pth", weights_only=True if torch.__version__ < "2.6" else None)
    _, train, _, test = stock_data("MF", "synthetic", **small("MF"))
    with pytest.raises(SavedModelError, match="loaded safely"):
        stock_trainer("MF", "synthetic", train, **small("MF")).evaluate(test, model_file="other.pth")
    assert not Path("made").exists()


@pytest.mark.parametrize("name", ["LCDR", "IPS"])
def test_recboles_plain_trainer_does_not_train_them_as_mf(small, name):
    scores = {}
    for model_name in ("MF", name):
        config, train, _, test = stock_data(model_name, "synthetic", **small(model_name))
        torch.manual_seed(0)
        model = get_model(model_name)(config, train.dataset)
        StockTrainer(config, model).fit(train, saved=False)
        scores[model_name] = full_sort_topk([1], model, test, k=10)[0]
    assert not torch.allclose(scores["MF"], scores[name], atol=1e-3)
    assert name != "LCDR" or model.phase_logs["phase one"].finished


@pytest.mark.parametrize("name", ["DR-JL", "InvPref"])
def test_recboles_plain_trainer_is_refused_where_it_cannot_take_the_steps(small, name):
    config, train, _, _ = stock_data(name, "synthetic", **small(name))
    with pytest.raises(LCDRError, match=r"recbole_lcdr\.Trainer"):
        StockTrainer(config, get_model(name)(config, train.dataset)).fit(train)


@pytest.mark.parametrize("mode", ["full", "uni10", "labeled"])
def test_our_trainer_measures_a_dataloader_as_recboles_does(small, mode):
    settings = small("MF") | {"eval_args": {"mode": mode}}
    if mode == "labeled":
        settings |= {"threshold": {"rating": 4}, "train_neg_sample_args": None}
        settings |= {"metrics": ["AUC", "RMSE", "MAE"], "valid_metric": "RMSE"}
    config, train, valid, test = stock_data("MF", "synthetic", **settings)
    trainer, seen = stock_trainer("MF", "synthetic", train, **settings), []
    best_score, _ = trainer.fit(train, valid, callback_fn=lambda epoch, score: seen.append((epoch, score)))
    assert [epoch for epoch, _ in seen] == [0, 1, 2, 3]
    assert best_score == round((min if mode == "labeled" else max)(score for _, score in seen), 4)
    stock = StockTrainer(config, trainer.model)
    stock.eval_collector.data_collect(train)
    np.random.seed(0)
    theirs = stock.evaluate(test, model_file=trainer.saved_model_file)
    np.random.seed(0)
    assert trainer.evaluate(test) == pytest.approx(dict(theirs), abs=2e-4)


def test_a_users_own_model_is_found_by_name(small):
    class Mine(MF):
        defaults = {"strength": 0.5}  # noqa: RUF012

    register(Mine)
    config, train, valid, _ = stock_data("Mine", "synthetic", **small("MF"))
    assert (config["strength"], get_model("Mine"), get_trainer(config["MODEL_TYPE"], "Mine")) == (0.5, Mine, Trainer)
    assert Trainer(config, Mine(config, train.dataset)).fit(train, valid, saved=False)[0] > 0


def test_our_config_and_data_set_serve_recboles_functions(small):
    from recbole.data import create_dataset, data_preparation

    config = Config("BPR", "synthetic", config_dict=SMALL | small("BPR") | {"eval_args": {}})
    figures = []
    for make_dataset in (create_dataset, Dataset):
        torch.manual_seed(config["seed"])
        train, valid, test = data_preparation(config, make_dataset(config))
        trainer = Trainer(config, get_model("BPR")(config, train.dataset))
        trainer.fit(train, valid)
        figures.append(trainer.evaluate(test)["ndcg@10"])
    assert min(figures) > 0.1 and figures[0] == pytest.approx(figures[1], abs=0.05)
    assert not Path("saved").exists()


def test_gaps_and_sequences_load_in_recboles_own_data_set():
    write_atomic(
        "gaps",
        inter="user_id:token\titem_id:token\na\tx\nb\ty\n",
        item="item_id:token\ttags:token_seq\tprice:float\tmaker:token\nx\tred big\t\tacme\ny\t\t4\t\nz\tbig\t2\tacme\n",
    )
    from recbole.config import Config as StockConfig
    from recbole.data import create_dataset

    dataset = create_dataset(StockConfig("BPR", "gaps", config_dict={"load_col": {"inter": "*", "item": "*"}}))
    items = dataset.item_feat
    assert [dataset.id2token("tags", cell).tolist() for cell in items["tags"]] == [[], ["red", "big"], [], ["big"]]
    assert (items["price"].tolist(), items["maker"].tolist()) == ([3, 3, 4, 2], [0, 1, 0, 1])
