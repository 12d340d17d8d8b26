"""Making this project's models part of RecBole's own pipeline."""

import sys
from functools import cache
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from typing import Any

import recbole.trainer

from recbole_lcdr.bridge import patches
from recbole_lcdr.errors import ConfigError
from recbole_lcdr.models.base import DebiasModel
from recbole_lcdr.settings.catalog import ModelEntry, builtin_names, find_model, stock_names
from recbole_lcdr.settings.properties import properties
from recbole_lcdr.settings.resolve import resolve
from recbole_lcdr.trainer.trainer import Trainer


def register(*models: type[DebiasModel]) -> None:
    """Make stock RecBole run on today's NumPy, pandas and torch, and let it find our models and trainer by name.

    After this, ``run_recbole(model="LCDR", dataset="ml-100k")`` works, as do ``get_model`` and ``get_trainer``.
    Calling it again is harmless. Torch's safe loading stays on.

    Args:
        *models: Subclasses of ``DebiasModel`` of your own, to be found by their class names as well.
    """
    _register_once()
    for model in models:
        if not (isinstance(model, type) and issubclass(model, DebiasModel)):
            raise ConfigError(f"register takes subclasses of DebiasModel, not {model!r}.")
        if model.__name__ in stock_names():
            raise ConfigError(f"RecBole has a model of its own called {model.__name__}. Rename your class.")
        _add(find_model(model))


@cache
def _register_once() -> None:
    patches.mend_for_numpy()
    patches.mend_for_pandas()
    patches.mend_for_torch()
    patches.mend_graph_models()
    patches.skip_counting_flops(of=DebiasModel)
    patches.add_model_defaults(_defaults)
    for name in sorted(set(builtin_names()) - set(stock_names())):  # RecBole's own EASE stays RecBole's.
        _add(find_model(name))


def _add(entry: ModelEntry) -> None:
    """RecBole finds a model in the module of its name in lower case, and its trainer as ``<name>Trainer``."""
    model = entry.load()
    # Given the class rather than the name, RecBole goes by the class's name.
    for name in (entry.name, model.__name__):
        module_name = f"recbole.model.general_recommender.{name.lower()}"
        module = sys.modules.setdefault(module_name, module_from_spec(ModuleSpec(module_name, loader=None)))
        setattr(module, name, model)
        setattr(recbole.trainer, f"{name}Trainer", Trainer)


def _defaults(model: type, dataset: str) -> dict[str, Any]:
    """The defaults that RecBole's ``Config`` gives one of our models, in place of its general ones."""
    if not issubclass(model, DebiasModel):
        return {}
    settings = resolve({"model": model, "dataset": dataset, "eval_args": {}})
    own = settings.method.model_dump() | dict(settings.declared)
    # RecBole's dataloaders read these two, and have defaults for them that suit RecBole's protocol.
    own = {key: value for key, value in own.items() if key not in ("train_neg_sample_args", "train_batch_size")}
    return own | properties("recbole_pipeline").get(dataset, {})
