"""Stock RecBole and implicit, each used as its own documentation says."""

import sys
import warnings
from functools import cache
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
import scipy.sparse
from implicit.cpu.als import AlternatingLeastSquares
from recbole.config import Config
from recbole.data import create_dataset, data_preparation
from recbole.utils import get_model, get_trainer
from threadpoolctl import threadpool_limits

from benchmarks.measure import median
from benchmarks.workloads import BATCH, FACTORS, HIDDEN, Workload
from recbole_lcdr.data.split import Rows, Split

warnings.filterwarnings("ignore", module=r"recbole\.")
# implicit asks for this, because it runs its own threads. torch does not use this BLAS.
threadpool_limits(1, "blas")


class StockRecBole:
    """Given our split as pre-split atomic files, without the feature files that we also load."""

    def __init__(self, workload: Workload, model: str) -> None:
        settings = {
            "data_path": str(_presplit_files(workload)),
            "benchmark_filename": ["train", "valid", "test"],
            "load_col": {"inter": ["user_id", "item_id", "label"]},
            "eval_args": {"mode": "labeled"},
            "metrics": ["AUC"],
            "valid_metric": "AUC",
            "embedding_size": FACTORS,
            "mlp_hidden_size": [HIDDEN],
            "latent_dimension": 32,
            "train_batch_size": BATCH,
            "eval_batch_size": 8192,
            "use_gpu": False,
        }
        # RecBole reads the command line, and restores NumPy aliases in a way that NumPy 2 refuses.
        with mock.patch.object(sys, "argv", [""]), mock.patch.object(Config, "compatibility_settings"):
            self.config = Config(model, "rows", config_dict=settings)

    def load(self) -> None:
        self.train, self.valid, _ = data_preparation(self.config, create_dataset(self.config))

    def build(self) -> None:
        model = get_model(self.config["model"])(self.config, self.train.dataset)
        self.trainer = get_trainer(self.config["MODEL_TYPE"], self.config["model"])(self.config, model)

    def epoch(self) -> None:
        self.trainer._train_epoch(self.train, 0)

    def evaluate(self) -> None:
        self.trainer.evaluate(self.valid, load_best_model=False)


@cache
def stock_seconds(workload: Workload, model: str) -> dict[str, float]:
    peer = StockRecBole(workload, model)
    seconds = {"load": median(peer.load)}
    peer.build()
    return seconds | {"epoch": median(peer.epoch)} | ({"evaluate": median(peer.evaluate)} if model == "BPR" else {})


def as_matrix(rows: Rows, split: Split) -> Any:
    shape = len(split.catalog.user_ids), len(split.catalog.item_ids)
    return scipy.sparse.csr_matrix((np.ones(len(rows), np.float32), (rows.users - 1, rows.items - 1)), shape)


def implicit_als(factors: int, **settings: Any) -> AlternatingLeastSquares:
    return AlternatingLeastSquares(factors, random_state=0, **settings)


@cache
def _presplit_files(workload: Workload) -> Path:
    folder = Path(workload.name, "stock", "rows")
    folder.mkdir(parents=True)
    for part in ("train", "valid", "test"):
        rows = getattr(workload.split, part)
        columns = {"user_id:token": rows.users, "item_id:token": rows.items, "label:float": rows.labels.astype(int)}
        pd.DataFrame(columns).to_csv(folder / f"rows.{part}.inter", sep="\t", index=False)
    return folder.parent
