"""RecBole's ``Config``, filled from checked settings."""

import os
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, Self

import torch
from recbole.config import Config as RecBoleConfig

from recbole_lcdr.errors import ConfigError
from recbole_lcdr.settings.properties import read_yaml, recbole_folder
from recbole_lcdr.settings.resolve import Settings, check, gather, resolve


class Config(RecBoleConfig):
    """Takes the arguments of RecBole's ``Config``.

    Unlike it, this refuses unknown keys, never evaluates a value, and leaves ``sys.argv`` and
    ``CUDA_VISIBLE_DEVICES`` alone.
    """

    def __init__(
        self,
        model: str | type | None = None,
        dataset: str | None = None,
        config_file_list: Sequence[str] | None = None,
        config_dict: Mapping[str, Any] | None = None,
    ) -> None:
        named = {key: value for key, value in (("model", model), ("dataset", dataset)) if value is not None}
        _, given = gather("train", {"config_files": config_file_list, **(config_dict or {}), **named})
        self._adopt(resolve(given))

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        config = cls.__new__(cls)
        config._adopt(settings)
        return config

    def __setitem__(self, key: str, value: Any) -> None:
        if key in self.settings:
            self.settings[key] = value = check(key, value, self.settings[key])
        super().__setitem__(key, value)

    def _adopt(self, settings: Settings) -> None:
        self._init_parameters_category()
        self.settings = dict(settings)
        self.model, self.model_class, self.dataset = (
            settings["model"].name,
            settings["model"].load(),
            settings["dataset"],
        )
        self.final_config_dict = (
            _recbole_defaults()
            | {"train_neg_sample_args": None}
            | settings
            | {
                "model": self.model,
                "data_path": os.path.join(settings["data_path"], self.dataset),
                "device": _device(settings),
                "MODEL_TYPE": self.model_class.type,
                "single_spec": True,
                "local_rank": 0,
            }
        )


@cache
def _recbole_defaults() -> dict[str, Any]:
    """RecBole's own models read general keys that we do not offer."""
    folder = recbole_folder() / "properties"
    return read_yaml(folder / "dataset/sample.yaml") | read_yaml(folder / "overall.yaml")


def _device(settings: Settings) -> torch.device:
    if not (settings["use_gpu"] and torch.cuda.is_available()):
        return torch.device("cpu")
    if settings["gpu_id"] >= torch.cuda.device_count():
        raise ConfigError(f"gpu_id is {settings['gpu_id']}, but {torch.cuda.device_count()} CUDA devices are visible.")
    return torch.device("cuda", settings["gpu_id"])
