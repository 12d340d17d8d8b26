"""The data sets that the suites run on."""

from functools import cached_property
from typing import Any

from recbole_lcdr import Config, Dataset, Trainer, convert
from recbole_lcdr.data.split import Split
from recbole_lcdr.protocols.choice import load_split
from recbole_lcdr.settings.catalog import find_model
from recbole_lcdr.settings.resolve import resolve_data
from recbole_lcdr.trainer.trainer import build_model

SHAPES: dict[str, dict[str, Any]] = {
    "coat": {"dataset": "coat"},
    "kuairand": {"dataset": "kuairand"},
    "long-histories": {"sim_users": 1000, "sim_items": 4000, "sim_density": 0.15},
    "many-items": {"sim_users": 8000, "sim_items": 40_000, "sim_density": 0.0015},
    "skewed": {"sim_users": 15_000, "sim_items": 5000, "sim_density": 0.01, "sim_popularity_skew": 2.0},
}
FACTORS, BATCH, HIDDEN = 64, 2048, 64


class Workload:
    def __init__(self, name: str, shape: dict[str, Any] | None = None) -> None:
        self.name = name
        self.settings = (shape or SHAPES[name]) | {"data_path": name}

    @cached_property
    def split(self) -> Split:
        convert(**self.settings)
        return self.load()

    def load(self) -> Split:
        return load_split(resolve_data(self.settings))

    def trainer(self, model: str, **settings: Any) -> tuple[Trainer, Dataset, Dataset]:
        """An untrained trainer at the sizes that the peers get, with its training and validation rows."""
        sizes = {"embedding_size": FACTORS, "train_batch_size": BATCH, "hidden_size": HIDDEN}
        sizes = {key: value for key, value in sizes.items() if key in find_model(model).defaults}
        config = Config(model, config_dict=self.settings | sizes | settings | {"show_progress": False})
        train, valid, _ = Dataset(config, self.split).build()
        return Trainer(config, build_model(config, train)), train, valid
