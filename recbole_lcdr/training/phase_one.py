"""Fitting an exposure model, stopped on held-out users."""

import copy
import logging
from collections import OrderedDict
from functools import partial

import torch
from torch import Tensor

from recbole_lcdr.bridge.config import Config
from recbole_lcdr.bridge.dataset import Dataset
from recbole_lcdr.nn.autoencoders import ExposureModel, Gaussian, Users, item_groups
from recbole_lcdr.nn.optimizer import Adam
from recbole_lcdr.seeding import seeded
from recbole_lcdr.training.checkpoint import Checkpoints
from recbole_lcdr.training.phase import History, Phase, live_weights

HELD_OUT_SHARE = 0.2
_SETTINGS = [
    "seed",
    "shuffle_proxies",
    "vae_epochs",
    "vae_stopping_step",
    "vae_batch_size",
    "vae_learning_rate",
    "vae_weight_decay",
    "vae_norm_penalty",
    "kl_warmup_epochs",
]
_ROWS_PER_ITEM = 8
_LARGEST_BATCH = 32_768
logger = logging.getLogger(__name__)
_CACHE_BYTES = 2**28
_cache: OrderedDict[tuple, tuple[dict[str, Tensor], History]] = OrderedDict()


def fit_exposure_model(
    model: ExposureModel, name: str, config: Config, train: Dataset, checkpoints: Checkpoints | None
) -> tuple[Gaussian, History]:
    """Train ``model`` and return every user's posterior. A fit with the same data and settings is reused."""
    users = train.exposure(model.spec.liked_only)
    if model.spec.kind == "constrained" and not train.catalog.user_features.names:
        logger.warning("There are no user features, so the iVAE's proxy is constant and identifies nothing.")
    key = (train.digest, len(train), model.spec, str(config["device"]), *(config[setting] for setting in _SETTINGS))
    if key in _cache:
        _cache.move_to_end(key)
        model.load_state_dict(_cache[key][0])
    else:
        phase = exposure_phase(model, name, config, users)
        for _ in phase.run(checkpoints, config["show_progress"]):
            pass
        _cache[key] = copy.deepcopy(model.state_dict()), phase.history
        while len(_cache) > 1 and sum(t.nbytes for state, _ in _cache.values() for t in state.values()) > _CACHE_BYTES:
            _cache.popitem(last=False)
    return model.posterior(users), _cache[key][1]


def forget_fits() -> None:
    _cache.clear()


def exposure_phase(model: ExposureModel, name: str, config: Config, users: Users) -> Phase:
    seed, n_groups = config["seed"], item_groups(len(users), model.spec.n_items)
    with seeded(seed, "held-out users"):
        order = torch.randperm(len(users)).to(config["device"])
    n_held_out = max(1, int(HELD_OUT_SHARE * len(users)))
    held_out, fitted = order[:n_held_out], order[n_held_out:] if len(users) > 1 else order
    size = config["vae_batch_size"] or _batch_size(users)
    # The batches are fixed and only their order changes, so each one's transpose is built once.
    batches, held_out_batches = (
        [users.take(rows) for rows in part.tensor_split(-(-len(part) // size))] for part in (fitted, held_out)
    )
    for autoencoder in model.autoencoders:
        autoencoder.start_from(users.exposure.take(fitted))
    optimizer = Adam([model], config["vae_learning_rate"], config["vae_weight_decay"], size)

    def loss(batch: Users, kl_weight: float) -> Tensor:
        total = model(batch, kl_weight, n_groups)
        if config["vae_norm_penalty"]:
            total = total + config["vae_norm_penalty"] * sum(map(torch.linalg.vector_norm, model.parameters()))
        return total

    def train_epoch(epoch: int) -> float:
        kl_weight = min(1.0, epoch / (config["kl_warmup_epochs"] or 1))
        with seeded(seed, "phase one", epoch):
            shuffled = [batches[position] for position in torch.randperm(len(batches)).tolist()]
            return float(torch.stack([optimizer.step(partial(loss, batch, kl_weight)) for batch in shuffled]).mean())

    @torch.no_grad()
    def validate() -> float:
        # The same draws in every epoch, so that scores differ only through the weights.
        with seeded(seed, "held-out loss"):
            return float(sum(model.main(batch, 1.0, n_groups)[0].sum() for batch in held_out_batches) / n_held_out)

    return Phase(
        name,
        partial(live_weights, model),
        [optimizer],
        train_epoch,
        validate,
        bigger_is_better=False,
        epochs=config["vae_epochs"],
        patience=config["vae_stopping_step"],
        rate_setting=f"vae_learning_rate, now {config['vae_learning_rate']:g}",
    )


def _batch_size(users: Users) -> int:
    """A step updates every item's weights, so a batch must hold several rows per item for cost to follow rows."""
    rows_per_user = max(1.0, len(users.exposure.columns) / len(users))
    return int(min(_LARGEST_BATCH, max(512, _ROWS_PER_ITEM * users.exposure.n_columns / rows_per_user)))
