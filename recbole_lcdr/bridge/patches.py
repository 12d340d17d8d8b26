"""Our changes to RecBole 1.2, each with its reason. ``register`` applies them all; our own commands need two."""

import functools
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import recbole.data.dataset.dataset
import recbole.trainer
import recbole.utils
import scipy.sparse
from recbole.config import Config
from recbole.data.dataset import Dataset
from recbole.utils import FeatureType

from recbole_lcdr.bridge import checkpoint_file

_ALIASES = {"bool": np.bool_, "int": np.int_, "float": np.float64, "complex": np.complex128, "long": np.int_}
_ALIASES |= {"object": np.object_, "str": np.str_, "unicode": np.str_}


def restore_numpy_aliases() -> None:
    """RecBole's metrics and data sets use aliases such as ``np.float``, which NumPy has removed."""
    vars(np).update({name: alias for name, alias in _ALIASES.items() if name not in vars(np)})


def mend_graph_models() -> None:
    """They fill their adjacency matrix through a method that SciPy has removed."""
    if not hasattr(scipy.sparse.dok_matrix, "_update"):
        scipy.sparse.dok_matrix._update = lambda matrix, entries: matrix._dict.update(entries)


def mend_for_numpy() -> None:
    """RecBole's ``Config`` restores those aliases from others that NumPy 2 has removed as well."""
    Config.compatibility_settings = staticmethod(restore_numpy_aliases)
    restore_numpy_aliases()


def mend_for_pandas() -> None:
    """In pandas 3, ``column.fillna(inplace=True)`` fills nothing and ``column.agg(len)`` is no longer per cell."""
    recbole.data.dataset.dataset.pd = _PandasWithFilledSequences()
    Dataset._fill_nan, Dataset._remap = _fill_gaps, _number_tokens
    warnings.filterwarnings("ignore", module=r"recbole\.data\.dataset\.dataset")  # Of these, and of deprecations.


def mend_for_torch() -> None:
    """RecBole pickles objects into its checkpoints, which torch's safe loading then refuses to read back."""
    recbole.trainer.Trainer._save_checkpoint = _save_checkpoint
    recbole.trainer.PretrainTrainer.save_pretrained_model = _save_pretrained_model


def add_model_defaults(defaults_of: Callable[[type, str], dict[str, Any]]) -> None:
    """RecBole looks for a model's defaults only in its own folder. ``defaults_of`` takes the model and the data set."""
    load_own_defaults = Config._load_internal_config_dict

    def load_defaults(config: Config, model: str, model_class: type, dataset: str) -> None:
        load_own_defaults(config, model, model_class, dataset)
        config.internal_config_dict |= defaults_of(model_class, dataset)

    Config._load_internal_config_dict = load_defaults


def skip_counting_flops(of: type) -> None:
    """``run_recbole`` scores a copy of the untrained model to log its FLOPs. Models of this class would refuse."""
    count_flops = recbole.utils.get_flops

    @functools.wraps(count_flops)
    def count_unless_ours(model: Any, *arguments: Any, **keywords: Any) -> Any:
        return "not counted" if isinstance(model, of) else count_flops(model, *arguments, **keywords)

    # Importing the quick start would import Ray. If it comes later, it takes the function from recbole.utils.
    for name in ("recbole.utils", "recbole.utils.utils", "recbole.quick_start.quick_start", "__main__"):
        if getattr(sys.modules.get(name), "get_flops", None) is count_flops:
            vars(sys.modules[name])["get_flops"] = count_unless_ours


class _PandasWithFilledSequences:
    """pandas, as RecBole's ``Dataset`` sees it: an empty cell of a sequence column is read as empty text."""

    def __getattr__(self, name: str) -> Any:
        return getattr(pd, name)

    def read_csv(self, *arguments: Any, **keywords: Any) -> pd.DataFrame:
        frame = pd.read_csv(*arguments, **keywords)
        return frame.fillna({name: "" for name in frame if name.endswith("_seq")})


def _fill_gaps(dataset: Dataset) -> None:
    """A gap becomes the padding token, its column's mean, or an empty sequence."""
    for frame in (getattr(dataset, name) for name in dataset.feat_name_list):
        for field in frame:
            kind = dataset.field2type[field]
            if kind == FeatureType.TOKEN:
                frame[field] = frame[field].fillna(0).astype(np.int64)
            elif kind == FeatureType.FLOAT:
                frame[field] = frame[field].fillna(frame[field].mean())
            else:
                empty = np.array([], np.int64 if kind == FeatureType.TOKEN_SEQ else np.float64)
                frame[field] = _cells([empty if isinstance(cell, float) else cell for cell in frame[field]])


def _number_tokens(dataset: Dataset, columns: list[tuple[pd.DataFrame, str, FeatureType]]) -> None:
    """Number the tokens of some columns together, from 1 in order of appearance."""
    if not columns:
        return
    tokens = [
        np.asarray(frame[field], object) if kind == FeatureType.TOKEN else np.concatenate(frame[field].tolist())
        for frame, field, kind in columns
    ]
    codes, distinct = pd.factorize(np.concatenate(tokens, dtype=object))
    id_to_token = np.array(["[PAD]", *distinct])
    token_to_id = {token: number for number, token in enumerate(id_to_token)}
    for (frame, field, kind), numbers in zip(columns, _pieces(codes + 1, tokens), strict=True):
        dataset.field2id_token.setdefault(field, id_to_token)
        dataset.field2token_id.setdefault(field, token_to_id)
        frame[field] = numbers if kind == FeatureType.TOKEN else _cells(_pieces(numbers, frame[field]))


def _pieces(values: np.ndarray, like: Any) -> list[np.ndarray]:
    return np.split(values, np.cumsum([len(piece) for piece in like])[:-1])


def _cells(sequences: list[np.ndarray]) -> np.ndarray:
    return np.fromiter(sequences, object, len(sequences))


def _save_checkpoint(trainer: Any, epoch: int, verbose: bool = True, saved_model_file: str | None = None) -> None:
    if trainer.config["single_spec"] or trainer.config["local_rank"] == 0:
        path = Path(saved_model_file or trainer.saved_model_file)
        progress = {"cur_step": trainer.cur_step, "best_valid_score": trainer.best_valid_score}
        optimizer = trainer.optimizer.state_dict()
        checkpoint_file.save(path, trainer.config, trainer.model, epoch, optimizer=optimizer, **progress)
        if verbose:
            trainer.logger.info("Saved the model to %s", path)


def _save_pretrained_model(trainer: Any, epoch: int, saved_model_file: str) -> None:
    _save_checkpoint(trainer, epoch, verbose=False, saved_model_file=saved_model_file)
    trainer.saved_model_file = saved_model_file
