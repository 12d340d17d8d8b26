"""From a trained model to a saved one that stands alone."""

import copy
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from recbole_lcdr.bridge.dataset import Dataset
from recbole_lcdr.data.split import Rows
from recbole_lcdr.models.base import DebiasModel
from recbole_lcdr.nn.sparse import Bags
from recbole_lcdr.seeding import seeded
from recbole_lcdr.serving.fold_in import FoldIn, History
from recbole_lcdr.serving.store import write_model

_FOLD_IN_USERS = 20_000
_ROWS_PER_CHUNK = 2**14


@torch.no_grad()
def export_model(model: torch.nn.Module, train: Dataset, folder: Path, held_out: Rows | None = None) -> None:
    """Save ``model``. Its users have seen the rows of ``train`` and ``held_out``."""
    catalog = train.catalog
    facts: dict[str, Any] = {
        "model": train.config["model"],
        "positive_threshold": catalog.threshold,
        "columns": catalog.columns,
        "user_features": asdict(catalog.user_features.encoder),
        "item_ids": catalog.item_ids.tolist(),
    }
    if not isinstance(model, DebiasModel):
        weights = {f"state.{name}": tensor.to_dense().clone() for name, tensor in model.state_dict().items()}
        return write_model(folder, facts | {"user_ids": catalog.user_ids.tolist()}, weights)
    model.eval()
    # Pre-split files may name users who have no training row. They are served as new users.
    is_trained = np.bincount(train.rows.users, minlength=train.user_num) > 0
    trained, renumbered = torch.from_numpy(np.flatnonzero(is_trained)), np.cumsum(is_trained) - 1
    log = train.rows + held_out if held_out else train.rows
    seen = Bags.from_pairs(
        torch.from_numpy(renumbered[log.users]), torch.tensor(log.items - 1), len(trained), train.item_num - 1
    )
    users = _in_chunks(model, model.user_vectors, trained)
    tensors = {
        "users": users,
        "items": _in_chunks(model, model.item_vectors, torch.arange(1, train.item_num)),
        "average_user": users.mean(dim=0),
        "seen.offsets": seen.offsets,
        "seen.items": seen.columns.int(),
        **model.exposure_models.state_dict(prefix="exposure_models."),
    }
    if hasattr(model, "pair_offsets"):
        tensors["seen.score_offsets"] = _in_chunks(model, model.pair_offsets, trained[seen.rows()], seen.columns + 1)
    with seeded(train.config["seed"], "fold-in"):
        fold_in = _fit_fold_in(model, train, trained, users, tensors["items"])
    tensors |= {f"fold_in.{name}": tensor for name, tensor in fold_in.items() if tensor is not tensors["items"]}
    facts["exposure_models"] = [asdict(part.spec) for part in model.exposure_models]
    write_model(folder, facts | {"user_ids": catalog.user_ids[trained.numpy() - 1].tolist()}, tensors)


def _fit_fold_in(
    model: DebiasModel, train: Dataset, trained: Tensor, users: Tensor, items: Tensor
) -> dict[str, Tensor]:
    sample = torch.randperm(len(trained))[:_FOLD_IN_USERS]
    positions = np.full(train.user_num, -1)
    positions[trained[sample].numpy()] = np.arange(len(sample))
    rows = train.rows[positions[train.rows.users] >= 0]
    history = History(
        len(sample), *map(torch.from_numpy, (positions[rows.users], rows.items - 1, rows.labels, rows.ratings))
    )
    fit, features = model.label_fit(), train.catalog.user_features
    target = torch.tensor([1.0, 0, 0]) if fit is None else fit.target.cpu()
    tensors = {
        "items": items if fit is None else fit.items[1:].cpu(),
        "item_features": items[:, :0].clone() if fit is None else fit.item_features[1:].cpu(),
        "target": target,
        # A history of mere likes needs what training had: unseen items as dislikes, with as much weight in all.
        "background": torch.tensor([train.density * train.likes_only, target[2]]),
    }
    proxies = torch.from_numpy(features.codes[trained[sample].numpy()][:, : None if model.uses_proxies else 0])
    exposure_models = list(copy.deepcopy(model.exposure_models).cpu())
    return FoldIn.fit(exposure_models, tensors, users[sample], history, proxies, features.encoder.n_codes).tensors


def _in_chunks(model: DebiasModel, function: Any, *indices: Tensor) -> Tensor:
    chunks = zip(*(index.to(model.device).split(_ROWS_PER_CHUNK) for index in indices), strict=True)
    return torch.cat([function(*chunk).float().cpu() for chunk in chunks])
