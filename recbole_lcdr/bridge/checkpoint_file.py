"""RecBole's ``.pth`` checkpoints, in a form that torch's safe loading accepts.

RecBole pickles its config and SciPy matrices, which ``torch.load`` refuses. Here each is stored as plain values and
tensors, and rebuilt by one of three functions of ours. Only those are added to what torch allows.
"""

import os
import pickle
import secrets
from collections.abc import Callable
from enum import Enum
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
import torch
from recbole.config import Config as RecBoleConfig
from recbole.model.abstract_recommender import GeneralRecommender
from recbole.utils import enum_type, get_local_time
from torch import Tensor

from recbole_lcdr.errors import SavedModelError

_ENUM_KEYS = {
    "MODEL_TYPE": enum_type.ModelType,
    "MODEL_INPUT_TYPE": enum_type.InputType,
    "eval_type": enum_type.EvaluatorType,
}


def new_name(config: RecBoleConfig) -> str:
    """RecBole's name for a checkpoint, made unique: two runs may start within one second."""
    return os.path.join(config["checkpoint_dir"], f"{config['model']}-{get_local_time()}-{secrets.token_hex(2)}.pth")


def save(path: Path, config: RecBoleConfig, model: GeneralRecommender, epoch: int, **progress: Any) -> None:
    """Write a checkpoint with RecBole's keys. ``progress`` is what RecBole's own trainer needs to resume."""
    content = {"epoch": epoch, "state_dict": model.state_dict(), "config": config}
    content |= {"other_parameter": model.other_parameter(), **progress}
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.tmp")
    try:
        torch.save({key: value if key == "state_dict" else _safe(value) for key, value in content.items()}, scratch)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def load_into(model: GeneralRecommender, path: Path) -> None:
    """Give the model the weights of a checkpoint."""
    try:
        content = torch.load(path, map_location=model.device, weights_only=True)
        model.load_state_dict(content["state_dict"])
    except (OSError, pickle.UnpicklingError, RuntimeError, KeyError, EOFError) as error:
        reason = str(error).splitlines()[0] if str(error) else type(error).__name__
        raise SavedModelError(f"{path} is not a checkpoint of this model that can be loaded safely: {reason}") from None
    model.load_other_parameter(content.get("other_parameter"))


class _Call:
    """Is pickled as a call of ``function``."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self.function, self.arguments = function, arguments

    def __reduce__(self) -> tuple[Callable[..., Any], tuple[Any, ...]]:
        return self.function, self.arguments


def _safe(value: Any) -> Any:
    if isinstance(value, RecBoleConfig):
        return _Call(rebuild_config, _safe(value.final_config_dict))
    if scipy.sparse.issparse(value):
        rows = value.tocsr()
        parts = map(torch.tensor, (rows.data, rows.indices, rows.indptr))
        return _Call(rebuild_matrix, *parts, rows.shape, value.format)
    if isinstance(value, np.ndarray):
        return _Call(rebuild_array, torch.tensor(np.asarray(value)))
    if isinstance(value, dict):
        return {key: _safe(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [_safe(member) for member in value]
    if isinstance(value, Enum):
        return value.name
    if isinstance(value, np.generic):
        return value.item()
    return value if isinstance(value, Tensor | torch.device | str | int | float | None) else str(value)


def rebuild_config(values: dict[str, Any]) -> RecBoleConfig:
    """A config of RecBole's own class, made without reading files or evaluating anything."""
    config = RecBoleConfig.__new__(RecBoleConfig)
    config.final_config_dict = values | {key: kind[values[key]] for key, kind in _ENUM_KEYS.items()}
    config._init_parameters_category()
    return config


def rebuild_matrix(values: Tensor, columns: Tensor, starts: Tensor, shape: tuple[int, int], form: str) -> Any:
    """A SciPy matrix."""
    parts = tuple(rebuild_array(part) for part in (values, columns, starts))
    matrix = scipy.sparse.csr_matrix(parts, shape)
    matrix.check_format()
    return matrix.asformat(form)


def rebuild_array(values: Tensor) -> np.ndarray:
    """A NumPy array."""
    return values.cpu().numpy()


torch.serialization.add_safe_globals([rebuild_config, rebuild_matrix, rebuild_array])
