"""Debiased recommendation for RecBole. Every command of ``recbole-lcdr`` is a function here."""

from importlib import import_module
from typing import Any

# Imported on first use, so that `--help` and `recommend` do not pay for what they do not need.
_HOMES = {
    "train": "experiments.train",
    "compare": "experiments.compare",
    "reproduce": "experiments.reproduce",
    "tune": "experiments.tuning.search",
    "make_trainable": "experiments.tuning.trainable",
    "convert": "experiments.convert",
    "load": "serving.recommender",
    "recommend": "serving.commands",
    "similar": "serving.commands",
    "Recommender": "serving.recommender",
    "register": "plugin",
    "Config": "bridge.config",
    "Dataset": "bridge.dataset",
    "Trainer": "trainer.trainer",
    "DebiasModel": "models.base",
    "LCDR": "models.lcdr",
    "LCDRPlus": "models.lcdr_plus",
    "MF": "models.mf",
    "LCDRError": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
