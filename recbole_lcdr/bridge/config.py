"""RecBole's ``Config``, filled from checked settings."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Self

import torch
from recbole.config import Config as RecBoleConfig
from recbole.utils import EvaluatorType, InputType

from recbole_lcdr.errors import ConfigError, UnknownSettingError, suggestion
from recbole_lcdr.settings.catalog import find_model
from recbole_lcdr.settings.keys import is_recbole_key
from recbole_lcdr.settings.properties import recbole_folder, recbole_properties
from recbole_lcdr.settings.protocol import EvalArgs
from recbole_lcdr.settings.resolve import gather, resolve
from recbole_lcdr.settings.run import ERROR_METRICS, RunSettings, bigger_is_better
from recbole_lcdr.settings.sections import Settings
from recbole_lcdr.settings.training import SMALL_BATCH, NegativeSampling

_NO_SAMPLING = {"distribution": "none", "sample_num": "none", "alpha": "none", "dynamic": False, "candidate_num": 0}


class Config(RecBoleConfig):
    """A complete RecBole config, made with the arguments of RecBole's own.

    Unlike that one, it refuses unknown keys, also when a model asks for one. It never evaluates a value, and it leaves
    ``sys.argv`` and ``CUDA_VISIBLE_DEVICES`` alone.

    Args:
        model: A name, a class, or ``path/to/file.py:Class``.
        dataset: A built-in name, or a folder under ``data_path``.
        config_file_list: YAML files; later ones win.
        config_dict: Settings that win over the files.

    Attributes:
        settings: The same values as typed objects.
    """

    settings: Settings
    final_config_dict: dict[str, Any]

    def __init__(
        self,
        model: str | type | None = None,
        dataset: str | None = None,
        config_file_list: Sequence[str | os.PathLike[str]] | None = None,
        config_dict: Mapping[str, Any] | None = None,
    ) -> None:
        named = {key: value for key, value in (("model", model), ("dataset", dataset)) if value is not None}
        _, given = gather("train", {"config_files": config_file_list, **(config_dict or {}), **named})
        self._fill(resolve(given))

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        """The config of settings that are already checked."""
        config = cls.__new__(cls)
        config._fill(settings)
        return config

    @classmethod
    def of(cls, config: RecBoleConfig, model: type | None = None) -> "Config":
        """Any RecBole config as one of ours.

        Args:
            config: Returned as it is, if it is ours already.
            model: The model that it is for, if not the one that it names.
        """
        if isinstance(config, Config):
            return config
        entry = find_model(model or config.model_class)
        values = dict(config.final_config_dict)
        honoured = resolve({"model": entry, "dataset": values["dataset"]}).flat().keys() | {"threshold"}
        given = {key: value for key, value in values.items() if key in honoured}
        data_path = os.path.dirname(values["data_path"])  # RecBole has added the data set's name.
        adopted = cls.from_settings(resolve(given | {"model": entry, "data_path": data_path}))
        adopted.final_config_dict |= {key: value for key, value in values.items() if key not in adopted}
        adopted.final_config_dict |= {key: values[key] for key in ("device", "checkpoint_dir", "train_neg_sample_args")}
        return adopted

    @property
    def device(self) -> torch.device:
        """Where the model trains."""
        return self.final_config_dict["device"]

    @property
    def samples_negatives(self) -> bool:
        """Whether RecBole's own dataloader would sample dislikes."""
        return self["train_neg_sample_args"]["distribution"] != "none"

    def __getitem__(self, key: str) -> Any:
        # RecBole's models rely on getting None for what they did not declare.
        if key in self or is_recbole_key(key) or self.model_class.__module__.startswith("recbole."):
            return self.final_config_dict.get(key)
        hint = suggestion(key, self.final_config_dict) or " List a setting of your own in the model's `defaults`."
        raise UnknownSettingError(f"{self.model} has no setting '{key}'.{hint}")

    def __setitem__(self, key: str, value: Any) -> None:
        if key in self.settings.flat() and key not in ("model", "data_path"):
            before, self.settings = _entries(self.settings), self.settings.replace(**{key: value})
            self.final_config_dict |= {k: new for k, new in _entries(self.settings).items() if new != before[k]}
        else:
            super().__setitem__(key, value)

    def _fill(self, settings: Settings) -> None:
        self._init_parameters_category()
        self.settings = settings
        self.model, self.model_class, self.dataset = settings.model.name, settings.model.load(), settings.data.dataset
        self.final_config_dict = _entries(settings)


def _entries(settings: Settings) -> dict[str, Any]:
    """Every key that RecBole's own ``Config`` would hold, in the form that RecBole's code reads."""
    entries = recbole_properties("dataset/sample") | recbole_properties("overall") | settings.flat()
    data, run, model_class = settings.data, settings.run, settings.model.load()
    eval_args = settings.protocol.eval_args or EvalArgs()
    judges_values = all(metric in ("auc", *ERROR_METRICS) for metric in run.metrics)
    sampling = entries["train_neg_sample_args"]
    return entries | {
        "model": settings.model.name,
        "data_path": _data_path(data.data_path, data.dataset),
        "threshold": None if data.positive_threshold is None else {data.RATING_FIELD: data.positive_threshold},
        "train_batch_size": entries["train_batch_size"] or SMALL_BATCH,
        "train_neg_sample_args": NegativeSampling().model_dump() if sampling == "auto" else sampling or _NO_SAMPLING,
        "eval_args": eval_args.model_dump(),
        "valid_neg_sample_args": _evaluation_sampling(eval_args.mode.valid),
        "test_neg_sample_args": _evaluation_sampling(eval_args.mode.test),
        "eval_type": EvaluatorType.VALUE if judges_values else EvaluatorType.RANKING,
        "valid_metric_bigger": bigger_is_better(run.valid_metric),
        "MODEL_TYPE": getattr(model_class, "type", None),
        "MODEL_INPUT_TYPE": getattr(model_class, "input_type", InputType.POINTWISE),
        "device": _device(run),
        "single_spec": True,
        "local_rank": 0,
    }


def _data_path(data_path: str, dataset: str) -> str:
    own, shipped = os.path.join(data_path, dataset), recbole_folder() / "dataset_example" / dataset
    return str(shipped) if shipped.is_dir() and not os.path.isdir(own) else own


def _evaluation_sampling(mode: str) -> dict[str, Any]:
    if mode in ("labeled", "full"):
        return {"distribution": "none" if mode == "labeled" else "uniform", "sample_num": "none"}
    return {"distribution": "uniform" if mode.startswith("uni") else "popularity", "sample_num": int(mode[3:])}


def _device(run: RunSettings) -> torch.device:
    if not run.use_gpu or run.gpu_id is None or not torch.cuda.is_available():
        return torch.device("cpu")
    if run.gpu_id >= torch.cuda.device_count():
        raise ConfigError(f"gpu_id is {run.gpu_id}, but {torch.cuda.device_count()} CUDA devices are visible.")
    return torch.device("cuda", run.gpu_id)
