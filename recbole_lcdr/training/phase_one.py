"""Phase one: fitting an exposure model, or reusing an equal fit."""

import copy
import logging
from collections import OrderedDict
from dataclasses import dataclass, replace

from recbole_lcdr.bridge.config import Config
from recbole_lcdr.bridge.training_data import TrainingData
from recbole_lcdr.nn.autoencoders import ExposureModel, Gaussian
from recbole_lcdr.settings.exposure import ExposureSettings
from recbole_lcdr.training.checkpoint import Checkpoints
from recbole_lcdr.training.phase import PhaseLog, Weights
from recbole_lcdr.training.stages import Stages

_CACHE_BYTES = 2**28
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Fit:
    weights: Weights
    log: PhaseLog

    @property
    def n_bytes(self) -> int:
        return sum(tensor.nbytes for tensor in self.weights.values())


# A search over phase two's settings needs phase one only once. The fit used longest ago comes first.
_cache: OrderedDict[tuple[object, ...], _Fit] = OrderedDict()


def fit_exposure_model(
    model: ExposureModel, name: str, config: Config, train: TrainingData, checkpoints: Checkpoints | None
) -> tuple[Gaussian, PhaseLog]:
    """Train an exposure model in place. A fit with the same rows, features, seed and settings is reused.

    Args:
        model: Untrained.
        name: Names its progress bars and checkpoints.
        config: Of a method whose settings include phase one's.
        train: The rows that make up the exposure.
        checkpoints: Where to keep progress, if anywhere.

    Returns:
        Every user's posterior, without the padding user, and the main autoencoder's log with all stages' seconds.
    """
    settings, run = config.settings.method, config.settings.run
    assert isinstance(settings, ExposureSettings)
    if model.anchor is not None and not train.catalog.user_features.names:
        logger.warning("There are no user features, so the iVAE's proxy is constant and identifies nothing.")
    users = train.exposure(model.spec.liked_only)
    own_settings = (getattr(settings, field) for field in ExposureSettings.model_fields)
    key = (train.digest, train.device, model.spec, run.seed, *own_settings)
    if key in _cache:
        _cache.move_to_end(key)
        model.load_state_dict(_cache[key].weights)
    else:
        log = _train(Stages(model, users, settings, run.seed), name, checkpoints, run.show_progress)
        _remember(key, _Fit(copy.deepcopy(model.state_dict()), log))
    return model.posterior(users), _cache[key].log


def forget_fits() -> None:
    """Empty the cache of fits."""
    _cache.clear()


def _train(stages: Stages, name: str, checkpoints: Checkpoints | None, show_progress: bool) -> PhaseLog:
    logs = {}
    for stage in stages.in_order(name):
        for _ in stage.run(checkpoints, show_progress):
            pass
        logs[stage.name] = stage.log
    return replace(logs[name], seconds=stages.start_seconds + sum(log.seconds for log in logs.values()))


def _remember(key: tuple[object, ...], fit: _Fit) -> None:
    _cache[key] = fit
    while len(_cache) > 1 and sum(kept.n_bytes for kept in _cache.values()) > _CACHE_BYTES:
        _cache.popitem(last=False)
