"""What many tests share."""

import os
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import pandas as pd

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
    train, valid, test = Dataset(config, split or small_split()).build()
    return Trainer(config, build_model(config, train)), train, valid, test


def fitted(model="LCDR", split=None, **settings):
    trainer, train, valid, test = prepared(model, split, **settings)
    trainer.fit(train, valid)
    return trainer, train, valid, test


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
