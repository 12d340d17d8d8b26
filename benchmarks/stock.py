"""Stock RecBole, used as its own documentation says."""

import sys
import warnings
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

from recbole.config import Config
from recbole.data import create_dataset, data_preparation
from recbole.utils import get_model, get_trainer

from benchmarks.measure import median
from benchmarks.workloads import BATCH, FACTORS, HIDDEN, Workload
from recbole_lcdr import register

warnings.filterwarnings("ignore", module=r"recbole\.")


class StockSeconds(NamedTuple):
    load: float
    epoch: float


class StockRecBole:
    """One of RecBole's models in RecBole's pipeline, a step at a time."""

    def __init__(self, model: str, dataset: str, settings: dict[str, Any]) -> None:
        register()  # Without it, RecBole does not run on today's NumPy.
        with mock.patch.object(sys, "argv", [""]):  # RecBole reads the command line.
            self.config = Config(model, dataset, config_dict=settings | {"use_gpu": False})

    def load(self) -> None:
        self.train, self.valid, _ = data_preparation(self.config, create_dataset(self.config))

    def build(self) -> None:
        model = get_model(self.config["model"])(self.config, self.train.dataset)
        self.trainer = get_trainer(self.config["MODEL_TYPE"], self.config["model"])(self.config, model)

    def epoch(self) -> None:
        self.trainer._train_epoch(self.train, 0)


@cache
def stock_seconds(workload: Workload, model: str) -> StockSeconds:
    """RecBole is given our split as pre-split atomic files, without the feature files that we also load."""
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
    }
    peer = StockRecBole(model, "rows", settings)
    loading = median(peer.load)
    peer.build()
    return StockSeconds(loading, median(peer.epoch))


@cache
def _presplit_files(workload: Workload) -> Path:
    folder = Path(workload.name, "stock", "rows")
    folder.mkdir(parents=True)
    header = ["user_id:token", "item_id:token", "label:float"]
    for part in ("train", "valid", "test"):
        frame = workload.frame(getattr(workload.split, part))
        frame.to_csv(folder / f"rows.{part}.inter", sep="\t", index=False, header=header)
    return folder.parent
