"""From a trained model to one that stands alone."""

from pathlib import Path

import numpy as np
import torch
from scipy.sparse import csr_array

from recbole_lcdr.data.rows import Rows
from recbole_lcdr.errors import ConfigError
from recbole_lcdr.models.base import DebiasModel
from recbole_lcdr.protocols.split import Split
from recbole_lcdr.scoring import Histories, ItemProfiles, UserProfiles, stacked
from recbole_lcdr.serving.facts import Facts, ScorerKind
from recbole_lcdr.serving.fold_in import Exposure, FoldIn, LabelModel
from recbole_lcdr.serving.fold_in_fit import fit_fold_in
from recbole_lcdr.serving.log import Log
from recbole_lcdr.serving.recommender import Recommender
from recbole_lcdr.serving.saved import SavedModel
from recbole_lcdr.serving.seen import marked_pairs, row_marks
from recbole_lcdr.serving.store import write_model
from recbole_lcdr.signals.scorer import BlendedScorer


def export_model(model: torch.nn.Module, split: Split, folder: Path) -> Recommender | None:
    """Save a model that was trained on ``split``. One of RecBole's own is saved as weights only, and gives None."""
    if isinstance(model, DebiasModel):
        saved = _saved_model(model, split)
        write_model(folder, saved.facts, saved.arrays())
        return Recommender(saved)
    weights = {f"state.{name}": tensor.to_dense().cpu().numpy() for name, tensor in model.state_dict().items()}
    everyone = np.arange(1, len(split.catalog.user_ids) + 1)
    write_model(folder, _facts(type(model).__name__, split, everyone, None, uses_user_features=False), weights)
    return None


def to_recommender(model: DebiasModel, split: Split) -> Recommender:
    """What saving and loading a model that was trained on ``split`` would give, without any file."""
    return Recommender(_saved_model(model, split))


@torch.no_grad()
def _saved_model(model: DebiasModel, split: Split) -> SavedModel:
    model.eval()
    # Pre-split files may name users who have no training row. They are served as new users.
    trained = np.flatnonzero(np.bincount(split.train.users))
    seen = _seen(split, trained)  # First, since nothing here needs more scratch memory.
    log = _log(split, trained)
    proxies = split.catalog.user_features.codes
    users, items = _profiles(model, trained)
    kind: ScorerKind
    if (scorer := model.scorer()) is None:
        histories = _histories(split.train, proxies).of_users(trained)
        kind, scorer = "fold_in", _fold_in(model, users.vectors, items, histories)
        unknown_user = UserProfiles(users.vectors.mean(axis=0, keepdims=True))
    elif isinstance(scorer, BlendedScorer):
        no_history = _histories(split.train[:0], np.zeros_like(proxies[:1]))
        kind, unknown_user = "blended", scorer.profiles(no_history)
    else:
        raise ConfigError(f"{model.config.model} cannot be saved: its scorer() must give a BlendedScorer, or None.")
    codes = [posterior.mean.cpu().numpy()[trained - 1] for posterior in model.posteriors]
    return SavedModel(
        _facts(model.config.model, split, trained, kind, model.uses_proxies and proxies.shape[1] > 0),
        stacked(users, unknown_user),
        scorer,
        seen,
        split.catalog.item_features.codes[1:].astype(np.int32),
        log,
        np.hstack(codes) if codes else None,
    )


def _facts(name: str, split: Split, users: np.ndarray, scorer: ScorerKind | None, uses_user_features: bool) -> Facts:
    catalog, ratings = split.catalog, np.r_[split.train.ratings, split.held_out.ratings]
    return Facts(
        model=name,
        scorer=scorer,
        positive_threshold=catalog.threshold,
        rating_range=(float(ratings.min()), float(ratings.max())),
        columns=catalog.columns,
        uses_user_features=uses_user_features,
        user_features=catalog.user_features.encoder,
        item_features=catalog.item_features.encoder,
        user_ids=catalog.user_ids[users - 1].tolist(),
        item_ids=catalog.item_ids.tolist(),
    )


def _profiles(model: DebiasModel, users: np.ndarray) -> tuple[UserProfiles, ItemProfiles]:
    profiles = model.profiles(torch.from_numpy(users).to(model.device))
    if profiles is None:
        raise ConfigError(f"{model.config.model} cannot be saved: its score is not an inner product.")
    # A model may hand out views of its own weights, which further training would change.
    user_side, item_side = profiles
    return user_side, ItemProfiles(item_side.vectors.copy(), item_side.links)


def _fold_in(model: DebiasModel, vectors: np.ndarray, items: ItemProfiles, histories: Histories) -> FoldIn:
    # Sampled dislikes pull every pair of a user towards 0, with this weight on average.
    background = model.data.density * model.data.negatives_per_row
    if (fit := model.label_fit()) is None:
        labels = LabelModel(items.vectors, np.array([1, 0, 0], np.float32), background)
    else:
        labels = LabelModel(fit.items[1:].cpu().numpy().copy(), fit.target.cpu().numpy(), background)
    exposures = [
        Exposure.of(
            {name: tensor.cpu().numpy().copy() for name, tensor in part.state_dict().items()},
            part.spec.liked_only,
            part.spec.learn_prior_mean,
        )
        for part in model.exposure_models
    ]
    uses_proxies = model.uses_proxies and histories.proxies.shape[1]
    n_proxy_codes = model.data.catalog.user_features.encoder.n_codes if uses_proxies else None
    return fit_fold_in(vectors, items, histories, labels, exposures, n_proxy_codes)


def _histories(rows: Rows, proxies: np.ndarray) -> Histories:
    """One history for each row of ``proxies``, with items numbered from 0."""
    return Histories(len(proxies), rows.users, rows.items - 1, rows.labels, rows.ratings, proxies, rows.times)


def _log(split: Split, trained: np.ndarray) -> Log:
    """All the log rows of the ``trained`` users. Columns are narrowed before they are sorted, to spare memory."""
    rows, proxies = split.log, split.catalog.user_features.codes
    order = np.argsort(rows.users, kind="stable")
    order = order[np.isin(rows.users, trained, kind="table")[order]]
    return Log(
        offsets=np.r_[0, np.bincount(rows.users)[trained].cumsum()],
        items=rows.items.astype(np.int32)[order] - 1,
        labels=(rows.labels > 0)[order],
        ratings=rows.ratings[order],
        proxies=proxies[trained].astype(np.int32),
        times=None if rows.times is None else rows.times[order],
    )


def _seen(split: Split, trained: np.ndarray) -> csr_array:
    """The marks of the ``trained`` users' pairs, and an empty row for the unknown user."""
    # Sampled dislikes were never shown, and the user's own pre-split files say nothing of what to hide.
    validated = (
        split.valid if split.protocol.kind == "randomized" else split.valid[split.valid.is_among(split.held_out)]
    )
    learnt, others = [split.train, validated], [split.held_out, split.randomized]
    marks = [*(row_marks(rows.labels, is_learnt=True) for rows in learnt), *(row_marks(rows.labels) for rows in others)]
    users = np.concatenate([rows.users for rows in learnt + others], dtype=np.int32)
    items = np.concatenate([rows.items for rows in learnt + others], dtype=np.int32)
    shape = len(split.catalog.user_ids) + 1, len(split.catalog.item_ids)
    # No row has the padding user, whose empty row therefore serves for the unknown one.
    return marked_pairs(users, items - 1, np.concatenate(marks), shape)[np.r_[trained, 0]]
