"""What many tests share."""

import copy
import os
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import pandas as pd
from recbole.config import Config as StockConfig
from recbole.data import create_dataset, data_preparation
from recbole.utils import get_model, get_trainer, init_seed

from recbole_lcdr import Config, Dataset, Trainer
from recbole_lcdr.protocols.choice import load_split
from recbole_lcdr.settings.catalog import find_model
from recbole_lcdr.settings.resolve import resolve_data
from recbole_lcdr.trainer.trainer import build_model

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "dataset/example"
COMMAND = [sys.executable, str(ROOT / "run_recbole_lcdr.py")]
RAW_PATH = os.environ.get("RECBOLE_LCDR_RAW_PATH") and os.path.abspath(os.environ["RECBOLE_LCDR_RAW_PATH"])
SMALL = {"sim_users": 200, "sim_items": 50, "sim_density": 0.25, "sim_random_items": 12}
_QUICK = {"epochs": 4, "vae_epochs": 15, "learning_rate": 0.005, "embedding_size": 8, "train_batch_size": 256}


def quick(model="LCDR", **settings):
    """Settings that train ``model`` in a moment."""
    honoured = find_model(model).defaults
    return {"model": model, **{key: value for key, value in _QUICK.items() if key in honoured}, **settings}


def flags(settings):
    return [f"--{key}={value}" for key, value in settings.items()]


@cache
def small_split():
    return load_split(resolve_data(SMALL))


def prepared(model="LCDR", split=None, **settings):
    """An untrained trainer and the three parts of the small simulated data set."""
    config = Config(config_dict=SMALL | quick(model, **settings))
    has_own_data = settings.keys() & {*SMALL, "eval_args", "dataset"}
    train, valid, test = Dataset(config, split or (None if has_own_data else small_split())).build()
    return Trainer(config, build_model(config, train)), train, valid, test


def fitted(model="LCDR", split=None, **settings):
    trainer, train, valid, test = prepared(model, split, **settings)
    trainer.fit(train, valid)
    return trainer, train, valid, test


def quick_for_stock(model):
    """The same for RecBole's own pipeline, on the small data set once it is converted."""
    loading = {"load_col": {"inter": "*", "user": "*", "item": "*"}, "eval_batch_size": 10**5}
    return {key: value for key, value in quick(model).items() if key != "model"} | loading


def stock_config(model, dataset, **settings):
    return StockConfig(model, dataset, config_dict={"state": "ERROR", "show_progress": False} | copy.deepcopy(settings))


def stock_data(model, dataset, **settings):
    """RecBole's own config and its three dataloaders, made as ``run_recbole`` makes them."""
    config = stock_config(model, dataset, **settings)
    init_seed(config["seed"], config["reproducibility"])
    return config, *data_preparation(config, create_dataset(config))


def stock_trainer(model, dataset, train, /, **settings):
    """The trainer that RecBole finds for a new model on the dataloader ``train``."""
    config = stock_config(model, dataset, **settings)
    init_seed(config["seed"], config["reproducibility"])
    return get_trainer(config["MODEL_TYPE"], model)(config, get_model(model)(config, train.dataset))


def run_command(*words, **options):
    return subprocess.run([*COMMAND, *words], capture_output=True, encoding="utf-8", timeout=300, **options)


def read_example(name):
    return pd.read_csv(EXAMPLE / f"{name}.csv")


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)


def write_atomic(name, **files):
    """Atomic files under dataset/NAME; ``train_inter="..."`` becomes NAME.train.inter."""
    folder = Path("dataset", name)
    folder.mkdir(parents=True, exist_ok=True)
    for suffix, text in files.items():
        (folder / f"{name}.{suffix.replace('_', '.')}").write_text(text, encoding="utf-8")
    return folder
