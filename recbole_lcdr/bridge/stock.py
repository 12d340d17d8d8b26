"""RecBole's own general models, and any other plain ``GeneralRecommender``, under this project's protocol."""

import warnings

import recbole.trainer
import scipy.sparse
import torch
from recbole.data.interaction import Interaction
from recbole.model.abstract_recommender import GeneralRecommender
from recbole.utils import InputType, ModelType
from torch import Tensor

from recbole_lcdr.bridge.config import Config
from recbole_lcdr.bridge.dataset import Batch, Dataset
from recbole_lcdr.errors import ConfigError

# RecBole trains these on batches of users, and picks them by name.
_TRAINED_BY_USER = {"MultiDAE", "MultiVAE", "MacridVAE", "CDAE", "ENMF", "DiffRec", "LDiffRec"}
_SCORES_PER_CHUNK = 2**23

if not hasattr(scipy.sparse.dok_matrix, "_update"):
    # RecBole's graph models fill their adjacency matrix through this method, which SciPy has removed.
    scipy.sparse.dok_matrix._update = lambda matrix, entries: matrix._dict.update(entries)


def build_stock_model(config: Config, train: Dataset) -> GeneralRecommender:
    if hasattr(recbole.trainer, f"{config['model']}Trainer") and config.model_class.__module__.startswith("recbole."):
        raise ConfigError(f"{config['model']} needs a trainer of its own in RecBole, so it cannot run here.")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"recbole\.")  # Deprecations that only RecBole can mend.
        return config.model_class(config, train.positives())


def trains_by_user(model: GeneralRecommender) -> bool:
    return any(parent.__name__ in _TRAINED_BY_USER for parent in type(model).__mro__)


def is_pairwise(model: GeneralRecommender) -> bool:
    return getattr(model, "input_type", None) == InputType.PAIRWISE


def stock_loss(model: GeneralRecommender, label_field: str, batch: Batch) -> Tensor:
    fields = {model.USER_ID: batch.users, model.ITEM_ID: batch.items, label_field: batch.labels}
    if batch.items.dim() == 2:
        fields[model.ITEM_ID], fields[model.NEG_ITEM_ID] = batch.items.unbind(dim=1)
    losses = model.calculate_loss(Interaction(fields))
    return torch.stack([loss.sum() for loss in (losses if isinstance(losses, tuple) else [losses])]).sum()


def pair_scores(model: GeneralRecommender, users: Tensor, items: Tensor, batch_size: int) -> Tensor:
    """Any model's scores for the given pairs."""
    if not (trains_by_user(model) or model.type == ModelType.TRADITIONAL):
        chunks = zip(users.split(batch_size), items.split(batch_size), strict=True)
        return torch.cat([model.predict(Interaction({model.USER_ID: u, model.ITEM_ID: i})).view(-1) for u, i in chunks])
    # These models' `predict` scores every item once per pair, loops in Python, or (DiffRec) picks the wrong entry.
    distinct, positions = users.unique(return_inverse=True)
    scores = torch.empty(len(users), device=users.device)
    size = max(1, _SCORES_PER_CHUNK // model.n_items)
    for start in range(0, len(distinct), size):
        table = model.full_sort_predict(Interaction({model.USER_ID: distinct[start : start + size]}))
        inside = (positions >= start) & (positions < start + size)
        scores[inside] = table.to(scores).view(-1, model.n_items)[positions[inside] - start, items[inside]]
    return scores
