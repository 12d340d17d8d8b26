"""The data sets that the suites run on."""

import os
import zipfile
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from recbole_lcdr import convert
from recbole_lcdr.data.rows import Rows
from recbole_lcdr.experiments.run import Run
from recbole_lcdr.protocols.choice import load_split
from recbole_lcdr.protocols.split import Split
from recbole_lcdr.settings.catalog import find_model
from recbole_lcdr.settings.resolve import resolve, resolve_data

SHAPES: dict[str, dict[str, Any]] = {
    "coat": {"dataset": "coat"},
    "kuairand": {"dataset": "kuairand"},
    "ml-100k": {"dataset": "ml-100k"},
    "gowalla": {"dataset": "gowalla", "topk": 20, "valid_metric": "NDCG@20"},
    "long-histories": {"sim_users": 1000, "sim_items": 4000, "sim_density": 0.15},
    "many-items": {"sim_users": 8000, "sim_items": 40_000, "sim_density": 0.0015},
    "skewed": {"sim_users": 15_000, "sim_items": 5000, "sim_density": 0.01, "sim_popularity_skew": 2.0},
}
FACTORS, BATCH, HIDDEN = 64, 2048, 64


class Workload:
    """A data set with the settings that locate and judge it.

    Args:
        name: A key of ``SHAPES``, or any name to go with ``shape``.
        shape: Its settings.
    """

    def __init__(self, name: str, shape: dict[str, Any] | None = None) -> None:
        self.name = name
        self.settings = {"dataset": "synthetic"} | (shape or SHAPES[name]) | {"data_path": name}
        self.source = {key: value for key, value in self.settings.items() if key not in ("topk", "valid_metric")}

    @cached_property
    def conversion(self) -> dict[str, Any] | None:
        """The flags of ``convert``; None for data that is in atomic files already."""
        if self.name == "gowalla":
            with zipfile.ZipFile(Path(os.environ["RECBOLE_LCDR_RAW_PATH"], "gowalla.zip")) as archive:
                return self.source | {"interactions": archive.extract("train.csv", "gowalla-files")}
        return None if self.name == "ml-100k" else self.source

    @cached_property
    def split(self) -> Split:
        """Its rows under the default protocol."""
        if self.conversion:
            convert(**self.conversion)
        return load_split(resolve_data(self.source))

    def run(self, model: str, **settings: Any) -> Run:
        """An untrained run with the model's default settings, or with these."""
        return Run(resolve(self.settings | {"model": model, "show_progress": False} | settings), self.split)

    def sized_run(self, model: str, **settings: Any) -> Run:
        """The same at the sizes that RecBole's models get, with the shortest phase one."""
        sizes = {"embedding_size": FACTORS, "train_batch_size": BATCH, "hidden_size": HIDDEN, "vae_epochs": 1}
        return self.run(model, **{key: sizes[key] for key in sizes.keys() & find_model(model).defaults} | settings)

    def frame(self, rows: Rows) -> pd.DataFrame:
        """Rows as a user would have them in a file."""
        catalog = self.split.catalog
        ids = {"user_id": catalog.user_ids[rows.users - 1], "item_id": catalog.item_ids[rows.items - 1]}
        return pd.DataFrame(ids | {"label": rows.labels.astype(int)})
