"""Whether stored work was done with the settings that are now asked for."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from recbole_lcdr.errors import ConfigError
from recbole_lcdr.settings.sections import Settings

# These say where and how a run happens, not what it computes.
_INCIDENTAL = {
    *("output_dir", "data_path", "raw_path", "tensorboard_dir"),
    *("show_progress", "use_gpu", "gpu_id", "metric_decimal_place"),
}


def identity(settings: Settings, data_digest: str) -> dict[str, Any]:
    """Everything that decides a run's result. Two runs may be mixed only if this is equal."""
    decisive = {key: value for key, value in settings.flat().items() if key not in _INCIDENTAL}
    return decisive | {"model": settings.model.name, "model code": settings.model.code_digest, "data": data_digest}


def refuse_mixing(stored: Mapping[str, Any], wanted: Mapping[str, Any], folder: Path) -> None:
    changed = [key for key in {**stored, **wanted} if stored.get(key) != wanted.get(key)]
    if changed:
        changes = "; ".join(f"{key} was {stored.get(key)}, is now {wanted.get(key)}" for key in changed[:4])
        raise ConfigError(f"{folder} holds work done with other settings ({changes}). Choose another output_dir.")
